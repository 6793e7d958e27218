package pgring.fuzz.differential;

import java.io.EOFException;
import java.io.UncheckedIOException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import pgring.fuzz.differential.Conversation.Turn;
import pgring.testkit.wire.Frontend;

/** Plays a conversation directly against PostgreSQL, whose replies are the right answer. */
final class Recording {
    /** What happened at one point of a conversation. */
    sealed interface Step {}

    record Connect(char client, List<String> parameters, Map<String, String> reported) implements Step {}

    /** The client leaves, after which this many locks remain in the database. */
    record Leave(char client, boolean politely, String locks) implements Step {}

    /** What the server has reported is empty unless the last reply is ReadyForQuery. */
    record Exchange(Turn turn, List<String> replies, List<String> causes, Map<String, String> reported)
            implements Step {}

    /** All the notifications that a client has had so far. */
    record Notified(char client, List<String> notifications) implements Step {}

    /** An idle client may have had other notifications than a direct one. Those from now on must be the same. */
    record Raced(char client) implements Step {}

    private final Stage stage;
    private final Map<Character, Backend> backends = new TreeMap<>();
    private final List<Step> steps = new ArrayList<>();
    private boolean listening;

    private Recording(Stage stage) {
        this.stage = stage;
    }

    /** Leaves out any turn that makes PostgreSQL end the connection, such as a query in the middle of a COPY. */
    static List<Step> of(Conversation conversation, Stage stage) {
        stage.reset();
        Recording recording = new Recording(stage);
        List<Turn> turns = new ArrayList<>(conversation.turns());
        try {
            for (int i = 0; i < turns.size(); i++) {
                try {
                    recording.play(turns.get(i));
                } catch (UncheckedIOException failure) {
                    // It resets the connection if it ends it with input unread.
                    if (!(failure.getCause() instanceof EOFException
                            || failure.getCause() instanceof SocketException)) {
                        throw failure;
                    }
                    // No pooler takes part here, and some sequences crash PostgreSQL itself.
                    System.out.println("PostgreSQL closed a direct connection at " + turns.remove(i));
                    stage.restartPostgres();
                    return of(new Conversation(turns), stage);
                } catch (Backend.Meaningless _) {
                    turns.remove(i);
                    return of(new Conversation(turns), stage);
                }
            }
            List.copyOf(recording.backends.keySet()).forEach(recording::inspect);
            return recording.steps;
        } finally {
            recording.backends.values().forEach(backend -> backend.client.wire.drop());
        }
    }

    static byte[] bytes(Turn turn) {
        return Frontend.concat(turn.messages().stream().map(Messages::encode).toArray(byte[][]::new));
    }

    private void play(Turn turn) {
        List<String> words = List.of(turn.messages().getFirst().split(" ", -1));
        switch (words.getFirst()) {
            case "connect" -> {
                leave(turn.client(), true);
                connect(turn.client(), words.subList(1, words.size()));
            }
            case "terminate" -> leave(turn.client(), true);
            case "vanish" -> leave(turn.client(), false);
            default -> exchange(turn);
        }
    }

    /** Ends whatever the client is in the middle of, and looks at what it has left in its session. */
    private void inspect(char client) {
        List<String> messages = new ArrayList<>(backends.get(client).isCopying() ? List.of("copyfail") : List.of());
        messages.addAll(List.of("parse last", "sync", "query rollback"));
        exchange(new Turn(client, 0, messages));
        exchange(new Turn(client, 0, List.of("query {state}", "query " + Sql.CONTENTS)));
    }

    private void connect(char name, List<String> parameters) {
        Client client = new Client(stage.direct(), parameters);
        backends.put(name, new Backend(client));
        steps.add(new Connect(name, parameters, new TreeMap<>(client.wire.parameters())));
    }

    private void leave(char name, boolean politely) {
        Backend backend = backends.remove(name);
        if (backend != null) {
            backend.client.wire.shutdownOutput();
            // PostgreSQL keeps the socket open until it has let go of everything.
            backend.client.wire.untilClosed();
            backend.client.wire.drop();
            steps.add(new Leave(name, politely, stage.locksAtRest()));
        }
    }

    private void exchange(Turn planned) {
        if (!backends.containsKey(planned.client())) {
            connect(planned.client(), List.of());
        }
        Backend backend = backends.get(planned.client());
        if (KnownDifferences.namesAStatementInALongQuery(planned)) {
            return;
        }
        List<String> messages = new ArrayList<>(planned.messages());
        if (backend.needsFlush(messages)) {
            messages.add("flush");
        }
        Turn turn = new Turn(planned.client(), planned.pieceSize(), messages);
        backend.client.send(bytes(turn), 0);
        List<String> replies = backend.repliesTo(messages);
        boolean ready = !replies.isEmpty() && replies.getLast().startsWith("Z");
        steps.add(new Exchange(
                turn, replies, backend.causes(), ready ? new TreeMap<>(backend.client.wire.parameters()) : Map.of()));
        listening |= turn.toString().contains("listen");
        backends.forEach((name, each) -> {
            each.note(name, turn);
            if (listening) {
                each.collectNotifications();
            }
            if (listening && each.hearsAsPromised()) {
                steps.add(new Notified(name, List.copyOf(each.client.notifications)));
            } else if (listening && each.isIdle()) {
                each.forgetRace();
                steps.add(new Raced(name));
            }
        });
    }
}
