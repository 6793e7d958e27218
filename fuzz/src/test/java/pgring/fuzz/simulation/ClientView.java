package pgring.fuzz.simulation;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import pgring.fuzz.simulation.Violation.Check;
import pgring.testkit.wire.Message;

/** What a client's session would hold on a direct connection, going by the replies that the client has had. */
final class ClientView {
    /** The serial numbers of a channel's notifications: the last that came, and the first that must. */
    static final class Channel {
        int heard;
        int firstOwed = Integer.MAX_VALUE;

        int next() {
            return Math.max(heard + 1, firstOwed);
        }
    }

    final Map<Integer, String> statements = new TreeMap<>();
    final TreeMap<String, Channel> channels = new TreeMap<>();
    char status = 'I';
    boolean locked;

    /** The pooler refused the BEGIN of the transaction that is open, so no server knows of it. */
    boolean wasRefused;

    private final Client client;
    private final Postgres postgres;
    private Map<String, String> committed;
    private Map<String, String> settings;
    private String reportedName = "";
    private String transaction;

    ClientView(Client client, Postgres postgres, String application) {
        this.client = client;
        this.postgres = postgres;
        committed = Map.of("application_name", application);
        settings = new HashMap<>(committed);
    }

    /** A notification may come from the moment that its LISTEN is sent. */
    void onSent(Op op) {
        if (op.kind == Op.Kind.LISTEN) {
            channels.put(op.name, new Channel());
        }
    }

    void onRow(Op op, int number, List<String> row) {
        String inTransaction = status == 'T' && transaction != null ? transaction : row.getLast();
        transaction = status == 'T' ? inTransaction : null;
        if (!row.getFirst().equals(Integer.toString(op.id)) || !row.get(1).equals(op.payload(number))) {
            throw new Violation(
                    Check.WRONG_REPLY, client + " got a wrong row of #" + row.getFirst() + " for " + op, client);
        }
        List<String> state = Arrays.asList(
                settings.get("application_name"), settings.get("work_mem"), Boolean.toString(locked), inTransaction);
        if (!row.subList(2, row.size()).equals(state)) {
            throw new Violation(
                    Check.WRONG_STATE, op + " ran with " + row.subList(2, row.size()) + ", not " + state, client);
        }
    }

    void onComplete(Op op) {
        switch (op.kind) {
            case BEGIN -> status = 'T';
            case COMMIT, ROLLBACK -> {
                if (op.kind == Op.Kind.ROLLBACK || status == 'E') {
                    settings = new HashMap<>(committed);
                }
                status = 'I';
                wasRefused = false;
            }
            case SET -> settings.put(op.name, op.value);
            case LOCK, UNLOCK -> locked = op.kind == Op.Kind.LOCK;
            default -> {}
        }
    }

    void onRefused(Request request) {
        if (status == 'T' || request.ops.stream().anyMatch(op -> op.kind == Op.Kind.BEGIN)) {
            status = 'E';
            wasRefused = true;
        }
    }

    void onError(Request request) {
        status = status == 'I' ? 'I' : 'E';
        settings = new HashMap<>(committed);
        request.ops.stream().filter(op -> op.kind == Op.Kind.LISTEN).forEach(op -> channels.remove(op.name));
    }

    void onParameter(String name, String value) {
        if (name.equals("application_name")) {
            reportedName = value;
        }
    }

    /** The ops are those of the request, if it succeeded. */
    void onReady(char reported, List<Op> ops) {
        if (reported != status || !reportedName.equals(settings.get("application_name"))) {
            throw new Violation(
                    Check.WRONG_STATE,
                    "%s was told %s and %s, not %s and %s".formatted(client, reported, reportedName, status, settings),
                    client);
        }
        if (status == 'I') {
            committed = Map.copyOf(settings);
            transaction = null;
        }
        for (Op op : ops) {
            if (op.kind == Op.Kind.LISTEN) {
                channels.get(op.name).firstOwed = postgres.lastNotification(client.database, op.name) + 1;
            } else if (op.kind == Op.Kind.UNLISTEN) {
                channels.remove(op.name);
            }
        }
    }

    void onNotification(Message message) {
        List<String> fields = message.strings(4);
        Channel channel = channels.get(fields.getFirst());
        String prefix = client.database + " ";
        int serial = fields.get(1).startsWith(prefix)
                ? Integer.parseInt(fields.get(1).substring(prefix.length()))
                : 0;
        if (channel == null || serial <= channel.heard || serial > channel.next()) {
            String due =
                    channel == null ? "does not listen" : "has heard " + channel.heard + ", is owed " + channel.next();
            throw new Violation(Check.NOTIFICATION, client + " got " + fields + " but " + due, client);
        }
        channel.heard = serial;
    }

    /** Whether a notification that has been committed has yet to come. */
    boolean isOwedNotification() {
        return channels.entrySet().stream()
                .anyMatch(
                        entry -> entry.getValue().next() <= postgres.lastNotification(client.database, entry.getKey()));
    }
}
