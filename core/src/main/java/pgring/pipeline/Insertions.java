package pgring.pipeline;

import java.util.List;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.ServerMessage;

/** The statements that pgring has put into a client's Query, so that the answer can read as if they were not there. */
public final class Insertions {
    /**
     * One run of them.
     *
     * @param after how many of the client's statements precede it
     * @param position how many characters of the client's text do
     * @param then called once they have run
     */
    public record Run(int after, int statements, int position, int chars, Runnable then) {}

    private final List<Run> runs;
    private final int statements;
    private int clientsTags;
    private int nextRun;
    private int hiddenTags;
    private byte[] withheld = {};

    /** The client's text has so many statements. */
    public Insertions(List<Run> runs, int statements) {
        this.runs = runs;
        this.statements = statements;
        hiddenTags = runs.getFirst().after == 0 ? runs.get(nextRun++).statements : 0;
    }

    /**
     * Takes a CommandComplete, and returns whether it is shown. If the last statement has insertions behind it, its tag comes in
     * place of their last, since PostgreSQL commits before the last tag of all.
     */
    boolean onTag(Frame tag, MessageWriter out, ByteSink sink) {
        if (hiddenTags > 0) {
            if (--hiddenTags == 0) {
                runs.get(nextRun - 1).then.run();
                if (nextRun < runs.size() && runs.get(nextRun).after == clientsTags) {
                    hiddenTags = runs.get(nextRun++).statements;
                } else if (clientsTags == statements) {
                    out.begin(ServerMessage.COMMAND_COMPLETE)
                            .bytes(withheld)
                            .end()
                            .sendTo(sink);
                }
            }
            return false;
        }
        clientsTags++;
        if (nextRun < runs.size() && runs.get(nextRun).after == clientsTags) {
            hiddenTags = runs.get(nextRun++).statements;
            withheld = tag.copyBody();
        }
        return hiddenTags == 0 || clientsTags < statements;
    }

    boolean areRunning() {
        return hiddenTags > 0;
    }

    /** Writes a whole error or notice with its position as it is in the client's text. */
    void writeMoved(byte type, MessageReader fields, MessageWriter out) {
        out.begin((char) type);
        for (byte field = fields.int8(); field != 0; field = fields.int8()) {
            String value = fields.rawString();
            out.int8(field)
                    .rawString(
                            field == 'P' && value.matches("\\d{1,9}")
                                    ? Integer.toString(inClientsText(Integer.parseInt(value)))
                                    : value);
        }
        out.int8(0).end();
    }

    private int inClientsText(int position) {
        int result = position;
        for (Run run : runs) {
            result = result > run.position ? Math.max(run.position + 1, result - run.chars) : result;
        }
        return result;
    }
}
