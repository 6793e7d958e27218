package pgring.io.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pgring.io.EngineProvider;

/** The ways in which a connection ends, and what each side still gets to read. */
abstract class EndingContract extends Rig {
    private static final int ALL = Integer.MAX_VALUE;

    /** More than the kernel's buffers hold. */
    private final byte[] large = noise(12 << 20, 5);

    private final Recorder handler = new Recorder();

    EndingContract(EngineProvider provider) {
        super(provider);
    }

    @ParameterizedTest
    @EnumSource
    void deliversTheLastBytesBeforeAnOrderlyEnd(Transport transport) throws IOException {
        SocketChannel peer = attach(transport, handler);
        turns(1);
        write(peer, "bye");
        peer.close();
        until(() -> handler.heard("closed"));
        assertThat(handler.text()).isEqualTo("bye");
        assertThat(handler.failure).isNull();
        assertNothingIsHeld();
        assertThat(handler.events).containsExactly("closed");
    }

    @Test
    void deliversAFatalMessageThatAResetFollows() throws IOException {
        SocketChannel peer = attach(Transport.TCP, handler);
        turns(1);
        write(peer, "FATAL");
        reset(peer);
        until(() -> handler.heard("closed"));
        assertThat(handler.text()).isEqualTo("FATAL");
        assertThat(handler.failure).containsIgnoringCase("reset");
        assertNothingIsHeld();
    }

    @ParameterizedTest
    @EnumSource
    void deliversAFatalMessageWhenItIsASendThatFailsEvenIfPaused(Transport transport) throws IOException {
        SocketChannel peer = attach(transport, handler);
        engine.pauseReceiving(handler.slot);
        write(peer, "FATAL");
        reset(peer);
        send(handler, "query");
        until(() -> handler.heard("closed"));
        assertThat(handler.text()).isEqualTo("FATAL");
        assertThat(handler.failure).isNotBlank();
        assertNothingIsHeld();
    }

    @Test
    void endsWhenThePeerRefusesInputButStaysConnected() throws IOException {
        attach(Transport.UNIX, handler).shutdownInput();
        send(handler, "query");
        until(() -> handler.heard("closed"));
        assertThat(handler.failure).isEqualTo("Broken pipe");
    }

    @Test
    void aCongestedPeerThatResetsFreesItsSpill() throws IOException {
        SocketChannel peer = attach(Transport.TCP, handler);
        engine.pauseReceiving(handler.slot);
        send(handler, large);
        until(() -> handler.heard("congested"));
        reset(peer);
        until(() -> handler.heard("closed"));
        assertThat(handler.events).containsExactly("congested", "closed");
        assertNothingIsHeld();
    }

    @ParameterizedTest
    @EnumSource
    void closeLetsThePeerReadEverythingThoughItsInputIsUnread(Transport transport) throws IOException {
        SocketChannel peer = attach(transport, handler);
        engine.pauseReceiving(handler.slot);
        write(peer, "unread");
        send(handler, large);
        engine.close(handler.slot);
        assertSameBytes(serve(() -> write(peer, large) > 0 ? read(peer, ALL) : null), large);
        peer.close();
        assertNothingIsHeld();
        assertThat(handler.events).isEmpty();
        assertThat(handler.text()).isEmpty();
    }

    @Test
    void closeGivesUpOnPeersThatNeitherReadNorLeave() throws IOException {
        attach(Transport.TCP, handler);
        Recorder idle = new Recorder();
        attach(Transport.TCP, idle);
        send(handler, large);
        engine.close(handler.slot);
        engine.close(idle.slot);
        assertNothingIsHeld();
    }

    @ParameterizedTest
    @EnumSource
    void finishSendingEndsOneHalfOnly(Transport transport) throws IOException {
        SocketChannel peer = attach(transport, handler);
        send(handler, large);
        engine.finishSending(handler.slot);
        assertSameBytes(serve(() -> read(peer, ALL)), large);
        write(peer, "still here");
        peer.close();
        until(() -> handler.heard("closed"));
        assertThat(handler.text()).isEqualTo("still here");
        assertThat(handler.failure).isNull();
    }

    @Test
    void aPeerThatClosesItsOwnHalfGetsWhatWasQueued() throws IOException {
        SocketChannel peer = attach(Transport.TCP, handler);
        send(handler, large);
        peer.shutdownOutput();
        until(() -> handler.heard("closed"));
        assertSameBytes(serve(() -> read(peer, ALL)), large);
        assertNothingIsHeld();
    }

    @ParameterizedTest
    @EnumSource
    void aHalfClosedPeerThatDoesNotReadCausesNoSpinning(Transport transport) throws IOException {
        SocketChannel peer = attach(transport, handler);
        send(handler, large);
        peer.shutdownOutput();
        until(() -> handler.heard("closed"));
        long startNs = System.nanoTime();
        for (int i = 0; i < 30; i++) {
            engine.await(5_000_000);
            engine.dispatch();
        }
        assertThat(System.nanoTime() - startNs).isGreaterThan(50_000_000);
    }

    @Test
    void abortDropsWhatIsQueued() throws IOException {
        SocketChannel peer = attach(Transport.TCP, handler);
        turns(1);
        send(handler, "never");
        engine.abort(handler.slot);
        assertThat(serve(() -> readText(peer, ALL))).isEmpty();
        assertNothingIsHeld();
        assertThat(handler.events).isEmpty();
    }

    @Test
    void aSlotThatWasGivenUpIsRefused() throws IOException {
        attach(Transport.TCP, handler);
        engine.close(handler.slot);
        assertThatThrownBy(() -> send(handler, "late")).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> engine.abort(-1)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aReusedSlotHearsNothingOfItsPastOwner() throws IOException {
        Set<Integer> slots = new HashSet<>();
        for (int i = 0; i < 300; i++) {
            Recorder owner = new Recorder();
            SocketChannel peer = attach(Transport.TCP, owner);
            slots.add(owner.slot);
            String name = "owner " + i;
            write(peer, name);
            until(() -> owner.received.size() >= name.length());
            write(peer, "stale");
            if (i % 3 == 0) {
                reset(peer);
            }
            if (i % 2 == 0) {
                // The event is fetched, and the slot ends before it is dispatched.
                engine.await(0);
            }
            engine.abort(owner.slot);
            turns(1);
            peer.close();
            assertThat(owner.text()).isEqualTo(name);
            assertThat(owner.events).isEmpty();
        }
        assertThat(slots).hasSizeLessThan(10);
        assertNothingIsHeld();
    }

    @Test
    void closingTheEngineSendsWhatIsQueuedAndReleasesEverySocket() throws IOException {
        SocketChannel peer = attach(Transport.TCP, handler);
        Recorder stalled = new Recorder();
        attach(Transport.TCP, stalled);
        send(stalled, large);
        until(() -> stalled.heard("congested"));
        send(handler, "shutting down");
        engine.close();
        assertThat(readText(peer, ALL)).isEqualTo("shutting down");
        assertThat(handler.events).isEmpty();
        assertThat(engine.gauges().sockets()).isZero();
        assertThat(engine.gauges().spillBytes()).isZero();
    }
}
