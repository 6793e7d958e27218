package pgring.e2e.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.util.List;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;

/** One run of a test on one engine: supplies its argument, checks the pooler afterwards and adds its log to a failure. */
public abstract class RigInvocation implements TestTemplateInvocationContext, ParameterResolver, InvocationInterceptor {
    private final String label;
    private final Rig rig;

    protected RigInvocation(String engine, String label, ExtensionContext template) {
        this.label = label;
        rig = new Rig(engine, template.getParent().orElseThrow());
    }

    protected final Rig rig() {
        return rig;
    }

    /** Runs the test's body. */
    protected void play(Invocation<Void> body, ReflectiveInvocationContext<Method> call) throws Throwable {
        body.proceed();
    }

    @Override
    public final String getDisplayName(int index) {
        return label;
    }

    @Override
    public final List<Extension> getAdditionalExtensions() {
        return List.of(this);
    }

    @Override
    public final boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getDeclaringExecutable().equals(context.getTestMethod().orElse(null));
    }

    @Override
    public final void interceptTestTemplateMethod(
            Invocation<Void> body, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        try {
            play(body, call);
            rig.checkProcesses();
        } catch (Throwable failure) {
            failure.addSuppressed(new PoolerLog(label + rig.logs()));
            rig.clearUp().forEach(failure::addSuppressed);
            throw failure;
        }
        assertThat(rig.clearUp()).as("failures while clearing up").isEmpty();
    }

    private static final class PoolerLog extends Exception {
        private static final long serialVersionUID = 1;

        PoolerLog(String text) {
            super(text, null, false, false);
        }
    }
}
