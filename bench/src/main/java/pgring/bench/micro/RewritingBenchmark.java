package pgring.bench.micro;

import java.util.List;
import org.agrona.DirectBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import pgring.metrics.PoolCounters;
import pgring.relay.Conversation;
import pgring.relay.ServerSession;
import pgring.state.ClientState;
import pgring.state.SessionRules;
import pgring.statements.Workspace;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.FrameSplitter;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.Parameters;
import pgring.wire.PgError;

/**
 * One loan of a server for one execution of a named statement: the Bind is renamed to the server's copy, and the replies
 * are matched. With {@code renamed} off the same frames pass as they are, so the difference is the cost of rewriting.
 */
public class RewritingBenchmark extends Micro implements ByteSink, FrameConsumer, Conversation.Observer {
    private static final String NAME = "S_1";
    private static final int LIMIT = 1 << 20;

    @Param({"true", "false"})
    public boolean renamed;

    private final FrameSplitter splitter = new FrameSplitter();
    private final ServerSession server = new ServerSession(1, "bench", Parameters.NONE, this, _ -> {});
    private final Conversation conversation = new Conversation(server);
    private final Workspace workspace = new Workspace();
    private final PoolCounters counters = new PoolCounters();
    private final DirectBuffer execution = execution();
    private final DirectBuffer result = result();
    private ClientState client = newClient();
    private long bytesOut;

    @Setup
    public void prepare() {
        client = newClient();
        MessageWriter out = new MessageWriter();
        out.begin('P')
                .string(NAME)
                .string("UPDATE accounts SET seen = true WHERE id = $1")
                .int16(0)
                .end();
        DirectBuffer parse = offHeap(out.begin('S').end().toBytes());
        out.begin('1').end();
        if (renamed) {
            // pgring asks for the description of each copy that it makes.
            out.begin('t').int16(1).int32(23).end().begin('n').end();
        }
        converse(parse, offHeap(out.readyForQuery('I').toBytes()));
        execute();
        if (server.statements().count() != (renamed ? 1 : 0)) {
            throw new IllegalStateException("the Bind took another path than the one to be measured");
        }
    }

    @Benchmark
    public long execute() {
        converse(execution, result);
        return bytesOut;
    }

    private void converse(DirectBuffer requests, DirectBuffer responses) {
        conversation.begin(client, null, 0);
        conversation.serve(this, this, workspace, counters);
        deliver(requests, this);
        deliver(responses, server.pipeline());
        conversation.endTransaction(0);
        conversation.end();
    }

    @Override
    public Offer onFrameStart(Frame frame) {
        return conversation.offer(frame);
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        conversation.offerRest(buffer, offset, length, last);
    }

    private void deliver(DirectBuffer frames, FrameConsumer handler) {
        if (splitter.split(frames, 0, frames.capacity(), handler) != frames.capacity()) {
            throw new IllegalStateException("a frame was made to wait");
        }
    }

    private ClientState newClient() {
        return new ClientState(
                1,
                Parameters.NONE,
                new SessionRules(true, renamed ? 200 : 0, false, 0, List.of(), LIMIT, LIMIT, LIMIT, LIMIT));
    }

    private static DirectBuffer execution() {
        MessageWriter out = new MessageWriter();
        out.begin('B')
                .string("")
                .string(NAME)
                .int16(0)
                .int16(1)
                .value(new byte[] {'4', '2'})
                .int16(0)
                .end();
        out.begin('D').int8('P').string("").end();
        out.begin('E').string("").int32(0).end();
        return offHeap(out.begin('S').end().toBytes());
    }

    private static DirectBuffer result() {
        MessageWriter out = new MessageWriter().begin('2').end().begin('n').end();
        return offHeap(
                out.begin('C').string("UPDATE 1").end().readyForQuery('I').toBytes());
    }

    @Override
    public void forward(DirectBuffer buffer, int offset, int length) {
        bytesOut += length;
    }

    @Override
    public void send(DirectBuffer buffer, int offset, int length) {
        bytesOut += length;
    }

    @Override
    public void onError(PgError error) {
        throw new IllegalStateException(error.message());
    }
}
