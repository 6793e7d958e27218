package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Scheduler.MS;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import pgring.fuzz.simulation.Op.Kind;

/** Makes up one client's next round: a transaction, or a few requests that belong together. */
final class Workload {
    private static final List<String> CHANNELS = List.of("a", "b");

    private final Client client;
    private final ClientView view;
    private final Scenario scenario;
    private final Dice dice;

    Workload(Client client, ClientView view, Dice dice) {
        this.client = client;
        this.view = view;
        this.dice = dice;
        scenario = client.world.scenario;
    }

    List<Request> nextRound() {
        if (view.status != 'I' || (view.locked && dice.oneIn(2))) {
            return List.of(tidyUp());
        }
        if (does(Habit.LISTEN, 3)) {
            return List.of(listenOrNotify());
        }
        if (does(Habit.LOCKS, 8)) {
            return List.of(Request.simple(op(Kind.LOCK, "SELECT pg_advisory_lock(1)")));
        }
        // A client that keeps its server also keeps the route under which it got it.
        if (does(Habit.RENAMES, 8) && !scenario.isIn("session") && !view.locked && view.channels.isEmpty()) {
            return List.of(Request.simple(set("application_name", "app" + dice.nextInt(scenario.applications))));
        }
        if (does(Habit.COPY, 8)) {
            Op copy = op(Kind.COPY, "COPY t FROM STDIN");
            copy.payloadBytes = dice.oneOf(10, 3000, 40_000);
            return List.of(Request.simple(copy));
        }
        if (does(Habit.PREPARED, 4)) {
            int name = dice.nextInt(3);
            Op op = work("SELECT f" + dice.nextInt(4) + (does(Habit.PLAIN_READS, 1) ? " FROM t WHERE a = $1" : "($1)"));
            Request request = new Request().prepare(name, op);
            return List.of((dice.oneIn(2) ? request : request.execute(name, op)).sync());
        }
        return statements();
    }

    /** Requests whose answers the client will not wait for. */
    List<Request> lastWords() {
        return Stream.generate(() -> Request.simple(op(Kind.WORK, "SELECT work()")))
                .limit(dice.nextInt(1, 4))
                .toList();
    }

    /** The next request that gives up something that the client holds, or null if it holds nothing. */
    Request tidyUp() {
        if (view.status != 'I') {
            return Request.simple(op(Kind.ROLLBACK, "ROLLBACK"));
        }
        if (view.locked) {
            return Request.simple(op(Kind.UNLOCK, "SELECT pg_advisory_unlock_all()"));
        }
        return view.channels.isEmpty() ? null : onChannel(Kind.UNLISTEN, view.channels.firstKey());
    }

    private List<Request> statements() {
        boolean block = does(Habit.TRANSACTIONS, 2) && !scenario.isIn("statement");
        boolean pipelined = does(Habit.PIPELINES, 2);
        List<Request> round = new ArrayList<>();
        if (block) {
            Op begin = op(Kind.BEGIN, "BEGIN");
            begin.bare = !pipelined && does(Habit.BARE_BEGINS, 1);
            round.add(inAnyProtocol(begin));
        }
        for (int left = block || pipelined ? dice.nextInt(1, 4) : 1; left > 0; left--) {
            round.add(statement());
            round.getLast()
                    .ops
                    .forEach(op -> op.begin = block ? round.getFirst().ops.getFirst() : null);
        }
        if (block) {
            Kind end = dice.oneIn(4) ? Kind.ROLLBACK : Kind.COMMIT;
            round.add(inAnyProtocol(op(end, end.name())));
        }
        round.forEach(request -> request.pipelined = pipelined);
        return round;
    }

    private Request statement() {
        if (!view.statements.isEmpty() && dice.oneIn(2)) {
            int name = dice.among(List.copyOf(view.statements.keySet()));
            return new Request().execute(name, work(view.statements.get(name))).sync();
        }
        if (!does(Habit.EXTENDED, 3)) {
            return Request.simple(anyOp());
        }
        Request batch = new Request();
        for (int left = dice.nextInt(1, 4); left > 0; left--) {
            batch.unnamed(anyOp());
        }
        return batch.sync();
    }

    private Request inAnyProtocol(Op op) {
        return does(Habit.EXTENDED, 3) ? new Request().unnamed(op).sync() : Request.simple(op);
    }

    private Op anyOp() {
        if (does(Habit.ERRORS, 8)) {
            return op(Kind.FAIL, "SELECT 1/0");
        }
        return does(Habit.SETTINGS, 5)
                ? set("work_mem", Integer.toString(64 + dice.nextInt(4)))
                : work(does(Habit.PLAIN_READS, 1) ? "SELECT w FROM t" : "SELECT work()");
    }

    private Request listenOrNotify() {
        String channel = dice.among(CHANNELS);
        if (dice.oneIn(2)) {
            return onChannel(Kind.NOTIFY, channel);
        }
        return onChannel(view.channels.containsKey(channel) ? Kind.UNLISTEN : Kind.LISTEN, channel);
    }

    private Request onChannel(Kind kind, String channel) {
        Op op = op(kind, kind + " " + channel);
        op.name = channel;
        return Request.simple(op);
    }

    private Op set(String name, String value) {
        Op op = op(Kind.SET, "SET " + name + " = '" + value + "'");
        op.name = name;
        op.value = value;
        return op;
    }

    private Op work(String sql) {
        Op op = op(Kind.WORK, sql);
        if (does(Habit.LARGE_RESULTS, 12)) {
            op.rows = dice.oneOf(2, 10);
            op.payloadBytes = dice.oneOf(100, 3000, 12_000);
        }
        if (does(Habit.SLOW_QUERIES, 20)) {
            op.durationNs = dice.nextLong(600 * MS);
        }
        return op;
    }

    private Op op(Kind kind, String sql) {
        Op op = new Op(client, kind, sql);
        op.durationNs = dice.about(scenario.queryNs);
        return op;
    }

    private boolean does(Habit habit, int odds) {
        return scenario.habits.contains(habit) && dice.oneIn(odds);
    }
}
