package pgring.boot.upgrade;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/**
 * The names of the abstract sockets on which the processes that run on one ini file wait for a successor. They follow from
 * the file's place alone, so that an upgrade can change any key. Anybody can bind such a name, so each ends in a random part,
 * and both sides check the other's account.
 */
final class Rendezvous {
    private static final int MAX_NAMES = 64;

    private final String prefix;

    /** The file itself may be a link that an update points elsewhere, so only its directory is resolved. */
    Rendezvous(Path file) throws IOException {
        Path absolute = file.toAbsolutePath();
        Path place = requireNonNull(absolute.getParent()).toRealPath().resolve(absolute.getFileName());
        prefix = "pgring-" + UUID.nameUUIDFromBytes(place.toString().getBytes(UTF_8)) + "-";
    }

    String newName() {
        return prefix + Long.toHexString(ThreadLocalRandom.current().nextLong());
    }

    List<String> namesInUse() throws IOException {
        try (Stream<String> lines = Files.lines(Path.of("/proc/self/net/unix"), ISO_8859_1)) {
            return lines.filter(line -> line.contains(" @" + prefix))
                    .map(line -> line.substring(line.indexOf(prefix)))
                    .filter(name -> name.substring(prefix.length()).matches("[0-9a-f]{1,16}"))
                    .distinct()
                    .limit(MAX_NAMES)
                    .toList();
        }
    }
}
