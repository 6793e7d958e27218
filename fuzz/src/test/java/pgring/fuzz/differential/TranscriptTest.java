package pgring.fuzz.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import net.jqwik.api.Example;

/**
 * Plays recorded conversations without sockets, and expects every byte that was sent then. After a change that is meant
 * to alter those bytes, {@code -Dregenerate} records them again from a real PostgreSQL.
 */
class TranscriptTest {
    private static final Path KEPT = Path.of(
            System.getProperty("pgring.transcripts", "src/test/resources/pgring/fuzz/differential/transcripts.txt"));

    @Example
    void sameInputGivesTheSameBytes() throws IOException {
        if (System.getProperty("regenerate") != null) {
            Files.writeString(KEPT, TranscriptRecorder.recordAll(Integer.getInteger("pgring.transcripts.random", 2)));
        }
        List<List<String>> transcripts = Arrays.stream(Files.readString(KEPT).split("\n\n", -1))
                .map(text -> text.lines().toList())
                .toList();
        assertThat(transcripts).hasSizeGreaterThan(1);
        transcripts.forEach(TranscriptTest::replay);
    }

    private static void replay(List<String> kept) {
        Switchboard board = new Switchboard((_, _) -> {});
        kept.stream().filter(Switchboard::isInput).forEach(board::play);
        List<String> played = board.lines();
        int same = 0;
        while (same < Math.min(kept.size(), played.size()) && kept.get(same).equals(played.get(same))) {
            same++;
        }
        assertThat(around(played, same)).as(kept.getFirst()).isEqualTo(around(kept, same));
    }

    private static String around(List<String> lines, int index) {
        return String.join("\n", lines.subList(Math.max(0, index - 6), Math.min(lines.size(), index + 2)));
    }
}
