package pgring.relay;

import java.util.Locale;
import pgring.pipeline.Pipeline;
import pgring.pipeline.ReplyOwner;
import pgring.pipeline.Requests;

/** One server's prepared statements for a chain of read-only transactions, which the reads of a batch run in. */
public final class ChainStatements {
    /** What comes before the first read, between two reads, and after the last. */
    @SuppressWarnings("ImmutableEnumChecker") // The arrays are never written.
    public enum Step {
        BEGIN("BEGIN READ ONLY"),
        NEXT("COMMIT AND CHAIN"),
        END("COMMIT");

        public final String sql;
        private final byte[] statement = Requests.reserved("read_" + name().toLowerCase(Locale.ROOT));
        private final byte[] run = Requests.runOf(statement);

        Step(String sql) {
            this.sql = sql;
        }
    }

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
                requests.close(each.statement);
                requests.parse(each.statement, each.sql);
            }
        }
        pipeline.sendTransaction(step.run, 1, owner);
    }

    /** The server may lack them, since SQL has deallocated them or their Parse has failed. */
    public void forget() {
        prepared = false;
    }
}
