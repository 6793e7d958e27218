package pgring.relay;

import java.util.List;
import java.util.stream.Stream;
import pgring.pipeline.Pipeline;
import pgring.pipeline.ReplyOwner;
import pgring.pipeline.Requests;

/** One server's prepared statements for a chain of read-only transactions, which the reads of a batch run in. */
public final class ChainStatements {
    /** What comes before the first read, between two reads, and after the last. */
    public enum Step {
        BEGIN("BEGIN READ ONLY"),
        NEXT("COMMIT AND CHAIN"),
        END("COMMIT");

        public final String sql;

        Step(String sql) {
            this.sql = sql;
        }
    }

    private static final List<byte[]> RUNS =
            Stream.of(Step.values()).map(step -> Requests.runOf(nameOf(step))).toList();

    private final Pipeline pipeline;
    private boolean prepared;

    ChainStatements(Pipeline pipeline) {
        this.pipeline = pipeline;
    }

    public void send(Step step, ReplyOwner owner) {
        pipeline.sendPrelude();
        if (!prepared) {
            prepared = true;
            Requests requests = new Requests(pipeline, owner);
            for (Step each : Step.values()) {
                requests.close(nameOf(each));
                requests.parse(nameOf(each), each.sql);
            }
        }
        pipeline.sendTransaction(RUNS.get(step.ordinal()), 1, owner);
    }

    /** The server may lack them, since SQL has deallocated them or their Parse has failed. */
    public void forget() {
        prepared = false;
    }

    private static byte[] nameOf(Step step) {
        return Requests.reserved("r" + step.ordinal());
    }
}
