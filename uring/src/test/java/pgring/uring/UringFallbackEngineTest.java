package pgring.uring;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import pgring.io.EngineProvider;
import pgring.io.contract.EngineContract;

/** The contract on the paths that older kernels take, with a ring so small that both of its queues overflow. */
class UringFallbackEngineTest extends EngineContract {
    private static final Features OLD_KERNEL = new Features(false, true, false, false, false);

    @Override
    protected EngineProvider provider() {
        EngineProvider real = new UringProvider();
        return (EngineProvider) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {EngineProvider.class}, (proxy, method, arguments) -> {
                    try {
                        return method.getName().equals("open")
                                ? UringDriver.open(OLD_KERNEL, 4)
                                : method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }
}
