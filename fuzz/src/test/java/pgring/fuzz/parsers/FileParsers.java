package pgring.fuzz.parsers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import pgring.config.Config;
import pgring.config.ConfigException;
import pgring.config.ConfigSource;
import pgring.config.Keys;
import pgring.testkit.Io;
import pgring.testkit.Scratch;

/** The files that an operator writes. */
final class FileParsers {
    private static final Path DIRECTORY = Scratch.directory("parsers");

    /** An input that names a further file is left out, so that the fuzzer reads only its own. */
    private static final Pattern NAMES_A_FILE = Pattern.compile("(?i)%include|file|@[^\\n]*/");

    private FileParsers() {}

    static Parser ini() {
        return text("ini", text -> use(Config.parse(text, "")), """
                [databases]
                app = host=a,b port=5432,5433 dbname='it''s' user=u pool_size=5 replicas=r:1,[::1]:2 connect_query='set a=1'
                "odd name" = host=/tmp pool_mode=session
                * = host=127.0.0.1
                [users]
                u = pool_mode=statement max_user_connections=3
                [peers]
                1 = host=/tmp port=6432
                [pgbouncer]
                ; comment
                listen_addr = *, ::1
                query_timeout = 1.5
                unix_socket_mode = 0777
                max_packet_size = 0x1000
                admin_users = a, "b c"
                admin_listen = [::1]:9000
                """, everyKey());
    }

    static Parser userlist() {
        return text(
                "userlist",
                text -> use(Config.parse("[pgbouncer]", text)),
                "\"u\" \"pass\"\"word\" ignored\n\"w\" \"a\" also \"b\"\n; comment\n\"v\"\t\"md500000000000000000000000000000000\"\r\n");
    }

    static Parser hba() {
        return text("hba", text -> useFile("auth_hba_file", text), """
                local all "all" peer # comment
                hostssl app,sameuser u,v 10.0.0.0/8 scram-sha-256
                hostnossl replication all 192.168.0.0 255.255.0.0 reject
                host all all ::1/128 trust
                host all all all cert
                """);
    }

    static Parser ident() {
        return text(
                "ident",
                text -> useFile("auth_ident_file", text),
                "map \"system user\" u # comment\nmap root all\nmap /^(r.*)t$ \\1\n");
    }

    static Parser url() {
        return text(
                "url",
                text -> {
                    if (text.contains("://")) {
                        use(ConfigSource.of(text, List.of(), Map.of()).load());
                    }
                },
                "postgres://u:p%40ss@[::1]:5432,host/app?sslmode=require&target_session_attrs=read-write");
    }

    /** Writes an input where a parser of files will find it. */
    static Path file(String name, byte[] content) {
        return Io.get(() -> Files.write(DIRECTORY.resolve(name), content));
    }

    private static String everyKey() {
        Config defaults = Config.parse("[pgbouncer]", "");
        StringBuilder ini = new StringBuilder("[pgbouncer]\n");
        Keys.all().stream()
                .map(key -> key.name() + " = " + defaults.text(key) + "\n")
                .filter(line -> !NAMES_A_FILE.matcher(line).find())
                .forEach(ini::append);
        return ini.toString();
    }

    private static Parser text(String name, Consumer<String> reader, String... examples) {
        List.of(examples).forEach(reader);
        return Parser.ofText(
                name,
                input -> {
                    String text = new String(input, UTF_8);
                    try {
                        if (!NAMES_A_FILE.matcher(text).find()) {
                            reader.accept(text);
                        }
                    } catch (ConfigException clean) {
                        if (clean.getMessage().isBlank()) {
                            throw clean;
                        }
                    }
                },
                examples);
    }

    private static void useFile(String key, String text) {
        use(Config.parse("[pgbouncer]\n" + key + " = " + file(key, text.getBytes(UTF_8)), ""));
    }

    /** What was accepted must also be usable. */
    private static void use(Config config) {
        config.databases().forEach(database -> config.poolSettings(database, "u"));
        config.database("other");
        config.secret("u");
        config.hba().match("app", "u", InetAddress.getLoopbackAddress(), true, false);
        config.hba().match("app", "u", null, false, true);
        config.ident().permits("map", "root", "u");
    }
}
