package pgring.upgrade;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.handover.Parcel;
import pgring.handover.SocketPairs;
import pgring.io.Socket;
import pgring.log.Log;
import pgring.pool.PoolKey;
import pgring.shard.SharedState;
import pgring.transport.LinkOwner;
import pgring.wire.MessageWriter;
import pgring.wire.Parameters;
import pgring.wire.PgError;

/**
 * A client of the new process's own, which it serves while the old one has all the real ones. The first client of a database
 * waits for its catalog to be read, and the first of a process for the JVM to link the whole data path. Its answers do not
 * matter, so it sends everything at once and waits for the close.
 */
public final class Rehearsal implements LinkOwner {
    private static final String NAME = "pgring upgrade";

    private final Runnable then;

    private Rehearsal(Runnable then) {
        this.then = then;
    }

    /** Called on the upgrade's thread, where {@code then} runs too. */
    public static void run(SharedState shared, PoolKey pool, SocketPairs pairs, Executor thread, Runnable then) {
        List<Socket> ends;
        try {
            ends = pairs.open();
        } catch (IOException e) {
            Log.warn("upgrade: the first queries of " + pool + " will be slower: " + e.getMessage());
            thread.execute(then);
            return;
        }
        Fields login = Kind.LOGIN
                .record()
                .put("database", pool.database())
                .put("user", pool.user())
                .put("startup", Parameters.of(Map.of("application_name", NAME)))
                .put("link", new Fields().put("input", requests()));
        Rehearsal rehearsal = new Rehearsal(() -> thread.execute(then));
        new Shards(shared.catalog().post(), thread).tell(0, shard -> {
            var _ = shard.context().transport.accept(ends.getFirst(), rehearsal);
            shard.sessions().resumeLogin(new Parcel(login, List.of(ends.getLast())));
        });
    }

    /** A setting to be read back, a prepared statement in the extended protocol, and a transaction block. None writes. */
    private static byte[] requests() {
        MessageWriter out = new MessageWriter();
        out.begin('P').string("rehearsal").string("SELECT 1").int16(0).end();
        for (String sql : List.of("SET application_name = '" + NAME + "'", "BEGIN; SELECT 1; COMMIT", "SELECT 1")) {
            out.begin('B')
                    .string("")
                    .string("rehearsal")
                    .int16(0)
                    .int16(0)
                    .int16(0)
                    .end();
            out.begin('E').string("").int32(0).end();
            out.begin('S').end();
            out.begin('Q').string(sql).end();
        }
        return out.begin('X').end().toBytes();
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        return length;
    }

    @Override
    public void onBadInput(PgError error) {
        throw new IllegalStateException("it takes any input: " + error.message());
    }

    @Override
    public void onClosed(@Nullable String failure) {
        then.run();
    }
}
