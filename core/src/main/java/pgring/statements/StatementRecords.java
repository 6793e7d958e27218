package pgring.statements;

import org.agrona.concurrent.UnsafeBuffer;
import pgring.handover.Fields;
import pgring.wire.ClientMessage;
import pgring.wire.Dialect;
import pgring.wire.Frame;
import pgring.wire.MessageWriter;

/**
 * A client's statements as a hand-over record. Each is read again as the Parse that made it, so that the new process judges it
 * by its own scanner. A {@link Shape} passes as it is: a change in how those are computed needs a new version of the record.
 */
public final class StatementRecords {
    private StatementRecords() {}

    public static Fields write(ClientStatements statements) {
        Fields record = new Fields();
        statements.forEach(prepared -> {
            Fields named = new Fields()
                    .put("name", prepared.name)
                    .put("parse", prepared.statement.bytes)
                    .put("shape", prepared.shape)
                    .put("rowless", prepared.rowless);
            if (prepared.parameterTypes != null) {
                named.put("parameter_types", prepared.parameterTypes);
            }
            record.put("named", named);
        });
        Unnamed unnamed = statements.unnamed();
        if (unnamed.isKept()) {
            record.put("unnamed", new Fields().put("parse", unnamed.copyBody()).put("shape", unnamed.shape));
        }
        return record;
    }

    /** They are kept whatever the limits say, since the client has been told that it has them. */
    public static void read(Fields record, ClientStatements statements, Workspace workspace, Dialect dialect) {
        for (Fields named : record.allNested("named")) {
            byte[] name = named.bytes("name");
            Frame parse = parseOf(name, named.bytes("parse"));
            Prepared prepared = workspace.readNamed(dialect, parse, parse.bodyOffset() + name.length);
            prepared.shape = named.number("shape");
            prepared.rowless = named.flag("rowless");
            prepared.parameterTypes = named.has("parameter_types") ? named.bytes("parameter_types") : null;
            statements.add(prepared);
        }
        if (record.has("unnamed")) {
            Fields kept = record.nested("unnamed");
            Unnamed unnamed = workspace.readUnnamed(dialect, parseOf(new byte[0], kept.bytes("parse")));
            unnamed.shape = kept.number("shape");
            statements.replaceUnnamed(unnamed);
        }
    }

    private static Frame parseOf(byte[] name, byte[] fromText) {
        byte[] bytes = new MessageWriter()
                .begin(ClientMessage.PARSE)
                .string(name)
                .bytes(fromText)
                .end()
                .toBytes();
        Frame frame = new Frame();
        frame.wrap(new UnsafeBuffer(bytes), 0, bytes.length);
        return frame;
    }
}
