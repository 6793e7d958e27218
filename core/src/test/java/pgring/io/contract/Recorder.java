package pgring.io.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.agrona.MutableDirectBuffer;
import pgring.io.Socket;
import pgring.io.SocketHandler;

/** A handler that writes down what it hears. */
class Recorder implements SocketHandler {
    final ByteArrayOutputStream received = new ByteArrayOutputStream();
    final List<String> events = new ArrayList<>();
    int slot;
    String failure;
    Socket detached;

    boolean heard(String event) {
        return events.contains(event);
    }

    String text() {
        return received.toString(UTF_8);
    }

    @Override
    public void onConnected() {
        events.add("connected");
    }

    @Override
    public void onReceived(MutableDirectBuffer buffer, int offset, int length) {
        byte[] bytes = new byte[length];
        buffer.getBytes(offset, bytes);
        received.writeBytes(bytes);
    }

    @Override
    public void onCongested() {
        events.add("congested");
    }

    @Override
    public void onDrained() {
        events.add("drained");
    }

    @Override
    public void onClosed(String cause) {
        failure = cause;
        events.add("closed");
    }

    @Override
    public void onDetached(Socket socket) {
        detached = socket;
        events.add("detached");
    }
}
