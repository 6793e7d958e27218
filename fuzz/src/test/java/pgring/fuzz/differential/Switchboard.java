package pgring.fuzz.differential;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.metrics.PoolCounters;
import pgring.relay.Conversation;
import pgring.relay.ServerSession;
import pgring.relay.ServerlessAnswers;
import pgring.state.ClientState;
import pgring.state.SessionRules;
import pgring.statements.Workspace;
import pgring.testkit.wire.Frontend;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.FrameSplitter;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.Parameters;

/**
 * Joins clients to servers without sockets, and changes a client's server whenever it can. It is driven by lines of a
 * transcript: {@code A/7> ...} is what A sends, in pieces of 7 bytes, and {@code 0< ...} what server 0 is sent.
 */
final class Switchboard {
    static final int SERVERS = 6;

    private static final int LIMIT = 1 << 30;

    private final BiConsumer<Integer, byte[]> toServer;
    private final Workspace workspace = new Workspace();
    private final ServerlessAnswers answers = new ServerlessAnswers(workspace);
    private final Map<Character, Peer> peers = new TreeMap<>();
    private final ArrayDeque<Server> free = new ArrayDeque<>();
    private final List<String> lines = new ArrayList<>();
    private SessionRules rules;
    private Parameters reported;
    private long lastId;

    Switchboard(BiConsumer<Integer, byte[]> toServer) {
        this.toServer = toServer;
    }

    static boolean isInput(String line) {
        return line.charAt(1) != '<';
    }

    List<String> lines() {
        return lines;
    }

    boolean isOpen(int server) {
        return peers.containsKey((char) ('0' + server));
    }

    boolean isOwedAnything() {
        return peers.values().stream()
                .anyMatch(peer -> peer instanceof Server server
                        && !server.session.pipeline().isEmpty());
    }

    void play(String line) {
        lines.add(line);
        char name = line.charAt(0);
        List<String> words = List.of(line.split(" ", -1));
        if (name == '*') {
            start(words.get(1), parameters(words, key -> key));
        } else if (line.charAt(1) == '/') {
            int pieceSize = Integer.parseInt(line.substring(2, line.indexOf('>')));
            peers.get(name).receive(TranscriptText.parse(line.substring(line.indexOf('>') + 2)), pieceSize);
        } else if (name != '#' && words.get(1).equals("connects")) {
            peers.put(name, new Client(parameters(words, key -> key.toLowerCase(Locale.ROOT))));
        } else if (name != '#') {
            ((Client) peers.remove(name)).leave();
        }
        peers.forEach(this::noteOutput);
    }

    private void start(String mode, Parameters serverParameters) {
        int cached = mode.equals("uncached") ? 0 : 3;
        rules = new SessionRules(
                !mode.equals("session"), cached, mode.equals("strict"), 0, List.of(), LIMIT, LIMIT, LIMIT, LIMIT);
        reported = serverParameters;
        for (int i = 0; i < SERVERS; i++) {
            free.add(new Server());
            peers.put((char) ('0' + i), free.getLast());
        }
    }

    private static Parameters parameters(List<String> words, UnaryOperator<String> spelling) {
        Map<String, String> values = new HashMap<>();
        for (String word : words.subList(2, words.size())) {
            String[] pair = word.split("=", 2);
            // Options are the login's business.
            if (!pair[0].equals("options")) {
                values.put(spelling.apply(pair[0]), pair[1].replace('+', ' '));
            }
        }
        return Parameters.of(values);
    }

    private void noteOutput(char name, Peer peer) {
        byte[] frames = peer.takeWholeFrames();
        if (frames.length > 0) {
            lines.add(name + "< " + TranscriptText.abridged(frames));
            if (peer instanceof Server) {
                toServer.accept(name - '0', frames);
            }
        }
    }

    /** One end of a connection: the input that waits, and the output that the transcript does not have yet. */
    private abstract static class Peer implements ByteSink {
        private final FrameSplitter splitter = new FrameSplitter();
        private final ByteArrayOutputStream output = new ByteArrayOutputStream();
        private byte[] input = {};

        abstract FrameConsumer handler();

        abstract void afterInput();

        void receive(byte[] bytes, int pieceSize) {
            for (int from = 0, pieces = 0; from < bytes.length; pieces++) {
                int to = pieceSize == 0 || pieces > 24 ? bytes.length : Math.min(bytes.length, from + pieceSize);
                input = Frontend.concat(input, Arrays.copyOfRange(bytes, from, to));
                from = to;
                offerInput();
                afterInput();
            }
        }

        /** Returns whether any was taken. */
        boolean offerInput() {
            int taken = splitter.split(new UnsafeBuffer(input), 0, input.length, handler());
            input = Arrays.copyOfRange(input, taken, input.length);
            return taken > 0;
        }

        byte[] takeWholeFrames() {
            byte[] all = output.toByteArray();
            int end = 0;
            while (all.length - end >= 5 && ByteBuffer.wrap(all).getInt(end + 1) < all.length - end) {
                end += ByteBuffer.wrap(all).getInt(end + 1) + 1;
            }
            output.reset();
            output.write(all, end, all.length - end);
            return Arrays.copyOf(all, end);
        }

        @Override
        public void forward(DirectBuffer buffer, int offset, int length) {
            send(buffer, offset, length);
        }

        @Override
        public void send(DirectBuffer buffer, int offset, int length) {
            byte[] bytes = new byte[length];
            buffer.getBytes(offset, bytes);
            output.writeBytes(bytes);
        }
    }

    private final class Server extends Peer {
        final ServerSession session = new ServerSession(++lastId, "postgres", reported, this, _ -> {});
        final Conversation conversation = new Conversation(session);
        Client client;

        @Override
        FrameConsumer handler() {
            return session.pipeline();
        }

        @Override
        void afterInput() {
            if (client != null) {
                client.afterInput();
            }
        }
    }

    private final class Client extends Peer implements FrameConsumer {
        private final ClientState session;
        private Server server;
        private boolean needsServer;

        Client(Parameters startup) {
            session = new ClientState(++lastId, startup, rules);
            session.tell(reported, new MessageWriter());
        }

        @Override
        FrameConsumer handler() {
            return this;
        }

        @Override
        public Offer onFrameStart(Frame frame) {
            if (server != null) {
                return server.conversation.offer(frame);
            }
            ServerlessAnswers.Outcome outcome = answers.answer(session, frame, false, this);
            needsServer = outcome == ServerlessAnswers.Outcome.NEEDS_SERVER;
            return outcome == ServerlessAnswers.Outcome.ANSWERED ? Offer.DROPPED : Offer.MUST_WAIT;
        }

        @Override
        public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
            if (server != null) {
                server.conversation.offerRest(buffer, offset, length, last);
            }
        }

        @Override
        void afterInput() {
            boolean more = true;
            while (more) {
                more = step() || offerInput() || (needsServer && !free.isEmpty());
            }
        }

        /** Its server, if it has one, is closed. */
        void leave() {
            peers.values().remove(server);
        }

        /** Returns whether anything changed. */
        private boolean step() {
            if (needsServer && !free.isEmpty()) {
                needsServer = false;
                server = free.removeFirst();
                server.client = this;
                server.conversation.begin(session, null, 0);
            }
            if (server == null) {
                return false;
            }
            Conversation conversation = server.conversation;
            return switch (conversation.advance(false, 0)) {
                case PREPARED -> {
                    conversation.serve(this, Conversation.Observer.NOBODY, workspace, new PoolCounters());
                    yield true;
                }
                case CHANNELS_CHANGED -> {
                    session.hearShared(conversation.takeChannels());
                    conversation.onChannelsAnswered(true);
                    yield true;
                }
                case TRANSACTION_ENDED -> endTransaction();
                case WAITING, FAILED, RELAYING, QUIET -> false;
            };
        }

        private boolean endTransaction() {
            server.conversation.endTransaction(0);
            if (!rules.sharesServers() || session.pins() != 0) {
                return false;
            }
            server.conversation.end();
            server.client = null;
            release(server);
            server = null;
            return true;
        }
    }

    /** Two servers share the work while they can, so that a client meets what another has left. */
    private void release(Server server) {
        Server other = free.pollFirst();
        free.addFirst(server);
        if (other != null) {
            free.addFirst(other);
        }
    }
}
