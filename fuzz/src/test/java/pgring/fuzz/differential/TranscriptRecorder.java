package pgring.fuzz.differential;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import pgring.fuzz.differential.Recording.Connect;
import pgring.fuzz.differential.Recording.Exchange;
import pgring.fuzz.differential.Recording.Leave;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.WireClient;
import pgring.wire.Frames;

/** Plays conversations through a {@link Switchboard} whose servers are real, and keeps what was said. */
final class TranscriptRecorder {
    /** A server that says nothing for this long is taken to wait for its client. Any guess gives a valid transcript. */
    private static final long SILENCE_NS = 3_000_000;

    private static final long SILENCE_WHILE_OWING_NS = 80_000_000;

    private final List<WireClient> servers = new ArrayList<>();
    private final Switchboard board =
            new Switchboard((server, bytes) -> servers.get(server).send(bytes));

    private TranscriptRecorder() {}

    /** The kept regressions, and this many random conversations. */
    static String recordAll(int random) throws IOException {
        List<String> transcripts = new ArrayList<>();
        try (Stage stage = new Stage();
                InputStream regressions = TranscriptRecorder.class.getResourceAsStream("regressions.txt")) {
            for (String text : new String(regressions.readAllBytes(), UTF_8).split("\n\n", -1)) {
                String title = text.lines().findFirst().orElseThrow();
                transcripts.add(record(stage, title, Conversation.parse(text), "tracked"));
            }
            List<String> modes = List.of("tracked", "tracked", "tracked", "strict", "session", "uncached");
            for (int seed = 0; seed < random; seed++) {
                Conversation conversation = Conversations.any()
                        .generator(1000)
                        .next(new Random(seed * 7919L))
                        .value();
                transcripts.add(record(stage, "# Random " + seed, conversation, modes.get(seed % modes.size())));
            }
        }
        return String.join("\n\n", transcripts) + "\n";
    }

    private static String record(Stage stage, String title, Conversation conversation, String mode) {
        List<Recording.Step> steps = Recording.of(conversation, stage);
        stage.reset();
        TranscriptRecorder recorder = new TranscriptRecorder();
        for (int i = 0; i < Switchboard.SERVERS; i++) {
            recorder.servers.add(stage.direct().connect());
        }
        String reported = recorder.servers.getFirst().parameters().entrySet().stream()
                .map(entry -> entry.getKey() + "=" + entry.getValue().replace(' ', '+'))
                .collect(Collectors.joining(" "));
        recorder.board.play(title);
        recorder.board.play("* " + mode + " " + reported);
        steps.forEach(recorder::play);
        recorder.servers.forEach(WireClient::drop);
        return String.join("\n", recorder.board.lines());
    }

    private void play(Recording.Step step) {
        switch (step) {
            case Connect connect ->
                board.play((connect.client() + " connects " + String.join(" ", connect.parameters())).strip());
            case Leave leave -> board.play(leave.client() + " leaves");
            case Exchange(Conversation.Turn turn, var _, var _, var _) ->
                board.play(turn.client() + "/" + turn.pieceSize() + "> " + TranscriptText.exact(Recording.bytes(turn)));
            case Recording.Notified _, Recording.Raced _ -> {}
        }
        long heardNs = System.nanoTime();
        while (System.nanoTime() - heardNs < (board.isOwedAnything() ? SILENCE_WHILE_OWING_NS : SILENCE_NS)) {
            heardNs = passAnswersOn() ? System.nanoTime() : heardNs;
            LockSupport.parkNanos(200_000);
        }
    }

    private boolean passAnswersOn() {
        boolean any = false;
        for (int server = 0; server < servers.size(); server++) {
            ByteArrayOutputStream frames = new ByteArrayOutputStream();
            while (board.isOpen(server) && servers.get(server).hasInput()) {
                Message message = servers.get(server).read();
                frames.writeBytes(Frames.of(message.type(), message.body()));
            }
            if (frames.size() > 0) {
                any = true;
                board.play(server + "/0> " + TranscriptText.exact(frames.toByteArray()));
            }
            if (!board.isOpen(server)) {
                servers.get(server).drop();
            }
        }
        return any;
    }
}
