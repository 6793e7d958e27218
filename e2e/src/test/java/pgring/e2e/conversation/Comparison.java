package pgring.e2e.conversation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.platform.commons.support.ReflectionSupport;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.RigInvocation;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Pgring;
import pgring.testkit.wire.Transcript;

/** Runs a {@link Conversation}. */
final class Comparison implements TestTemplateInvocationContextProvider {
    private static final Profile PLAIN =
            Profile.SPREAD.with("max_prepared_statements", 8).common();
    private static final Profile GUARDED = PLAIN.withClientTls("allow")
            .with("server_tls_sslmode", "require")
            .with("session_isolation", "strict")
            .with("shard_placement", "adaptive")
            .common();
    private static final Map<Method, CompletableFuture<Transcript>> EXPECTED = new ConcurrentHashMap<>();

    @Override
    public boolean supportsTestTemplate(ExtensionContext context) {
        return true;
    }

    @Override
    public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext template) {
        String first = Pgring.ENGINES.getFirst();
        return Stream.concat(
                Pgring.ENGINES.stream().map(engine -> new Run(engine, false, template)),
                Stream.of(new Run(first, true, template)));
    }

    private static final class Run extends RigInvocation {
        private final boolean guarded;
        private final Stage stage = new Stage();

        Run(String engine, boolean guarded, ExtensionContext template) {
            super(engine, guarded ? engine + ", strict isolation and TLS" : engine, template);
            this.guarded = guarded;
        }

        @Override
        public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return stage;
        }

        @Override
        protected void play(Invocation<Void> body, ReflectiveInvocationContext<Method> call) throws Throwable {
            Transcript expected = direct(call);
            int servers =
                    2 + call.getExecutable().getAnnotation(Conversation.class).pins();
            Site site = rig().site(guarded ? GUARDED : PLAIN, "pool_size=" + servers);
            try (stage) {
                stage.open(guarded ? site.login().tls(Shared.AUTHORITY.context()) : site.login(), site.database());
                body.proceed();
            } catch (UncheckedIOException stopped) {
                stage.transcript().note("stopped: " + stopped.getMessage());
            }
            stage.transcript().differenceFrom(expected).ifPresent(Assertions::fail);
        }

        private static Transcript direct(ReflectiveInvocationContext<Method> call) {
            var mine = new CompletableFuture<Transcript>();
            var earlier = EXPECTED.putIfAbsent(call.getExecutable(), mine);
            if (earlier != null) {
                return earlier.join();
            }
            try (Database database = Database.lease();
                    Stage direct = new Stage()) {
                direct.open(database.login(), database);
                ReflectionSupport.invokeMethod(
                        call.getExecutable(), call.getTarget().orElseThrow(), direct);
                assertThat(direct.transcript().lines()).isNotEmpty();
                mine.complete(direct.transcript());
            } catch (RuntimeException | AssertionError broken) {
                mine.completeExceptionally(new AssertionError("the conversation fails on a direct connection", broken));
            }
            return mine.join();
        }
    }
}
