package pgring.io.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.agrona.MutableDirectBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pgring.io.Engine;
import pgring.io.EngineProvider;
import pgring.io.Socket;

/** What crosses threads: wake-ups, and sockets that move between engines. */
abstract class ThreadsContract extends Rig {
    ThreadsContract(EngineProvider provider) {
        super(provider);
    }

    @Test
    void aWakeUpBeforeTheWaitEndsIt() {
        engine.wakeUp();
        engine.wakeUp();
        AtomicInteger checks = new AtomicInteger();
        until(() -> checks.incrementAndGet() == 2);
        assertThat(engine.dispatch()).isZero();
    }

    @Test
    void anIdleEngineSleepsForItsTimeout() {
        engine.wakeUp();
        turns(2);
        long startNs = System.nanoTime();
        for (int i = 0; i < 10; i++) {
            engine.await(2_500_000);
            engine.dispatch();
        }
        assertThat(System.nanoTime() - startNs).isGreaterThan(20_000_000);
    }

    @Test
    void noWakeUpIsLost() {
        AtomicInteger posted = new AtomicInteger();
        Semaphore seen = new Semaphore(0);
        var poster = background(() -> {
            while (posted.get() < 5000) {
                posted.incrementAndGet();
                engine.wakeUp();
                seen.acquire();
            }
            return posted.get();
        });
        for (int i = 1; i <= 5000; i++) {
            int expected = i;
            until(() -> posted.get() == expected);
            seen.release();
        }
        assertThat(finish(poster)).isEqualTo(5000);
    }

    @Test
    void aWakeUpAfterCloseTouchesNoReusedDescriptor() throws IOException {
        Engine closed = engine;
        closed.close();
        engine = provider.open();
        Recorder handler = new Recorder();
        SocketChannel peer = attach(Transport.TCP, handler);
        closed.wakeUp();
        engine.close(handler.slot);
        assertThat(serve(() -> readText(peer, 8))).isEmpty();
    }

    @Test
    void detachWaitsUntilWhatIsQueuedHasLeft() throws IOException {
        Recorder handler = new Recorder();
        SocketChannel peer = attach(Transport.TCP, handler);
        byte[] large = noise(12 << 20, 6);
        send(handler, large);
        engine.detach(handler.slot);
        until(() -> handler.heard("congested"));
        assertSameBytes(serve(() -> read(peer, large.length)), large);
        until(() -> handler.heard("detached"));
        assertThat(handler.events).containsExactly("congested", "drained", "detached");
        assertNothingIsHeld();

        Recorder next = new Recorder();
        next.slot = engine.adopt(handler.detached, next);
        write(peer, "again");
        until(() -> next.text().equals("again"));
        engine.detach(next.slot);
        until(() -> next.heard("detached"));
        next.detached.discard();
        assertThat(serve(() -> readText(peer, 1))).isEmpty();
    }

    @Test
    void bytesSentJustBeforeTheDetachCompletesStillLeave() throws IOException {
        Recorder handler = new Recorder();
        SocketChannel peer = attach(Transport.TCP, handler);
        engine.detach(handler.slot);
        engine.await(0);
        send(handler, "late");
        until(() -> handler.heard("detached"));
        handler.detached.discard();
        assertThat(serve(() -> readText(peer, 5))).isEqualTo("late");
    }

    @ParameterizedTest
    @EnumSource
    void aSocketMovesBetweenThreadsWithoutLosingARacingByte(Transport transport) throws IOException {
        SocketChannel peer = dial(transport);
        Station here = new Station(engine);
        here.inbox.add(accepted());
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Station> opened = new CompletableFuture<>();
        var otherThread = background(() -> {
            try (Engine second = provider.open()) {
                Station there = new Station(second);
                there.next = here;
                opened.complete(there);
                turnUntil(second, STALL_NS, () -> there.adoptArrivals() && done.get());
                return there.moves.get();
            }
        });
        here.next = opened.join();
        var echoes = background(() -> {
            for (int round = 0; here.moves.get() < 300; round++) {
                byte[] bytes = noise(4000, round);
                for (int at = 0; at < bytes.length; at += 200) {
                    write(peer, Arrays.copyOfRange(bytes, at, at + 200));
                }
                assertSameBytes(read(peer, bytes.length), bytes);
            }
            return true;
        });
        until(() -> here.adoptArrivals() && echoes.isDone());
        done.set(true);
        here.next.engine.wakeUp();
        assertThat(echoes.join()).isTrue();
        assertThat(finish(otherThread)).isGreaterThanOrEqualTo(299);
        here.inbox.forEach(Socket::discard);
        here.next.inbox.forEach(Socket::discard);
    }

    /** Echoes, and passes the socket on as soon as it has received anything. */
    private static final class Station extends Recorder {
        final Engine engine;
        final Queue<Socket> inbox = new ConcurrentLinkedQueue<>();
        final AtomicInteger moves = new AtomicInteger();
        Station next;

        Station(Engine engine) {
            this.engine = engine;
        }

        boolean adoptArrivals() {
            Socket socket = inbox.poll();
            if (socket != null) {
                slot = engine.adopt(socket, this);
            }
            return true;
        }

        @Override
        public void onReceived(MutableDirectBuffer buffer, int offset, int length) {
            engine.send(slot, buffer, offset, length);
            engine.detach(slot);
        }

        @Override
        public void onDetached(Socket socket) {
            moves.incrementAndGet();
            next.inbox.add(socket);
            next.engine.wakeUp();
        }
    }
}
