package pgring.memory;

/** What one object is counted with, so that exactly that is given back. It belongs to whoever owns the object. */
public final class Charge {
    private final MemoryKind kind;
    private long bytes;

    public Charge(MemoryKind kind) {
        this.kind = kind;
    }

    public long bytes() {
        return bytes;
    }

    public void update(Meter meter, long heldBytes) {
        if (bytes != heldBytes) {
            meter.add(kind, heldBytes - bytes);
            bytes = heldBytes;
        }
    }

    public void release(Meter meter) {
        update(meter, 0);
    }
}
