package pgring.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.config.Config;
import pgring.io.Engine;
import pgring.io.EngineMemory;
import pgring.io.EngineProvider;
import pgring.tls.TlsContexts;

class PoolerTest {
    private final CompletableFuture<Throwable> crash = new CompletableFuture<>();
    private volatile String doomedThread = "";

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void stoppingDoesNotWaitForAShardThatDied(int shard) throws Exception {
        Config config = Config.parse("[pgbouncer]\n", "");
        EngineProvider engines = fake(EngineProvider.class, (_, _, _) -> idleEngine());
        try (Pooler pooler = Pooler.start(config, TlsContexts.load(config, null), engines, 2, null, null)) {
            doomedThread = "pgring-shard-" + shard;
            assertThat(crash.get()).hasMessage("the ring broke");
            assertThatCode(pooler::stopAccepting).doesNotThrowAnyException();
        }
    }

    private Engine idleEngine() {
        Thread.currentThread().setUncaughtExceptionHandler((_, failure) -> crash.complete(failure));
        return fake(Engine.class, (_, method, _) -> {
            if (method.getReturnType() == EngineMemory.class) {
                return fake(EngineMemory.class, (_, _, _) -> 0L);
            }
            if (method.getName().equals("await")) {
                if (Thread.currentThread().getName().equals(doomedThread)) {
                    throw new IllegalStateException("the ring broke");
                }
                LockSupport.parkNanos(1_000_000);
            }
            return 0;
        });
    }

    private static <T> T fake(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
