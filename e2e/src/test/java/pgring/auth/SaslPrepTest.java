package pgring.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static pgring.testkit.wire.Frontend.extended;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import pgring.e2e.rig.Shared;
import pgring.testkit.wire.WireClient;

/** A password must fit the verifier that a real server makes of it. */
class SaslPrepTest {
    private static final List<String> HARD_CASES = List.of(
            "pa\u200bss", // in the tables both of spaces and of what is dropped
            "pw\u32ff", // newer than Unicode 3.2, but normalises to older characters
            "pw\u0340", // prohibited, but normalises to a character that is not
            "\u05d0\u2122\u05d0", // gains left-to-right letters by normalising
            "\u2135a", // gains a right-to-left one
            "\ufb1d", // ends in a mark once normalised
            "\u05d0\u00a01",
            "\u00ad",
            "a\u00adb\u2168",
            "e\u0301\u1100\u1161\u11a8",
            "\u00aa\t",
            "\u00aa\ud83d\ude00",
            "\ud87e\udc68");

    /** Cheap verifiers where the server can make them, which is from version 16. */
    private static final String VERIFIER_OF = """
            set password_encryption = 'scram-sha-256';
            select set_config(name, '1', false) from pg_settings where name = 'scram_iterations';
            create function pg_temp.verifier_of(who text, password text) returns text language plpgsql as $$
            begin
              execute format('alter role %I password %L', who, password);
              return (select rolpassword from pg_authid where rolname = who);
            end $$""";

    @Test
    void passwordsAreNormalisedAsByPostgres() {
        List<String> passwords = new ArrayList<>(HARD_CASES);
        var random = new SplittableRandom(1);
        for (int i = 0; i < Integer.getInteger("saslprep.samples", 50); i++) {
            String c = Character.toString(i % 4 == 0 ? random.nextInt(0xe000, 0x30000) : random.nextInt(0x80, 0x3400));
            // The other characters change under normalisation, which shows whether it took place.
            passwords.add("\u00aa" + c);
            passwords.add("\ufb21" + c + "\ufb21");
        }
        String role = Shared.role();
        try (WireClient server = Shared.POSTGRES.login().connect()) {
            server.query(VERIFIER_OF).orThrow();
            List<String> mismatches = passwords.stream()
                    .filter(password ->
                            !Secret.parse(verifier(server, role, password)).matches(role, password.getBytes(UTF_8)))
                    .map(password -> HexFormat.of().formatHex(password.getBytes(UTF_8)))
                    .toList();
            assertThat(mismatches).isEmpty();
        }
    }

    private static String verifier(WireClient server, String role, String password) {
        return server.batch(extended("select pg_temp.verifier_of($1, $2)", role, password))
                .orThrow()
                .value();
    }
}
