package pgring.boot.upgrade;

import java.io.EOFException;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import pgring.boot.os.UnixStream;
import pgring.handover.Fields;
import pgring.handover.Parcel;
import pgring.io.Descriptors;
import pgring.io.Socket;
import pgring.log.Log;
import pgring.upgrade.Line;
import pgring.wire.ProtocolViolation;

/** A {@link Line} over a Unix socket. Each message is a record around the parcel's, with the addresses of its sockets. */
final class SocketLine implements Line {
    static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final SocketAddress UNNAMED = UnixDomainSocketAddress.of("");

    private final UnixStream stream;
    private final Descriptors descriptors;
    private final Executor thread;
    private final Runnable onFault;
    private boolean ended;

    /** {@code onFault} runs on the thread if the line breaks while the other process may be alive, just before it ends. */
    SocketLine(UnixStream stream, Descriptors descriptors, Executor thread, Runnable onFault) throws IOException {
        this.stream = stream;
        this.descriptors = descriptors;
        this.thread = thread;
        this.onFault = onFault;
        stream.limitWaits(PATIENCE, Duration.ZERO);
    }

    /** Takes over the stream, and closes it in the end. */
    void deliverTo(Receiver receiver) {
        Thread.ofPlatform().name("pgring-upgrade-in").daemon().start(() -> {
            boolean whole = receiveAll(receiver);
            thread.execute(() -> {
                end();
                stream.close();
                receiver.onLineEnded(whole);
            });
        });
    }

    @Override
    public boolean send(Parcel parcel) {
        if (ended) {
            return false;
        }
        try {
            Fields envelope = new Fields().put("record", parcel.record());
            List<Integer> numbers = new ArrayList<>();
            for (Socket socket : parcel.sockets()) {
                envelope.put(
                        "socket",
                        new Fields().put("remote", socket.remoteAddress()).put("local", socket.localAddress()));
                numbers.add(descriptors.of(socket));
            }
            stream.send(envelope.toBytes(), numbers);
            return true;
        } catch (EOFException e) {
            end();
        } catch (IOException e) {
            fail(e);
        }
        return false;
    }

    @Override
    public void end() {
        if (!ended) {
            ended = true;
            stream.shutDown();
        }
    }

    @Override
    public List<Socket> open() throws IOException {
        int[] ends = UnixStream.pair();
        return List.of(descriptors.socket(ends[0], UNNAMED, UNNAMED), descriptors.socket(ends[1], UNNAMED, UNNAMED));
    }

    /** Returns whether it got to the end of the stream. */
    private boolean receiveAll(Receiver receiver) {
        try {
            while (true) {
                Parcel parcel = unpack(stream.receive());
                thread.execute(() -> receiver.onParcel(parcel));
            }
        } catch (EOFException e) {
            Log.debug("upgrade: " + e.getMessage());
            return true;
        } catch (IOException | ProtocolViolation e) {
            thread.execute(() -> fail(e));
            return false;
        }
    }

    private Parcel unpack(UnixStream.Message message) throws IOException {
        Fields envelope = Fields.parse(message.bytes());
        List<Fields> addresses = envelope.allNested("socket");
        if (addresses.size() != message.descriptors().size()) {
            message.descriptors().forEach(UnixStream::closeDescriptor);
            throw new IOException("a record came without its sockets");
        }
        List<Socket> sockets = new ArrayList<>();
        for (int i = 0; i < addresses.size(); i++) {
            Fields each = addresses.get(i);
            sockets.add(
                    descriptors.socket(message.descriptors().get(i), each.address("remote"), each.address("local")));
        }
        return new Parcel(envelope.nested("record"), sockets);
    }

    private void fail(Exception cause) {
        if (!ended) {
            Log.warn("upgrade: " + cause.getMessage());
            onFault.run();
            end();
        }
    }
}
