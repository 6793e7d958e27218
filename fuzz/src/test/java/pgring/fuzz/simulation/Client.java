package pgring.fuzz.simulation;

import static pgring.testkit.wire.Frontend.close;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import pgring.fuzz.simulation.Violation.Check;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Message;

/** One connection of an application. It checks every message that it gets against what a direct connection would send. */
final class Client extends Peer {
    /** The errors of the pooler's own that a fault can explain. */
    private static final Set<String> AFTER_FAULTS =
            Set.of("08006", "57014", "57P01", "57P05", "25P03", "25P04", "28000");

    final String database;
    final String user;
    final ClientView view;
    private final Seat seat;
    private final String name;
    private final Workload workload;
    private final ArrayDeque<Request> unsent = new ArrayDeque<>();
    private final ArrayDeque<Request> pending = new ArrayDeque<>();
    private byte[] key;
    private boolean loggedIn;
    private boolean failed;

    /** The request that was answered last had a SET and was cancelled, which ends the connection if more stand behind it. */
    private boolean lastSettingCancelled;

    private boolean roundOn;
    private boolean listeningOut;
    private int cancels;

    Client(Seat seat, String name, End end, Postgres postgres) {
        super(seat.world, end);
        this.seat = seat;
        this.name = name;
        database = seat.database;
        user = seat.user;
        view = new ClientView(this, postgres, seat.application);
        workload = new Workload(this, view, seat.dice);
        Map<String, String> startup = Map.of("user", user, "database", database, "application_name", seat.application);
        world.trace.note(this, "connects as", new TreeMap<>(startup));
        send(Frontend.startup(Frontend.PROTOCOL_3_0, new TreeMap<>(startup)));
        flush();
    }

    boolean isLoggedIn() {
        return loggedIn;
    }

    /** Whether either side has ended the connection. */
    boolean isGone() {
        return isClosed() || end.other.finished || end.other.isLingering.getAsBoolean();
    }

    boolean isWaiting() {
        return !isClosed() && (!loggedIn || !pending.isEmpty() || listeningOut);
    }

    boolean isCancelling() {
        return cancels > 0;
    }

    void beginRound() {
        unsent.addAll(workload.nextRound());
        roundOn = true;
        advance();
    }

    /** Begins to give up something that it holds, and returns false if it holds nothing. */
    boolean tidyUp() {
        Request request = workload.tidyUp();
        if (request != null) {
            unsent.add(request);
            roundOn = true;
            advance();
        }
        return request != null;
    }

    /** Sends a request that is no part of a round. */
    void ask(Request request) {
        unsent.add(request);
        advance();
    }

    /** Sends requests and a Terminate, and closes without waiting. They must run all the same. */
    void terminateBehindRequests() {
        for (Request request : workload.lastWords()) {
            world.trace.note(this, "sends", request);
            world.lastWords.addAll(request.ops);
            send(request.bytes);
        }
        terminate();
    }

    void terminate() {
        world.trace.note(this, "sends", "Terminate");
        send(Frontend.terminate());
        close();
    }

    /** Closes without a word, after the first part of a request if it was idle. */
    void leave() {
        world.trace.note(this, "leaves", "");
        if (loggedIn && pending.isEmpty()) {
            Request request = unsent.isEmpty() ? workload.nextRound().getFirst() : unsent.remove();
            request.ops.forEach(op -> op.unfinished = true);
            int cut = seat.dice.oneIn(2) ? request.bytes.length - 5 : seat.dice.nextInt(request.bytes.length);
            send(Arrays.copyOf(request.bytes, cut));
        }
        close();
        seat.onLost();
    }

    void reset() {
        world.trace.note(this, "resets", "");
        end.reset();
        seat.onLost();
    }

    /** Sends a cancel request. Until the pooler closes that connection, it may hit any request of this client. */
    void cancel(End cancelEnd) {
        world.trace.note(this, "cancels", "");
        cancels++;
        pending.forEach(request -> request.cancelled = true);
        Peer requester = new Peer(world, cancelEnd) {
            @Override
            void onMessage(Message message) {
                throw new Violation(Check.WRONG_REPLY, "a cancel request was answered with " + message, Client.this);
            }

            @Override
            void onEnd() {
                cancels--;
                close();
            }
        };
        requester.send(Frontend.cancelRequest(key));
        requester.flush();
    }

    @Override
    void onMessage(Message message) {
        if (message.type() != 'D') {
            world.trace.note(this, "gets", message);
        }
        switch (message.type()) {
            case 'S' ->
                view.onParameter(message.strings(0).get(0), message.strings(0).get(1));
            case 'A' -> {
                view.onNotification(message);
                advance();
            }
            case 'N' -> require(message.text().contains("being queued"), message);
            case 'E' -> onError(message);
            case 'R', 'K' -> {
                require(!loggedIn, message);
                key = message.body();
            }
            default -> onReply(message);
        }
    }

    @Override
    void onEnd() {
        if (!world.disturbed) {
            throw new Violation(Check.NEEDLESS_ERROR, this + " was disconnected", this);
        }
        onLost();
    }

    @Override
    public String toString() {
        return name;
    }

    private void onReply(Message message) {
        if (!loggedIn) {
            require(message.type() == 'Z', message);
            view.onReady((char) message.body()[0], List.of());
            loggedIn = true;
            seat.onIdle();
            return;
        }
        require(!pending.isEmpty(), message);
        Request.Expected expected = pending.element().expected.remove();
        require(message.type() == expected.type(), message);
        Op op = expected.op();
        switch (message.type()) {
            case 'D' -> view.onRow(op, expected.number(), message.values());
            case 'C' -> {
                boolean endsRefused = view.wasRefused && (op.kind == Op.Kind.COMMIT || op.kind == Op.Kind.ROLLBACK);
                require((op.bare || op.ran != endsRefused) && op.kind != Op.Kind.FAIL, message);
                view.onComplete(op);
            }
            case '3' -> view.statements.remove(expected.number());
            case '1' -> {
                if (expected.number() >= 0) {
                    view.statements.put(expected.number(), op.sql);
                }
            }
            case 'G' -> {
                for (int row = 0; row < Backend.COPY_ROWS; row++) {
                    send(Frontend.copyData(op.payload(row)));
                }
                send(Frontend.copyDone());
            }
            case 'Z' -> {
                Request answered = pending.remove();
                view.onReady((char) message.body()[0], failed ? List.of() : answered.ops);
                lastSettingCancelled = failed
                        && answered.cancelled
                        && answered.ops.stream().anyMatch(each -> each.kind == Op.Kind.SET);
                failed = false;
                world.progressNs = world.nowNs();
                advance();
            }
            default -> {}
        }
    }

    private void onError(Message error) {
        String state = error.sqlState();
        boolean excused =
                world.disturbed && (AFTER_FAULTS.contains(state) || error.text().contains("config error"));
        if (error.severity().equals("FATAL")) {
            boolean gaveWay = error.text().contains("connection for LISTEN was lost") && seat.mayLoseSharedListener();
            boolean settingRefused = error.text().contains("without its settings")
                    && !pending.isEmpty()
                    && isRefusal(state, pending.element(), excused)
                    && pending.element().ops.stream().anyMatch(op -> op.kind == Op.Kind.SET);
            boolean settingCancelled =
                    error.text().contains("without its settings") && state.equals("57014") && lastSettingCancelled;
            if (!excused && !gaveWay && !settingRefused && !settingCancelled) {
                throw new Violation(Check.NEEDLESS_ERROR, this + " got " + error, this);
            }
            onLost();
            return;
        }
        require(!pending.isEmpty() && !failed, error);
        Request request = pending.element();
        Op op = request.expected.element().op();
        boolean cancelled = state.equals("57014") && request.cancelled;
        if (error.text().startsWith("#")) {
            require(op != null && error.text().equals(op.toString()), error);
            require(cancelled || (view.status == 'E' ? state.equals("25P02") : op.kind == Op.Kind.FAIL), error);
        } else if (isRefusal(state, request, excused)) {
            request.ops.forEach(this::onRefused);
            view.onRefused(request);
        } else if (view.status != 'E' || !state.equals("25P02")) {
            throw new Violation(Check.NEEDLESS_ERROR, this + " got " + error, this);
        }
        failed = true;
        view.onError(request);
        request.expected.removeIf(expected -> expected.type() != 'Z');
    }

    private boolean isRefusal(String state, Request request, boolean excused) {
        return (state.equals("57014") && request.cancelled)
                || (excused && state.equals("08006"))
                || (state.equals("53300") && seat.mayBeShed());
    }

    private void onLost() {
        world.trace.note(this, "is closed", "");
        close();
        seat.onLost();
    }

    private void onRefused(Op op) {
        op.refused = true;
        if (op.ran && !op.interrupted && !op.onlyReads()) {
            throw new Violation(Check.WRONG_REQUEST, op + " ran although the pooler refused it", this);
        }
    }

    /** Sends what may go now. Before it stops listening it waits for its notifications, so that a lost one shows. */
    private void advance() {
        while (!unsent.isEmpty() && (pending.isEmpty() || unsent.element().pipelined)) {
            List<Op> ops = unsent.element().ops;
            listeningOut = !ops.isEmpty() && ops.getFirst().kind == Op.Kind.UNLISTEN && view.isOwedNotification();
            if (listeningOut) {
                return;
            }
            Request request = unsent.remove();
            request.cancelled = isCancelling();
            ops.forEach(view::onSent);
            pending.add(request);
            world.trace.note(this, "sends", request);
            send(request.bytes);
        }
        flush();
        if (roundOn && pending.isEmpty()) {
            roundOn = false;
            seat.onRoundEnded();
        }
    }

    private void require(boolean fits, Message message) {
        if (!fits) {
            String awaited = pending.isEmpty() ? "nothing" : "the answer to " + pending.element();
            throw new Violation(Check.WRONG_REPLY, this + " got " + message + " while it awaited " + awaited, this);
        }
    }
}
