package pgring.relay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.pipeline.Insertions;
import pgring.pipeline.Reply;
import pgring.pipeline.Requests;
import pgring.sql.Verdict;
import pgring.statements.Workspace;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageWriter;

/** Puts statements of pgring's between those of a client's Query. */
final class QueryRewrite {
    private record Addition(int after, List<String> statements, Runnable then) {}

    private final ServerSession server;
    private final Requests requests;
    private final List<Addition> additions = new ArrayList<>(0);

    QueryRewrite(ServerSession server, Requests requests) {
        this.server = server;
        this.requests = requests;
    }

    /** They follow that many statements of the next Query, and {@code then} is called once they have run. */
    void add(int after, List<String> statements, Runnable then) {
        additions.add(new Addition(after, statements, then));
    }

    /** Where each statement of a whole Query ends. */
    List<Integer> statementEnds(Frame query, Workspace workspace) {
        return workspace.statementEnds(server.dialect(), query.buffer(), query.bodyOffset(), textBytes(query));
    }

    /** Sends the Query with what has been added. */
    Reply send(Frame query, Workspace workspace) {
        if (additions.isEmpty()
                || workspace.endsOpen(server.dialect(), query.buffer(), query.bodyOffset(), textBytes(query))) {
            additions.clear();
            return requests.forward(query, Reply.Kind.QUERY);
        }
        List<Integer> ends = statementEnds(query, workspace);
        byte[] text = query.copyBody();
        MessageWriter rewritten = new MessageWriter();
        List<Insertions.Run> runs = new ArrayList<>();
        int copied = 0;
        int chars = 0;
        additions.sort(Comparator.comparingInt(Addition::after));
        for (Addition addition : additions) {
            int end = addition.after == 0 ? 0 : ends.get(addition.after - 1);
            String joined = String.join(";", addition.statements);
            // The new line ends any comment.
            String inserted = addition.after == 0 ? joined + ";" : "\n;" + joined;
            chars += charsIn(text, copied, end);
            rewritten.bytes(text, copied, end - copied).bytes(inserted.getBytes(ISO_8859_1));
            runs.add(new Insertions.Run(
                    addition.after, addition.statements.size(), chars, inserted.length(), addition.then));
            copied = end;
        }
        additions.clear();
        return requests.queryWith(
                rewritten.bytes(text, copied, textBytes(query) - copied).toBytes(), new Insertions(runs, ends.size()));
    }

    private static int textBytes(Frame query) {
        return query.length() - Frames.HEADER_BYTES - 1;
    }

    /** An error's position counts characters. */
    private int charsIn(byte[] text, int from, int to) {
        return "UTF8".equals(server.reported().get("client_encoding"))
                ? (int) IntStream.range(from, to)
                        .filter(i -> (text[i] & 0xc0) != 0x80)
                        .count()
                : to - from;
    }

    /** The text of each statement of a whole Query. */
    List<DirectBuffer> statementsOf(Frame query, Workspace workspace) {
        List<DirectBuffer> texts = new ArrayList<>();
        int start = 0;
        for (int end : statementEnds(query, workspace)) {
            texts.add(new UnsafeBuffer(query.buffer(), query.bodyOffset() + start, end - start));
            start = end;
        }
        return texts;
    }

    /** The verdict on each by itself. */
    List<Verdict> verdictsOf(Frame query, Workspace workspace) {
        return statementsOf(query, workspace).stream()
                .map(text -> workspace.scan(server.dialect(), text, 0, text.capacity()))
                .toList();
    }
}
