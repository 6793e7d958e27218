package pgring.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgring.wire.PgError;

/** Who gets a server that was started with the startup parameters of only some waiters. */
class WaitQueueTest {
    private static final long MILLISECOND = 1_000_000;

    private final WaitQueue queue = new WaitQueue();
    private final PooledServer free = new StubServer();
    private final PooledServer busy = new StubServer();

    @Test
    void firstWhoCanUseItGoesAheadAndTheOthersKeepTheirPlaces() {
        Ticket first = waitFor(busy);
        Ticket second = waitFor(free);
        Ticket third = waitFor(free);

        assertThat(serve(free, 0)).isSameAs(second);
        assertThat(serve(busy, 0)).isSameAs(first);
        assertThat(serve(busy, 0)).isSameAs(third);
    }

    @Test
    void oneServerInATenthOfASecondShiftsToThoseWhoHaveWaitedThatLong() {
        List<Ticket> passed = List.of(waitFor(busy), waitFor(busy));
        List<Ticket> later = List.of(waitFor(free), waitFor(free));

        assertThat(serve(free, 99)).isSameAs(later.get(0));
        assertThat(serve(free, 100)).isSameAs(passed.get(0));
        assertThat(serve(free, 199)).isSameAs(later.get(1));
        waitFor(free);
        assertThat(serve(free, 200)).isSameAs(passed.get(1));
    }

    @Test
    void longLineOfOthersGetsTheServer() {
        List<Ticket> line =
                IntStream.range(0, 1024).mapToObj(i -> waitFor(busy)).toList();
        waitFor(free);

        assertThat(serve(free, 0)).isSameAs(line.getFirst());
    }

    private Ticket waitFor(PooledServer usable) {
        Ticket ticket = new Ticket(new Choosy(usable));
        queue.addReady(ticket, null, 0);
        return ticket;
    }

    private Ticket serve(PooledServer server, long nowMs) {
        Ticket served = queue.nextFor(server, nowMs * MILLISECOND);
        queue.remove(served);
        return served;
    }

    private record Choosy(PooledServer usable) implements Waiter {
        @Override
        public boolean canUse(PooledServer server) {
            return server.equals(usable);
        }

        @Override
        public boolean prefers(PooledServer server) {
            return canUse(server);
        }

        @Override
        public void onAssigned(PooledServer server) {}

        @Override
        public void onExhausted() {}

        @Override
        public void onNoServer(PgError error) {}

        @Override
        public void onStillWaiting(long waitedNs) {}
    }
}
