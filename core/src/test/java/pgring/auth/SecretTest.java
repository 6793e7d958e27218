package pgring.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.auth.Steps.PENCIL_MD5;
import static pgring.auth.Steps.PENCIL_SALT;
import static pgring.auth.Steps.PENCIL_VERIFIER;
import static pgring.auth.Steps.bytes;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class SecretTest {
    @Test
    void onlyWellFormedHashesAndVerifiersAreNotPasswords() {
        assertThat(Secret.parse(PENCIL_MD5).kind()).isEqualTo(Secret.Kind.MD5);
        assertThat(Secret.parse(PENCIL_VERIFIER).kind()).isEqualTo(Secret.Kind.SCRAM);
        assertThat(List.of(
                        "md5",
                        PENCIL_MD5 + "0",
                        "md5" + "g".repeat(32),
                        PENCIL_VERIFIER.replace("4096", "0"),
                        PENCIL_VERIFIER.replace("4096", "9999999999"),
                        PENCIL_VERIFIER.replace(PENCIL_SALT, "?"),
                        PENCIL_VERIFIER.substring(0, PENCIL_VERIFIER.length() - 4)))
                .allMatch(text -> Secret.parse(text).kind() == Secret.Kind.PLAINTEXT);
    }

    @Test
    void printsNoSecret() {
        assertThat(Secret.parse("pencil")).hasToString("Secret[PLAINTEXT]");
        assertThat(Secret.parse("pencil")).isEqualTo(Secret.parse("pencil")).isNotEqualTo(Secret.parse("pen"));
    }

    @Test
    void simultaneousLoginsShareOneDerivation() throws Exception {
        DerivedKeys cache = new DerivedKeys();
        Callable<ScramKeys> derive = () -> cache.derive(bytes("pencil"), bytes("salt"), 4096);
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<ScramKeys> keys : threads.invokeAll(Collections.nCopies(2_000, derive))) {
                assertThat(keys.get()).isNotNull().isSameAs(cache.peek(bytes("salt"), 4096));
            }
        }
    }

    @Test
    void theOldestDerivedKeysAreForgotten() {
        DerivedKeys cache = new DerivedKeys();
        for (int i = 0; i <= DerivedKeys.CAPACITY; i++) {
            cache.derive(bytes("pencil"), bytes("salt" + i), 1);
        }
        assertThat(cache.peek(bytes("salt0"), 1)).isNull();
        assertThat(cache.peek(bytes("salt1"), 1)).isNotNull();
    }
}
