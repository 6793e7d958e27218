package pgring.runtime;

import java.util.*;
import pgring.control.*;

public final class PoolerControl implements Control {
    public PoolerControl(Pooler p) {}

    @Override
    public Snapshot snapshot() {
        return new Snapshot(
                0, List.of(), List.of(), List.of(), List.of(), List.of(), 0, Map.of(), Map.of(), Set.of(), Set.of());
    }

    @Override
    public List<ConnectionInfo> connections() {
        return List.of();
    }

    @Override
    public List<ConnectionInfo> holders(long a, int b) {
        return List.of();
    }

    @Override
    public List<StatementInfo> statements() {
        return List.of();
    }

    @Override
    public Set<Scope> pauses() {
        return Set.of();
    }

    @Override
    public boolean pause(Scope s) {
        return true;
    }

    @Override
    public boolean resume(Scope s) {
        return true;
    }

    @Override
    public void setDisabled(String d, boolean b) {}

    @Override
    public void reconnect(Scope s) {}

    @Override
    public void kill(Scope s) {}

    @Override
    public boolean killClient(long i) {
        return false;
    }
}
