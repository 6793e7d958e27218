package pgring.transport;

import java.util.ArrayList;
import java.util.List;
import pgring.io.Socket;

/**
 * The links of a client that was handed over, for as long as this process must leave their sockets alone: the previous one
 * takes them back if this one dies. They have owners, but no engine, and what the owners do to them is put off. Only their
 * shard calls it.
 */
public final class Dormancy {
    private record Sleeper(Link link, Socket socket) {}

    private final Runnable askToWake;
    private final List<Sleeper> sleepers = new ArrayList<>(1);
    private final List<Runnable> putOff = new ArrayList<>();

    /** {@code askToWake} runs when an owner first needs its socket. {@link #wake} or {@link #abandon} must follow. */
    public Dormancy(Runnable askToWake) {
        this.askToWake = askToWake;
    }

    public Link add(Transport transport, Socket socket, LinkOwner owner) {
        Link link = new Link(transport, owner, this);
        sleepers.add(new Sleeper(link, socket));
        return link;
    }

    /** The previous process will never take them back. */
    public void wake() {
        sleepers.forEach(each -> each.link.wake(each.socket));
        putOff.forEach(Runnable::run);
    }

    /** The previous process takes them back, so they end here without a byte. */
    public void abandon() {
        for (Sleeper each : sleepers) {
            each.socket.discard();
            each.link.onClosed("the old process has taken it back");
        }
    }

    void later(Runnable step) {
        putOff.add(step);
        if (putOff.size() == 1) {
            askToWake.run();
        }
    }

    Socket socketOf(Link link) {
        return sleepers.stream()
                .filter(each -> each.link == link)
                .findAny()
                .orElseThrow()
                .socket();
    }
}
