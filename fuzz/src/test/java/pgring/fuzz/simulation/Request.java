package pgring.fuzz.simulation;

import static java.util.stream.Collectors.joining;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import pgring.testkit.wire.Frontend;

/** What a client sends up to a Query or a Sync, and the replies that it then expects unless there is an error. */
final class Request {
    /** For a DataRow the number is the row's; for ParseComplete and CloseComplete, the statement's or -1. */
    record Expected(char type, Op op, int number) {}

    final ArrayDeque<Expected> expected = new ArrayDeque<>();
    final List<Op> ops = new ArrayList<>();
    byte[] bytes = {};

    /** Whether it goes out right behind the one before, without waiting for that one's answer. */
    boolean pipelined;

    boolean cancelled;

    static Request simple(Op op) {
        Request request = new Request().add(Frontend.query(op.text()));
        if (op.rows > 0 || op.kind == Op.Kind.COPY) {
            request.expect(op.rows > 0 ? 'T' : 'G', op, 0);
        }
        return request.expectResult(op).expect('Z', null, 0);
    }

    Request unnamed(Op op) {
        return add(Frontend.extended(op.text()))
                .expect('1', op, -1)
                .expect('2', op, 0)
                .expectResult(op);
    }

    /** Every client uses the same few names, for texts that differ. */
    Request prepare(int name, Op model) {
        return add(Frontend.close("s" + name))
                .add(Frontend.parse("s" + name, model.sql))
                .expect('3', model, name)
                .expect('1', model, name);
    }

    Request execute(int name, Op op) {
        return add(Frontend.run("s" + name, op.id)).expect('2', op, 0).expectResult(op);
    }

    Request sync() {
        return add(Frontend.sync()).expect('Z', null, 0);
    }

    private Request add(byte[] more) {
        bytes = Frontend.concat(bytes, more);
        return this;
    }

    private Request expectResult(Op op) {
        ops.add(op);
        for (int row = 0; row < op.rows; row++) {
            expect('D', op, row);
        }
        return expect('C', op, 0);
    }

    private Request expect(char type, Op op, int number) {
        expected.add(new Expected(type, op, number));
        return this;
    }

    @Override
    public String toString() {
        return (bytes[0] == 'Q' ? "Query " : "batch ")
                + (ops.isEmpty()
                        ? "of Close and Parse"
                        : ops.stream().map(Op::toString).collect(joining("; ")));
    }
}
