package pgring.fuzz.differential;

import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.sync;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgring.testkit.Io;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.WireClient;

/** Clients whose reads wait together in a full pool, and so leave it in batches. Each has a twin with a direct connection. */
final class Crowd implements AutoCloseable {
    static final int SIZE = 8;
    static final String STALLS = "select a, $1::int from shut";
    static final String KILLS = "select $1::int from fatal";

    /** The alias hides from pgring what the view does. */
    private static final String SCHEMA = """
            create table shut as select 1 as a;
            create function die(int, bigint) returns bool language internal stable as 'pg_terminate_backend';
            create view fatal as select from pg_sleep(die(pg_backend_pid(), 0)::int)""";

    /** How a read is sent. */
    enum Protocol {
        SIMPLE,
        UNNAMED,
        UNDESCRIBED,
        NAMED
    }

    /** The text has one parameter, whose value no other read has. */
    record Read(String sql, Protocol protocol) {}

    /** A read for each client. If there is a client with that number, it cancels. */
    record Round(List<Read> reads, int cancelling) {}

    private final Stage stage;
    private final Setup setup;
    private final Login pooled;
    private final Login direct;
    private final WireClient locker;
    private final List<WireClient> holders;
    private final List<Member> members;
    private int lastValue;

    Crowd(Stage stage, Setup setup) {
        this.stage = stage;
        this.setup = setup;
        stage.reset();
        direct = stage.direct().parameter("lock_timeout", "0");
        locker = direct.connect();
        locker.value(SCHEMA);
        pooled = stage.newPool(setup).parameter("lock_timeout", "0");
        holders = Stream.generate(pooled::connect).limit(Setup.POOL_SIZE).toList();
        members = Stream.generate(Member::new).limit(SIZE).toList();
    }

    /** Throws at the first answer that differs, or that does not come while another client stalls or does not read. */
    void play(Round round) {
        IntStream.range(0, SIZE)
                .forEach(i -> members.get(i).rehearse(round.reads().get(i)));
        locker.value("begin; lock shut");
        holders.forEach(holder -> holder.value("begin; select 1"));
        members.forEach(member -> member.client.send(member.request));
        Io.await(Stage.PATIENCE, () -> stage.count(setup, "POOLS", "cl_waiting") == SIZE, () -> "the reads to queue");
        holders.getFirst().value("commit");
        if (round.cancelling() < SIZE) {
            members.get(round.cancelling()).cancel();
        }
        holders.stream().skip(1).forEach(holder -> holder.value("commit"));
        members.reversed().stream().filter(member -> !member.stalls).forEach(Member::compare);
        locker.value("commit");
        members.stream().filter(member -> member.stalls).forEach(Member::compare);
    }

    @Override
    public void close() {
        locker.drop();
        holders.forEach(WireClient::drop);
        members.forEach(Member::drop);
    }

    /** Up to the end of the answer or of the connection. */
    private static List<String> answerOf(WireClient client) {
        List<String> replies = new ArrayList<>();
        do {
            Message message = client.read();
            replies.add(Client.show(message));
        } while (!replies.getLast().startsWith("Z") && !isFatal(replies));
        return replies;
    }

    private static boolean isFatal(List<String> replies) {
        return replies.getLast().startsWith("E FATAL");
    }

    private final class Member {
        private WireClient client = pooled.connect();
        private WireClient twin = direct.connect();
        private final List<String> prepared = new ArrayList<>();
        private byte[] request = new byte[0];
        private List<String> expected = List.of();
        private boolean stalls;
        private boolean cancelled;

        void rehearse(Read read) {
            int value = ++lastValue;
            request = switch (read.protocol()) {
                case SIMPLE -> Frontend.query(read.sql().replace("$1", Integer.toString(value)));
                case UNNAMED -> concat(Frontend.extended(read.sql(), value), sync());
                case UNDESCRIBED ->
                    concat(Frontend.parse("", read.sql()), Frontend.bind("", value), Frontend.execute(), sync());
                case NAMED -> concat(Frontend.run(nameOf(read.sql()), value), sync());
            };
            expected = answerOf(twin.send(request));
            stalls = read.sql().equals(STALLS);
            cancelled = false;
        }

        void cancel() {
            cancelled = true;
            client.cancel();
        }

        void compare() {
            List<String> actual = answerOf(client);
            if (setup.cachesUnnamed() && actual.getFirst().equals("1")) {
                // With cache_unnamed_statements, the notices of a Parse are not repeated.
                expected = expected.stream()
                        .dropWhile(reply -> reply.startsWith("N "))
                        .toList();
            }
            if (cancelled && actual.stream().anyMatch(reply -> reply.startsWith("E ERROR 57014"))) {
                List<String> before = actual.subList(0, actual.size() - 2);
                Replay.expect("replies before a cancel", expected.subList(0, before.size()), before);
            } else {
                Replay.expect("replies", expected, actual);
            }
            if (isFatal(expected)) {
                drop();
                client = pooled.connect();
                twin = direct.connect();
                prepared.clear();
            }
        }

        void drop() {
            client.drop();
            twin.drop();
        }

        private String nameOf(String sql) {
            if (!prepared.contains(sql)) {
                byte[] parse = Frontend.parse("s" + prepared.size(), sql);
                prepared.add(sql);
                twin.batch(parse);
                client.batch(parse);
            }
            return "s" + prepared.indexOf(sql);
        }
    }
}
