package pgring.fuzz.parsers;

import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.metrics.PoolCounters;
import pgring.relay.Conversation;
import pgring.relay.RefusedRequest;
import pgring.relay.ServerSession;
import pgring.relay.ServerlessAnswers;
import pgring.replica.BatchPreview;
import pgring.sql.Reach;
import pgring.state.ClientState;
import pgring.state.SessionRules;
import pgring.statements.Workspace;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.FrameSplitter;
import pgring.wire.Offer;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** Drives a {@link Conversation} as a client does, with both peers' bytes arriving in pieces of one size. */
final class Relay implements FrameConsumer {
    private static final SessionRules RULES =
            new SessionRules(true, 2, false, 0, List.of(), 4, 4096, 4, Integer.MAX_VALUE);

    private final Sent toServer = new Sent();
    private final Sent toClient = new Sent();
    private final ServerSession server = new ServerSession(1, "u", Parameters.NONE, toServer, _ -> {});
    private final Conversation conversation = new Conversation(server);
    private final Incoming requests;
    private final Incoming responses;

    Relay(byte[] fromClient, byte[] fromServer, int pieceBytes) {
        requests = new Incoming(fromClient, pieceBytes, this, () -> {});
        responses = new Incoming(fromServer, pieceBytes, server.pipeline(), this::afterResponse);
    }

    /** Returns all that both peers were sent. */
    String run() {
        conversation.begin(new ClientState(1, Parameters.NONE, RULES), null, 0);
        conversation.serve(toClient, Conversation.Observer.NOBODY, new Workspace(), new PoolCounters());
        requests.deliver();
        responses.deliver();
        return toServer.bytes.length() + ":" + toServer.bytes + toClient.bytes;
    }

    /** Takes a client's bytes as if its pool were exhausted and had replicas, and refused every request. */
    static void answerWithoutServer(byte[] fromClient) {
        Workspace workspace = new Workspace();
        ClientState client = new ClientState(1, Parameters.NONE, RULES);
        FrameConsumer handler = new FrameConsumer() {
            private RefusedRequest refusal;

            @Override
            public Offer onFrameStart(Frame frame) {
                if (refusal != null && !refusal.isOver()) {
                    return refusal.onFrameStart(frame);
                }
                new BatchPreview(workspace).read(client, frame, Reach.NONE);
                var _ = new ServerlessAnswers(workspace)
                        .answerBegin(client, frame, Reach.NONE, false, ByteSink.DISCARD);
                boolean bare = ServerlessAnswers.isBareParse(client, frame);
                return switch (new ServerlessAnswers(workspace).answer(client, frame, bare, ByteSink.DISCARD)) {
                    case ANSWERED -> Offer.DROPPED;
                    case NEEDS_BYTES -> Offer.NEEDS_BYTES;
                    case FAILED -> {
                        refusal = RefusedRequest.afterError(client, ByteSink.DISCARD, workspace);
                        yield Offer.DROPPED;
                    }
                    case NEEDS_SERVER -> {
                        refusal = RefusedRequest.of(
                                PgError.error(SqlState.QUERY_CANCELED, "refused"), client, ByteSink.DISCARD, workspace);
                        yield refusal.onFrameStart(frame);
                    }
                };
            }

            @Override
            public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
                if (refusal != null) {
                    refusal.onFrameRest(buffer, offset, length, last);
                }
            }
        };
        try {
            new FrameSplitter().split(new UnsafeBuffer(fromClient), 0, fromClient.length, handler);
        } catch (ProtocolViolation _) {
            // A clean error is an outcome like any other.
        }
    }

    @Override
    public Offer onFrameStart(Frame frame) {
        return conversation.offer(frame);
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        conversation.offerRest(buffer, offset, length, last);
    }

    private void afterResponse() {
        switch (conversation.advance(false, 0)) {
            case TRANSACTION_ENDED -> conversation.endTransaction(0);
            case CHANNELS_CHANGED -> {
                var _ = conversation.takeChannels();
                conversation.onChannelsAnswered(false);
            }
            default -> {}
        }
        requests.deliver();
    }

    private static final class Sent implements ByteSink {
        final StringBuilder bytes = new StringBuilder();

        @Override
        public void forward(DirectBuffer buffer, int offset, int length) {
            send(buffer, offset, length);
        }

        @Override
        public void send(DirectBuffer buffer, int offset, int length) {
            for (int i = 0; i < length; i++) {
                bytes.append((char) (buffer.getByte(offset + i) & 0xff));
            }
        }
    }

    private static final class Incoming implements FrameConsumer {
        private final FrameSplitter splitter = new FrameSplitter();
        private final UnsafeBuffer bytes;
        private final int pieceBytes;
        private final FrameConsumer handler;
        private final Runnable afterFrame;
        private int arrived;
        private int consumed;

        Incoming(byte[] bytes, int pieceBytes, FrameConsumer handler, Runnable afterFrame) {
            this.bytes = new UnsafeBuffer(bytes);
            this.pieceBytes = pieceBytes;
            this.handler = handler;
            this.afterFrame = afterFrame;
        }

        void deliver() {
            do {
                arrived = Math.min(bytes.capacity(), arrived + pieceBytes);
                consumed += splitter.split(bytes, consumed, arrived - consumed, this);
            } while (arrived < bytes.capacity());
        }

        @Override
        public Offer onFrameStart(Frame frame) {
            Offer offer = handler.onFrameStart(frame);
            if (offer.isConsumed() && frame.isWhole()) {
                afterFrame.run();
            }
            return offer;
        }

        @Override
        public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
            handler.onFrameRest(buffer, offset, length, last);
            if (last) {
                afterFrame.run();
            }
        }
    }
}
