package pgring.fuzz.parsers;

import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.protocol.BatchPreview;
import pgring.protocol.ClientState;
import pgring.protocol.Exchange;
import pgring.protocol.Parameters;
import pgring.protocol.ServerlessAnswers;
import pgring.protocol.SessionRules;
import pgring.protocol.Workspace;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.FrameHandler;
import pgring.wire.FrameSplitter;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;

/** Drives an {@link Exchange} as a loan does, with both peers' bytes arriving in pieces of one size. */
final class Relay implements Exchange.Events {
    private static final SessionRules RULES = new SessionRules(true, 2, false, 4, 4096, 4, Integer.MAX_VALUE);

    private final Sent toServer = new Sent();
    private final Sent toClient = new Sent();
    private final Exchange exchange = new Exchange(1, "u", Parameters.NONE, toServer, this, new Workspace());
    private final Incoming requests;
    private final Incoming responses;
    private boolean settling;

    Relay(byte[] fromClient, byte[] fromServer, int pieceBytes) {
        requests = new Incoming(fromClient, pieceBytes, exchange.requests(), () -> {});
        responses = new Incoming(fromServer, pieceBytes, exchange.responses(), this::afterResponse);
    }

    /** Returns all that both peers were sent. */
    String run() {
        exchange.attach(new ClientState(1, Parameters.NONE, RULES), toClient);
        requests.deliver();
        responses.deliver();
        return toServer.bytes.length() + ":" + toServer.bytes + toClient.bytes;
    }

    /** Takes a client's bytes as if its pool were exhausted and had replicas. */
    static void answerWithoutServer(byte[] fromClient) {
        Workspace workspace = new Workspace();
        ClientState client = new ClientState(1, Parameters.NONE, RULES);
        FrameHandler handler = new FrameHandler() {
            @Override
            public boolean onFrameStart(Frame frame) {
                new BatchPreview(workspace).read(client, frame);
                boolean bare = ServerlessAnswers.isBareParse(client, frame);
                return new ServerlessAnswers(workspace).answer(client, frame, bare, ByteSink.DISCARD)
                        != ServerlessAnswers.Outcome.NEEDS_MORE_BYTES;
            }

            @Override
            public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {}
        };
        try {
            new FrameSplitter().split(new UnsafeBuffer(fromClient), 0, fromClient.length, handler);
        } catch (ProtocolViolation _) {
            // A clean error is an outcome like any other.
        }
    }

    @Override
    public void onReady(boolean transactionEnded) {}

    @Override
    public void onError(PgError error) {}

    @Override
    public void onStatementEvent(Exchange.StatementEvent event) {}

    @Override
    public void onNotification(Frame frame) {}

    private void afterResponse() {
        if (!exchange.owesClient() && exchange.canFinishAlone()) {
            exchange.fenceIfInDoubt();
        }
        if (!settling && exchange.isQuiet() && !exchange.isInTransaction()) {
            settling = true;
            if (exchange.settings().needReadBack()) {
                exchange.settings().readBack(_ -> endTransaction());
            } else {
                endTransaction();
            }
        }
        requests.deliver();
    }

    private void endTransaction() {
        settling = false;
        exchange.settings().endTransaction();
        exchange.releaseReady();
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

    private static final class Incoming implements FrameHandler {
        private final FrameSplitter splitter = new FrameSplitter();
        private final UnsafeBuffer bytes;
        private final int pieceBytes;
        private final FrameHandler handler;
        private final Runnable afterFrame;
        private int arrived;
        private int consumed;

        Incoming(byte[] bytes, int pieceBytes, FrameHandler handler, Runnable afterFrame) {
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
        public boolean onFrameStart(Frame frame) {
            boolean taken = handler.onFrameStart(frame);
            if (taken && frame.isWhole()) {
                afterFrame.run();
            }
            return taken;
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
