package pgring.fuzz.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static pgring.testkit.wire.Frontend.close;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import pgring.fuzz.simulation.Violation.Check;
import pgring.testkit.wire.Body;
import pgring.testkit.wire.Message;
import pgring.wire.MessageReader;

/** One process of the model server, which speaks the protocol and works through its messages in order. */
final class Backend extends Peer {
    static final int COPY_ROWS = 3;
    private static final int CANCEL_CODE = 80877102;

    /** With how much of this backend's output the pooler had read when the message came. */
    private record Arrival(Message message, long outputRead) {}

    final int pid;
    final BackendSession session;
    String database = "";
    String user = "";
    private final Postgres postgres;
    private final ArrayDeque<Arrival> inbox = new ArrayDeque<>();
    private final List<byte[]> notifications = new ArrayList<>();
    private final ArrayDeque<String> restOfQuery = new ArrayDeque<>();
    private Arrival current;
    private boolean inQuery;
    private String defaultName = "";
    private String reportedName = "";
    private String portalSql = "";
    private List<String> portalParameters = List.of();
    private Op running;
    private Op copying;
    private int copiedRows;
    private boolean busy;
    private boolean idle;
    private boolean skipping;
    private boolean owesReady;

    /** Where in the output the login, and the last answer to a client, ended. */
    private long loginEnd;

    private long answerEnd;

    Backend(World world, End end, Postgres postgres, int pid) {
        super(world, end);
        this.postgres = postgres;
        this.pid = pid;
        session = new BackendSession(this, postgres);
        expectsStartup = true;
    }

    boolean isListener() {
        return defaultName.equals("pgring listener");
    }

    boolean isPooled() {
        return !isListener() && !defaultName.equals("pgring outage check");
    }

    /** The pooler cannot wait for the end of a backend whose login it gave up on. */
    boolean holdsPermit() {
        return !end.other.finished || end.other.read >= loginEnd;
    }

    void terminate() {
        if (running != null) {
            session.onTerminatedIn(running);
        }
        send(Replies.error("FATAL", "57P01", "terminating connection due to administrator command"));
        exit();
    }

    void reset() {
        end.reset();
        exit();
    }

    void onCancel() {
        world.trace.note(this, "is cancelled in", running == null ? "nothing" : running);
        Op op = running;
        if (op == null) {
            return;
        }
        // If a read is still wanted, its client will object to the error.
        if (!op.client.isCancelling() && !op.client.isGone() && !op.onlyReads()) {
            throw new Violation(
                    Check.STRAY_CANCEL, op + " was cancelled, which " + op.client + " did not ask", this, op.client);
        }
        fail("57014", op.toString());
        resume();
    }

    void onNotification(String channel, String payload) {
        notifications.add(new Body().int32(pid).text(channel).text(payload).frame('A'));
        if (idle) {
            sendNotifications();
            flush();
        }
    }

    @Override
    void onMessage(Message message) {
        inbox.add(new Arrival(message, end.other.read));
    }

    @Override
    void afterInput() {
        while (!busy && !isClosed()) {
            if (inQuery && copying == null) {
                continueQuery();
                continue;
            }
            if (isStalled() || isWritingBlocked() || inbox.isEmpty()) {
                break;
            }
            current = inbox.remove();
            idle = false;
            handle(current.message);
        }
        flush();
    }

    /** Like PostgreSQL, it notices only when it next wants to read or write. */
    @Override
    void onEnd() {
        if (!busy && (inbox.isEmpty() || end.broken)) {
            exit();
        }
    }

    @Override
    public String toString() {
        return "backend" + pid;
    }

    private void handle(Message message) {
        char type = message.type();
        MessageReader body = new MessageReader(message.body());
        if (skipping && type != 'S' && type != 'X') {
            return;
        }
        if (copying != null && type != 'd' && type != 'c' && type != 'X') {
            throw new Violation(Check.WRONG_REQUEST, "a message of type " + type + " came during COPY", this);
        }
        switch (type) {
            case '\0' -> onStartup(message);
            case 'Q' -> onQuery(body.string());
            case 'P' -> onParse(body.string(), body.string());
            case 'B' -> onBind(body);
            case 'D' -> onDescribe(body.int8(), body.string());
            case 'E' -> execute(portalSql, portalParameters);
            case 'C' -> {
                if (body.int8() == 'S') {
                    session.statements.remove(body.string());
                }
                send(Replies.empty('3'));
            }
            case 'S' -> ready();
            case 'H' -> {}
            case 'd', 'c' -> onCopy(message);
            case 'X' -> exit();
            default -> throw new Violation(Check.WRONG_REQUEST, "a message of type " + (int) type + " came", this);
        }
    }

    private void onStartup(Message startup) {
        ByteBuffer packet = ByteBuffer.wrap(startup.body());
        int code = packet.getInt();
        if (code == CANCEL_CODE) {
            int target = packet.getInt();
            after(postgres.dice.about(world.scenario.loginNs / 4) + postgres.slowness(), () -> {
                postgres.cancel(target);
                close();
            });
        } else if (!packet.hasRemaining()) {
            send(new byte[] {'N'});
            expectsStartup = true;
        } else {
            List<String> fields = startup.strings(4);
            user = fields.get(fields.indexOf("user") + 1);
            database = fields.get(fields.indexOf("database") + 1);
            defaultName = fields.contains("application_name") ? fields.get(fields.indexOf("application_name") + 1) : "";
            after(world.scenario.loginNs + postgres.slowness(), this::logIn);
        }
    }

    private void logIn() {
        if (postgres.health != Postgres.Health.UP) {
            boolean rejecting = postgres.health == Postgres.Health.REJECTING_LOGINS;
            send(Replies.error("FATAL", rejecting ? "28000" : "57P03", rejecting ? "login refused" : "starting up"));
            close();
            return;
        }
        world.trace.note(this, "starts for", database + "/" + user + " " + defaultName);
        send(new Body().int32(0).frame('R'));
        send(Replies.parameter("server_version", "17.0"));
        send(Replies.parameter("server_encoding", "UTF8"));
        send(Replies.parameter("client_encoding", "UTF8"));
        send(Replies.parameter("standard_conforming_strings", "on"));
        send(Replies.parameter("application_name", reportedName));
        send(new Body().int32(pid).int32(0).frame('K'));
        ready();
        loginEnd = sentBytes();
        postgres.logins++;
        postgres.backends.add(this);
        postgres.caps.onLogin(this);
    }

    private void onQuery(String text) {
        session.statements.remove("");
        if (text.isEmpty()) {
            send(Replies.empty('I'));
        }
        text.replace(';', '\n').lines().map(String::strip).forEach(restOfQuery::add);
        inQuery = true;
    }

    private void continueQuery() {
        if (restOfQuery.isEmpty()) {
            inQuery = false;
            ready();
        } else {
            execute(restOfQuery.remove(), List.of());
        }
    }

    private void onParse(String name, String sql) {
        if (session.statements.put(name, sql) != null && !name.isEmpty()) {
            throw new Violation(Check.WRONG_REQUEST, "statement " + name + " exists already", this);
        }
        send(Replies.empty('1'));
    }

    private void onBind(MessageReader body) {
        body.string();
        portalSql = statement(body.string());
        body.skip(2 * body.int16());
        portalParameters = new ArrayList<>();
        for (int left = body.int16(); left > 0; left--) {
            byte[] value = body.value();
            portalParameters.add(value == null ? null : new String(value, ISO_8859_1));
        }
        send(Replies.empty('2'));
    }

    private void onDescribe(byte kind, String name) {
        if (kind == 'S') {
            send(new Body().int16(1).int32(25).frame('t'));
        }
        String sql = kind == 'S' ? statement(name) : portalSql;
        send(sql.startsWith("SELECT") ? Replies.ROW_DESCRIPTION : Replies.empty('n'));
    }

    private String statement(String name) {
        String sql = session.statements.get(name);
        if (sql == null) {
            throw new Violation(Check.WRONG_REQUEST, "statement \"" + name + "\" does not exist", this);
        }
        return sql;
    }

    private void execute(String text, List<String> parameters) {
        Op op = opOf(text, parameters);
        world.trace.note(this, "runs", op != null ? op : text.substring(0, Math.min(50, text.length())));
        if (!session.readOnly
                && (op == null || op.client != session.client)
                && (owesReady || current.outputRead < answerEnd)) {
            throw new Violation(
                    Check.LENT_TWICE,
                    this + " was given " + text + " while it still owed " + session.client,
                    this,
                    session.client);
        }
        if (op == null) {
            OwnSql.Result result = OwnSql.run(this, text, parameters);
            result.rows().forEach(row -> send(Replies.row(row)));
            send(Replies.tag(result.tag()));
            return;
        }
        session.begin(op, text.replace(op.mark(), ""));
        owesReady = true;
        if (session.status == 'E' && op.kind != Op.Kind.COMMIT && op.kind != Op.Kind.ROLLBACK) {
            fail("25P02", op.toString());
        } else if (op.kind == Op.Kind.COPY) {
            copying = op;
            copiedRows = 0;
            send(new Body().int8(0).int16(0).frame('G'));
        } else {
            running = op;
            busy = true;
            world.scheduler.after(op.durationNs, () -> {
                if (running == op && !isClosed()) {
                    complete(op);
                    resume();
                }
            });
        }
    }

    private void complete(Op op) {
        if (op.kind == Op.Kind.FAIL) {
            fail("22012", op.toString());
            return;
        }
        boolean simple = current.message.type() != 'E';
        if (simple && op.rows > 0) {
            send(Replies.ROW_DESCRIPTION);
        }
        for (int row = 0; row < op.rows; row++) {
            send(Replies.row(session.row(op, row)));
        }
        send(Replies.tag(session.complete(op)));
    }

    private void onCopy(Message message) {
        Op op = copying;
        boolean done = message.type() == 'c';
        if (op == null
                || (done
                        ? copiedRows != COPY_ROWS
                        : !new String(message.body(), ISO_8859_1).equals(op.payload(copiedRows++)))) {
            throw new Violation(Check.WRONG_REQUEST, "wrong COPY data came for " + op, this);
        }
        if (done) {
            copying = null;
            complete(op);
        }
    }

    private void fail(String sqlState, String text) {
        send(Replies.error("ERROR", sqlState, text));
        session.onError();
        skipping = current.message.type() == 'E';
        restOfQuery.clear();
    }

    private void ready() {
        skipping = false;
        if (session.status == 'I') {
            session.end(true);
            sendNotifications();
        }
        String name = session.settings.getOrDefault("application_name", defaultName);
        if (!name.equals(reportedName)) {
            reportedName = name;
            send(Replies.parameter("application_name", name));
        }
        send(new Body().int8(session.status).frame('Z'));
        idle = session.status == 'I';
        answerEnd = owesReady ? sentBytes() : answerEnd;
        owesReady = false;
    }

    private void sendNotifications() {
        notifications.forEach(this::send);
        notifications.clear();
    }

    private void after(long delayNs, Runnable then) {
        busy = true;
        world.scheduler.after(delayNs, () -> {
            then.run();
            resume();
        });
    }

    private void resume() {
        running = null;
        busy = false;
        pump();
    }

    private void exit() {
        if (postgres.backends.remove(this)) {
            world.trace.note(this, "exits", "");
        }
        running = null;
        close();
    }

    /** A client's statement has its number at its end, or as its parameter. Null is SQL of the pooler's own. */
    private Op opOf(String sql, List<String> parameters) {
        if (sql.endsWith("*/")) {
            return world.ops.get(Integer.parseInt(sql, sql.indexOf("/*") + 2, sql.length() - 2, 10));
        }
        if (sql.startsWith("SELECT w FROM t LIMIT ")) {
            return world.ops.get(Integer.parseInt(sql.substring(sql.lastIndexOf(' ') + 1)));
        }
        return sql.startsWith("SELECT f") ? world.ops.get(Integer.parseInt(parameters.getFirst())) : null;
    }
}
