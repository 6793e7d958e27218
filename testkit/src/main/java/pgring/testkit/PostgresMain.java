package pgring.testkit;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Queue;

/**
 * Starts a PostgreSQL for a script: {@code java -cp testkit/target/classes pgring.testkit.PostgresMain [--port N]
 * [--version N] [--tls] [--hba RULE] [name=value]...}. It prints shell assignments, then {@code READY=1}, and serves until
 * it is signalled or, with {@code --until-eof}, until its input ends.
 */
public final class PostgresMain {
    private static final String USAGE =
            "usage: [--port N] [--version N] [--tls] [--hba RULE] [--until-eof] [name=value]...";

    private PostgresMain() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try {
            serve(new ArrayDeque<>(List.of(arguments)));
        } catch (IllegalArgumentException | IllegalStateException failure) {
            System.err.println(failure.getMessage());
            System.exit(1);
        }
    }

    private static void serve(Queue<String> words) throws IOException, InterruptedException {
        Postgres.Builder builder = Postgres.builder();
        var variables = new LinkedHashMap<String, Object>();
        boolean untilEof = false;
        while (!words.isEmpty()) {
            String word = words.remove();
            switch (word) {
                case "--port" -> builder.port(number(word, words));
                case "--version" -> builder.version(number(word, words));
                case "--hba" -> builder.hba(value(word, words));
                case "--until-eof" -> untilEof = true;
                case "--tls" -> {
                    var authority = new Certificates();
                    Certificates.Identity identity = authority.localhost();
                    builder.tls(authority, identity);
                    variables.put("TLS_CA", authority.ca());
                    variables.put("TLS_CERT", identity.certificate());
                    variables.put("TLS_KEY", identity.key());
                }
                default -> {
                    int equals = word.indexOf('=');
                    if (equals < 1 || word.startsWith("-")) {
                        throw new IllegalArgumentException("unknown argument " + word + "\n" + USAGE);
                    }
                    builder.set(word.substring(0, equals), word.substring(equals + 1));
                }
            }
        }
        try (Postgres postgres = builder.start()) {
            variables.put("PGHOST", Io.LOOPBACK);
            variables.put("PGPORT", postgres.port());
            variables.put("PGUSER", Postgres.SUPERUSER);
            variables.put("SOCKET_DIR", postgres.socketDirectory());
            variables.put("READY", 1);
            variables.forEach((name, value) -> System.out.println(name + "=" + value));
            if (untilEof) {
                System.in.transferTo(OutputStream.nullOutputStream());
            } else {
                Thread.currentThread().join();
            }
        }
    }

    private static String value(String flag, Queue<String> words) {
        if (words.isEmpty()) {
            throw new IllegalArgumentException(flag + " needs a value\n" + USAGE);
        }
        return words.remove();
    }

    private static int number(String flag, Queue<String> words) {
        String value = value(flag, words);
        if (!value.matches("[0-9]{1,5}")) {
            throw new IllegalArgumentException(flag + " needs a number, not " + value);
        }
        return Integer.parseInt(value);
    }
}
