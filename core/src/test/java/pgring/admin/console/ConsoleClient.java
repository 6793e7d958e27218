package pgring.admin.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import pgring.admin.FakePooler;
import pgring.admin.ops.Observer;
import pgring.admin.ops.Operations;
import pgring.control.Console;
import pgring.control.Conversation;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;

/** Talks to the console as a session would, and takes the answers apart. */
final class ConsoleClient {
    /** The messages of one or more replies. */
    static final class Answer {
        final StringBuilder types = new StringBuilder();
        final List<String> columns = new ArrayList<>();
        final List<Integer> oids = new ArrayList<>();
        final List<List<byte[]>> rows = new ArrayList<>();
        String tag;
        PgError error;
        boolean closed;
        int largestPiece;

        /** Each row's values joined by bars. */
        List<String> lines() {
            return rows.stream()
                    .map(row -> row.stream()
                            .map(value -> value == null ? "NULL" : new String(value, UTF_8))
                            .collect(Collectors.joining("|")))
                    .toList();
        }

        private void read(char type, MessageReader body) {
            types.append(type);
            switch (type) {
                case 'T' -> IntStream.range(0, body.int16()).forEach(_ -> readColumn(body));
                case 'D' ->
                    rows.add(IntStream.range(0, body.int16())
                            .mapToObj(_ -> body.value())
                            .toList());
                case 'C' -> tag = body.string();
                case 'E' -> error = PgError.read(body);
                default -> {}
            }
        }

        private void readColumn(MessageReader body) {
            columns.add(body.string());
            body.skip(6);
            oids.add(body.int32());
            body.skip(8);
        }
    }

    final Conversation conversation;

    ConsoleClient(FakePooler pooler, String user) {
        conversation = console(pooler).open(user, false);
    }

    static Console console(FakePooler pooler) {
        Observer observer = new Observer(pooler);
        observer.attach(pooler);
        return new AdminConsole(observer, new Operations(observer));
    }

    Answer query(String sql) {
        return send(new MessageWriter().begin('Q').string(sql).end());
    }

    Answer send(MessageWriter messages) {
        Answer answer = new Answer();
        for (MessageReader in = new MessageReader(messages.toBytes()); in.remaining() > 0; ) {
            Conversation.Reply reply = conversation.onMessage(in.int8(), in.bytes(in.int32() - 4));
            for (; reply.next() == Conversation.Next.MORE; reply = conversation.more()) {
                take(reply, answer);
            }
            take(reply, answer);
        }
        return answer;
    }

    private static void take(Conversation.Reply reply, Answer answer) {
        answer.closed |= reply.next() == Conversation.Next.CLOSE;
        answer.largestPiece = Math.max(answer.largestPiece, reply.frames().length);
        for (MessageReader out = new MessageReader(reply.frames()); out.remaining() > 0; ) {
            answer.read((char) out.int8(), new MessageReader(out.bytes(out.int32() - 4)));
        }
    }
}
