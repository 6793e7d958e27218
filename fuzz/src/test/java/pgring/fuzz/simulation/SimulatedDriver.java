package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Scheduler.US;

import java.lang.foreign.Arena;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.io.Acceptor;
import pgring.io.EngineGauges;
import pgring.io.Listener;
import pgring.io.Socket;
import pgring.io.SocketOptions;
import pgring.io.support.Driver;
import pgring.io.support.Link;
import pgring.io.support.Links;

/**
 * A kernel beneath the real {@code DrivenEngine}, in the manner of io_uring: receives complete into a few shared buffers
 * and are reported later, perhaps after their socket was paused, detached or closed.
 */
final class SimulatedDriver implements Driver<SimulatedDriver.Channel> {
    /** Unwinds a turn that would block. The turn has done nothing yet but send, so it can start over. */
    static final class Blocked extends Error {
        private static final long serialVersionUID = 1;

        private Blocked() {
            super(null, null, false, false);
        }
    }

    static final class Channel extends Link {
        private final End end;
        private boolean receiving;
        private boolean ended;
        private int inFlight;
        private long lastDueNs;

        private Channel(Links links, End end) {
            super(links, end);
            this.end = end;
            end.isLingering = this::isLingering;
        }
    }

    private record Completion(Channel channel, long dueNs, Runnable report) {}

    private static final byte POISON = (byte) 0xDB;

    private final World world;
    private final Threads threads;
    private final Postgres postgres;
    private final Dice dice;
    private final int buffers;
    private final int bufferBytes;
    private final ByteBuffer view;
    private final UnsafeBuffer memory;
    private final Links links;
    private final ArrayDeque<Integer> free = new ArrayDeque<>();
    private final List<int[]> delivered = new ArrayList<>();
    private final List<Channel> sending = new ArrayList<>();
    private final Set<Channel> changed = new LinkedHashSet<>();
    private final List<Completion> completions = new ArrayList<>();
    private final ArrayDeque<End> backlog = new ArrayDeque<>();
    Threads.Actor thread;

    /** The sockets of its process, wherever in it they are. */
    Set<End> open = new LinkedHashSet<>();

    /** Receives and sends so far, which stand for the time spent in the kernel. */
    long operations;

    private Acceptor acceptor;
    private boolean wokenUp;
    private boolean abandoned;
    private long shortages;

    SimulatedDriver(World world, Threads threads, Postgres postgres, Dice dice, Arena arena) {
        this.world = world;
        this.threads = threads;
        this.postgres = postgres;
        this.dice = dice;
        boolean scarce = world.suffers(Fault.BUFFER_SHORTAGE);
        buffers = scarce ? dice.nextInt(1, 4) : 32;
        bufferBytes = scarce ? dice.oneOf(128, 4096) : 4096;
        view = arena.allocate((long) buffers * bufferBytes).asByteBuffer();
        memory = new UnsafeBuffer(view.duplicate());
        links = new Links(memory);
        for (int buffer = 0; buffer < buffers; buffer++) {
            free.add(buffer * bufferBytes);
        }
    }

    void onIncoming(End end) {
        backlog.add(end);
        thread.wake();
    }

    /** The connections that still wait in the listener's queue are the other process's to accept. */
    void leaveBacklogTo(SimulatedDriver other) {
        while (!backlog.isEmpty()) {
            other.onIncoming(backlog.remove());
        }
    }

    /** When the next late completion is due, or {@link Long#MAX_VALUE}. */
    long nextDueNs() {
        long dueNs = Long.MAX_VALUE;
        for (Completion completion : completions) {
            dueNs = Math.min(dueNs, completion.dueNs);
        }
        return dueNs;
    }

    /** From now on nothing is in flight, and nothing blocks. */
    void abandon() {
        abandoned = true;
        completions.clear();
        sending.clear();
    }

    @Override
    public Links links() {
        return links;
    }

    @Override
    public void startAccepting(Listener listener, Acceptor newAcceptor) {
        acceptor = newAcceptor;
    }

    @Override
    public void stopAccepting(Listener listener) {
        acceptor = null;
    }

    @Override
    public void stopAllAccepting() {
        acceptor = null;
    }

    @Override
    public Channel connect(SocketAddress address, SocketOptions options) {
        Channel channel = adopt(End.pair(world));
        postgres.onConnect(channel.end.other, accepted -> {
            if (!channel.isEnding()) {
                complete(channel, accepted ? () -> links.onConnected(channel) : ending(channel, "Connection refused"));
                thread.wake();
            }
        });
        return channel;
    }

    @Override
    public Channel adopt(Socket socket) {
        Channel channel = new Channel(links, (End) socket);
        open.add(channel.end);
        channel.end.onChange = () -> {
            if (channel.receiving || channel.isBlocked()) {
                changed.add(channel);
                thread.wake();
            }
        };
        return channel;
    }

    @Override
    public void transmit(Channel channel) {
        sending.add(channel);
    }

    @Override
    public void shutdownOutput(Channel channel) {
        channel.end.finish();
    }

    @Override
    public void watch(Channel channel) {
        channel.receiving = channel.wantsInput();
        changed.add(channel);
    }

    @Override
    public boolean letGo(Channel channel) {
        channel.receiving = false;
        changed.remove(channel);
        return channel.inFlight == 0 || abandoned;
    }

    @Override
    public void closeSocket(Channel channel) {
        if (open.remove(channel.end)) {
            channel.end.close();
        }
    }

    @Override
    public void poll(long timeoutNs) {
        if (abandoned) {
            return;
        }
        sending.forEach(this::send);
        sending.clear();
        // Whoever still points into a buffer that has gone back to the kernel now finds rubbish there.
        for (int[] run : delivered) {
            memory.setMemory(run[0], run[1], POISON);
            free.addFirst(run[0]);
        }
        delivered.clear();
        boolean progress = false;
        for (Channel channel : List.copyOf(changed)) {
            changed.remove(channel);
            progress |= examine(channel);
        }
        boolean ready = progress || wokenUp || !backlog.isEmpty() || nextDueNs() <= world.nowNs();
        wokenUp = false;
        if (timeoutNs > 0 && !ready) {
            throw new Blocked();
        }
    }

    @Override
    public int dispatch() {
        List<Completion> due = new ArrayList<>();
        completions.removeIf(completion -> completion.dueNs <= world.nowNs() && due.add(completion));
        for (Completion completion : due) {
            Channel channel = completion.channel;
            channel.inFlight--;
            completion.report.run();
            if (!channel.receiving || !channel.wantsInput()) {
                links.touch(channel);
            }
            threads.preempt();
        }
        int events = due.size();
        for (; acceptor != null && !backlog.isEmpty(); events++) {
            open.add(backlog.element());
            acceptor.onAccepted(backlog.remove());
        }
        return events;
    }

    @Override
    public void wakeUp() {
        wokenUp = true;
        thread.wake();
        threads.preempt();
    }

    @Override
    public EngineGauges gauges(int sockets, long spillBytes) {
        return new EngineGauges(sockets, buffers, buffers - free.size(), spillBytes, shortages);
    }

    @Override
    public void close() {
        // The receive memory belongs to the caller's arena.
    }

    private void send(Channel channel) {
        operations++;
        if (channel.end.broken) {
            links.onSendFailed(channel, "Broken pipe");
            channel.receiving = true;
            changed.add(channel);
            return;
        }
        int length = Math.min(channel.queue().length(), channel.end.room());
        if (length > 0) {
            boolean cut = world.suffers(Fault.SHORT_WRITES) && dice.oneIn(3);
            byte[] bytes = new byte[cut ? dice.nextInt(length) + 1 : length];
            channel.queue().view(view.clear()).get(bytes);
            channel.end.write(bytes);
            length = bytes.length;
        }
        links.onSent(channel, length);
        wokenUp |= channel.waitsForEmptyQueue();
        if (channel.isBlocked()) {
            changed.add(channel);
        }
    }

    /** Returns whether the socket became writable, which the engine must act on before it sleeps. */
    private boolean examine(Channel channel) {
        End end = channel.end;
        if (channel.isEnding() || channel.isConnecting()) {
            return false;
        }
        // Like a multishot receive, it may complete more than once before anybody can stop it.
        for (int left = 3; left > 0 && channel.receiving && end.available() > 0 && !free.isEmpty(); left--) {
            receive(channel);
        }
        if (channel.receiving && end.available() > 0) {
            shortages += free.isEmpty() ? 1 : 0;
            changed.add(channel);
        } else if (channel.receiving && end.isAtEnd() && !channel.ended) {
            complete(channel, ending(channel, end.broken ? "Connection reset by peer" : null));
        }
        boolean writable = channel.isBlocked() && !channel.sendFailed() && (end.broken || end.room() > 0);
        if (writable) {
            links.onWritable(channel);
        }
        return writable;
    }

    private void receive(Channel channel) {
        operations++;
        int offset = free.remove();
        boolean split = world.suffers(Fault.SPLIT_READS) && dice.oneIn(3);
        byte[] bytes = channel.end.read(split ? dice.nextInt(1, 40) : bufferBytes);
        memory.putBytes(offset, bytes);
        complete(channel, () -> {
            delivered.add(new int[] {offset, bytes.length});
            links.onReceived(channel, offset, bytes.length);
        });
    }

    private Runnable ending(Channel channel, String failure) {
        channel.ended = true;
        return () -> links.onEnded(channel, failure);
    }

    private void complete(Channel channel, Runnable report) {
        long lateNs = world.suffers(Fault.LATE_COMPLETIONS) && dice.oneIn(4) ? dice.about(300 * US) : 0;
        channel.lastDueNs = Math.max(channel.lastDueNs, world.nowNs() + lateNs);
        channel.inFlight++;
        completions.add(new Completion(channel, channel.lastDueNs, report));
    }
}
