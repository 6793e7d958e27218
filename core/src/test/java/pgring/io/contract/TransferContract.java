package pgring.io.contract;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.io.EngineMemory;
import pgring.io.EngineProvider;
import pgring.io.Listener;

/** Moving bytes: order, backpressure and memory. */
abstract class TransferContract extends Rig {
    private static final int MB = 1 << 20;

    TransferContract(EngineProvider provider) {
        super(provider);
    }

    @Test
    void keepsTheOrderOfForwardedRewrittenAndCopiedPieces() throws IOException {
        UnsafeBuffer scratch = new UnsafeBuffer(ByteBuffer.allocateDirect(1));
        SocketChannel peer = attach(Transport.TCP, new Recorder() {
            @Override
            public void onReceived(MutableDirectBuffer buffer, int offset, int length) {
                assertThat(buffer).isInstanceOf(UnsafeBuffer.class);
                buffer.putByte(offset, (byte) 'A');
                engine.send(slot, buffer, offset, 1);
                engine.send(slot, buffer, offset + 1, 1);
                engine.send(slot, buffer, offset + 4, 2);
                for (byte digit = '1'; digit <= '2'; digit++) {
                    scratch.putByte(0, digit);
                    engine.send(slot, scratch, 0, 1);
                }
                engine.send(slot, buffer, offset + 2, 0);
                engine.send(slot, buffer, offset + 2, 2);
                assertThat(engine.unsentBytes(slot)).isEqualTo(8);
            }
        });
        write(peer, "abcdef");
        assertThat(serve(() -> readText(peer, 8))).isEqualTo("Abef12cd");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whileReadsAreLimitedAPauseLeavesTheRestInTheKernel(boolean streamedBefore) throws IOException {
        byte[] bytes = noise(60_000, 4);
        var recorder = new Recorder() {
            boolean pauses;

            @Override
            public void onReceived(MutableDirectBuffer buffer, int offset, int length) {
                super.onReceived(buffer, offset, length);
                if (pauses) {
                    engine.pauseReceiving(slot);
                }
            }
        };
        SocketChannel peer = attach(Transport.UNIX, recorder);
        byte[] earlier = streamedBefore ? bytes : new byte[1];
        write(peer, earlier);
        until(() -> recorder.received.size() == earlier.length);
        turns(2);
        recorder.received.reset();
        recorder.pauses = true;

        engine.memory().limitReads(true);
        turns(3);
        write(peer, bytes);
        until(() -> recorder.received.size() > 0);
        turns(5);
        assertThat(recorder.received.size()).isLessThan(2 * EngineMemory.SMALL_READ_BYTES);

        recorder.pauses = false;
        engine.resumeReceiving(recorder.slot);
        until(() -> recorder.received.size() == bytes.length);
        assertSameBytes(recorder.received.toByteArray(), bytes);
    }

    @Test
    void outputThatAClosedSocketsPeerDoesNotReadCanBeDropped() throws IOException {
        Recorder recorder = new Recorder();
        attach(Transport.UNIX, recorder);
        send(recorder, new byte[4 * MB]);
        until(() -> recorder.heard("congested"));
        engine.memory().dropUnreadOutput();
        assertThat(engine.memory().spillBytes()).isEqualTo(4 * MB);

        engine.close(recorder.slot);
        engine.memory().dropUnreadOutput();
        engine.memory().keepSpare(0);
        assertThat(engine.memory().spillBytes() + engine.memory().spareBytes()).isZero();
    }

    @Test
    void aShortTurnLeavesTheRestForTheNextWithoutSleeping() throws IOException {
        List<Recorder> recorders = new ArrayList<>();
        List<SocketChannel> peers = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            recorders.add(new Recorder());
            peers.add(attach(Transport.UNIX, recorders.getLast()));
        }
        turns(2);
        for (SocketChannel peer : peers) {
            write(peer, "x");
        }
        for (int heard = 2; heard <= 10; heard += 2) {
            engine.await(Long.MAX_VALUE);
            assertThat(engine.dispatch(2)).isEqualTo(2);
            assertThat(recorders).filteredOn(each -> each.text().equals("x")).hasSize(heard);
        }
    }

    @Test
    void forwardsReceivedBytesToSeveralSocketsWithoutCopying() throws IOException {
        Recorder listener = new Recorder();
        SocketChannel second = attach(Transport.TCP, listener);
        SocketChannel first = attach(Transport.TCP, new Recorder() {
            @Override
            public void onReceived(MutableDirectBuffer buffer, int offset, int length) {
                engine.send(slot, buffer, offset, 2);
                engine.send(slot, buffer, offset + 2, length - 2);
                engine.send(listener.slot, buffer, offset, length);
                assertThat(engine.gauges().spillBytes()).isZero();
            }
        });
        write(first, "hello");
        assertThat(serve(() -> readText(first, 5) + readText(second, 5))).isEqualTo("hellohello");
    }

    @ParameterizedTest
    @EnumSource
    void streamsBothWaysAtOnce(Transport transport) throws IOException {
        List<SocketChannel> peers = join(transport, new Relay(engine), new Relay(engine));
        byte[] up = noise(16 * MB, 1);
        byte[] down = noise(16 * MB, 2);
        var writingUp = background(() -> write(peers.get(0), up));
        var writingDown = background(() -> write(peers.get(1), down));
        var readingUp = background(() -> read(peers.get(1), up.length));
        assertSameBytes(serve(() -> read(peers.get(0), down.length)), down);
        assertSameBytes(finish(readingUp), up);
        assertThat(finish(writingUp)).isEqualTo(finish(writingDown));
    }

    @ParameterizedTest
    @EnumSource
    void stalledReadersHoldBoundedMemoryAndDelayNobody(Transport transport) throws IOException {
        byte[] result = noise(12 * MB, 3);
        List<Relay> clients = new ArrayList<>();
        List<SocketChannel> readers = new ArrayList<>();
        List<CompletableFuture<Integer>> writers = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            Relay client = new Relay(engine);
            List<SocketChannel> peers = join(transport, client, new Relay(engine));
            clients.add(client);
            readers.add(peers.get(0));
            writers.add(background(() -> write(peers.get(1), result)));
        }
        until(() -> clients.stream().allMatch(client -> client.heard("congested")));

        SocketChannel bystander = attach(transport, new Relay(engine));
        for (int i = 0; i < 50; i++) {
            write(bystander, "ping");
            assertThat(serve(() -> readText(bystander, 4))).isEqualTo("ping");
        }
        eventually(() -> engine.gauges().buffersInUse() == 0);
        assertThat(clients).allMatch(client -> engine.unsentBytes(client.slot) < 3 * MB);

        for (int i = 0; i < readers.size(); i++) {
            SocketChannel reader = readers.get(i);
            assertSameBytes(serve(() -> read(reader, result.length)), result);
            assertThat(finish(writers.get(i))).isEqualTo(result.length);
        }
        turns(2);
        for (Relay client : clients) {
            assertThat(String.join("", client.events)).matches("(congesteddrained)++");
        }
        assertThat(engine.gauges().spillBytes()).isZero();
    }

    @Test
    void servesEveryoneWhenMoreSocketsAreReadyThanThereAreBuffers() throws IOException {
        Listener listener = listen(freeAddress(Transport.UNIX));
        List<SocketChannel> peers = new ArrayList<>();
        for (int i = 0; i < 700; i++) {
            peers.add(closing(SocketChannel.open(listener.address())));
            Relay echo = new Relay(engine);
            echo.slot = engine.adopt(accepted(), echo);
        }
        turns(2);
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < peers.size(); i++) {
                write(peers.get(i), noise(20_000, i));
            }
            serve(() -> {
                for (int i = 0; i < peers.size(); i++) {
                    assertSameBytes(read(peers.get(i), 20_000), noise(20_000, i));
                }
                return null;
            });
        }
        assertThat(engine.gauges().bufferShortages()).isPositive();
        for (SocketChannel peer : peers) {
            peer.close();
        }
        assertNothingIsHeld();
    }

    @Test
    void aPausedSocketGetsABoundedAmountAndTheRestOnResume() throws IOException {
        Recorder handler = new Recorder();
        SocketChannel peer = attach(Transport.TCP, handler);
        turns(1);
        engine.pauseReceiving(handler.slot);
        engine.pauseReceiving(handler.slot);
        byte[] bytes = noise(32 * MB, 4);
        peer.configureBlocking(false);
        ByteBuffer unsent = ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
        for (int refusals = 0; refusals < 100 && unsent.hasRemaining(); ) {
            refusals = peer.write(unsent) == 0 ? refusals + 1 : 0;
            turns(1);
        }
        assertThat(handler.received.size()).isLessThan(3 * MB);
        engine.await(0);
        assertThat(engine.dispatch()).as("events of a paused socket").isZero();

        engine.resumeReceiving(handler.slot);
        engine.resumeReceiving(handler.slot);
        peer.configureBlocking(true);
        serve(() -> peer.write(unsent));
        until(() -> handler.received.size() == bytes.length);
        assertSameBytes(handler.received.toByteArray(), bytes);
    }

    @Test
    void aSocketGoesOnAnsweringAsItsTrafficChangesKind() throws IOException {
        SocketChannel peer = attach(Transport.TCP, new Relay(engine));
        serve(() -> {
            for (int i = 0; i < 400; i++) {
                byte[] request = noise(i % 40 == 0 ? 30_000 : 1 + i, i);
                write(peer, request);
                assertSameBytes(read(peer, request.length), request);
            }
            return null;
        });
    }

    @Test
    void allocatesNothingInSteadyState() throws IOException {
        UnsafeBuffer extra = new UnsafeBuffer(new byte[8]);
        Relay server = new Relay(engine) {
            @Override
            public void onReceived(MutableDirectBuffer buffer, int offset, int length) {
                super.onReceived(buffer, offset, length);
                engine.send(other.slot, extra, 0, extra.capacity());
                engine.pauseReceiving(slot);
                engine.resumeReceiving(slot);
                engine.wakeUp();
            }
        };
        Relay client = new Relay(engine);
        List<SocketChannel> peers = join(Transport.TCP, client, server);
        var load = background(() -> {
            for (int i = 0; ; i++) {
                write(peers.get(0), new byte[i % 100 == 0 ? 9000 : 100]);
                if (read(peers.get(1), i % 100 == 0 ? 9000 : 100).length == 0) {
                    return i;
                }
                write(peers.get(1), new byte[50]);
                read(peers.get(0), 58);
            }
        });
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocated = -1;
        // Linking and compiling allocate on this thread too, so wait for a window without them.
        for (int window = 0; window < 30 && allocated != 0 && !load.isDone(); window++) {
            long goal = server.forwarded + 1000 * 50;
            long before = threads.getCurrentThreadAllocatedBytes();
            while (server.forwarded < goal && !load.isDone()) {
                engine.await(STALL_NS);
                engine.dispatch();
            }
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }
        assertThat(load).isNotDone();
        assertThat(allocated).as("bytes allocated by 1,000 round trips").isZero();
    }
}
