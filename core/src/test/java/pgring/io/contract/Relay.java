package pgring.io.contract;

import org.agrona.MutableDirectBuffer;
import pgring.io.Engine;

/** Forwards one socket's input to another, or back to itself, with backpressure, as a session does. */
class Relay extends Recorder {
    private final Engine engine;
    Relay other = this;
    long forwarded;

    Relay(Engine engine) {
        this.engine = engine;
    }

    @Override
    public void onReceived(MutableDirectBuffer buffer, int offset, int length) {
        forwarded += length;
        engine.send(other.slot, buffer, offset, length);
    }

    @Override
    public void onCongested() {
        super.onCongested();
        engine.pauseReceiving(other.slot);
    }

    @Override
    public void onDrained() {
        super.onDrained();
        engine.resumeReceiving(other.slot);
    }
}
