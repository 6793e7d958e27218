package pgring.uring;

import pgring.io.EngineProvider;
import pgring.io.contract.EngineContract;

class UringEngineTest extends EngineContract {
    @Override
    protected EngineProvider provider() {
        return load("io_uring");
    }
}
