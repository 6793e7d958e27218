package pgring.boot;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import pgring.io.Offload;

/**
 * Runs slow work on virtual threads. Each kind has a lane: a lock-free queue and a limit on its workers. The kinds that
 * burn CPU get a fraction of the cores, so that a storm of logins leaves the rest to the shards.
 */
final class VirtualOffload implements Offload {
    private static final int NAME_LOOKUPS = 8;
    private static final int PAM_CHECKS = 4;

    /** A console command such as PAUSE holds its worker while it waits, and the RESUME must still find one. */
    private static final int CONSOLE_COMMANDS = 1024;

    private static final String CARRIERS = "jdk.virtualThreadScheduler.parallelism";

    private final Map<Kind, Lane> lanes = new EnumMap<>(Kind.class);

    VirtualOffload(int cores) {
        for (Kind kind : Kind.values()) {
            lanes.put(kind, new Lane(kind, limit(kind, cores)));
        }
    }

    /**
     * Work that computes or sits in the resolver or in PAM keeps its carrier thread, so there must be carriers to spare. They
     * start only on demand. Takes effect before the process's first virtual thread.
     */
    static void provideCarriers(int cores) {
        int held = limit(Kind.KEY_DERIVATION, cores)
                + limit(Kind.TLS_HANDSHAKE, cores)
                + limit(Kind.KERBEROS, cores)
                + NAME_LOOKUPS
                + PAM_CHECKS;
        System.getProperties().putIfAbsent(CARRIERS, Integer.toString(held + 1));
    }

    static int limit(Kind kind, int cores) {
        return switch (kind) {
            case KEY_DERIVATION, KERBEROS -> Math.max(1, cores / 4);
            case TLS_HANDSHAKE -> Math.max(1, cores / 2);
            case NAME_LOOKUP -> NAME_LOOKUPS;
            case LDAP -> 64;
            case PAM -> PAM_CHECKS;
            case OAUTH -> 16;
            case PASSTHROUGH, PASSWORD_SOURCE -> 8;
            case CONSOLE -> CONSOLE_COMMANDS;
        };
    }

    @Override
    public void run(Kind kind, Runnable work) {
        requireNonNull(lanes.get(kind)).submit(work);
    }

    private static final class Lane {
        private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
        private final AtomicInteger workers = new AtomicInteger();
        private final String name;
        private final int limit;

        Lane(Kind kind, int limit) {
            this.name = "pgring-" + kind.name().toLowerCase(Locale.ROOT);
            this.limit = limit;
        }

        void submit(Runnable work) {
            queue.add(work);
            if (enlist()) {
                Thread.ofVirtual().name(name).start(this::work);
            }
        }

        private boolean enlist() {
            return workers.getAndUpdate(count -> Math.min(count + 1, limit)) < limit;
        }

        private void work() {
            do {
                for (Runnable work; (work = queue.poll()) != null; ) {
                    try {
                        work.run();
                    } catch (RuntimeException e) {
                        Crash.report(name, e);
                    }
                }
                workers.decrementAndGet();
                // Work that came after the last poll may have found every place taken.
            } while (!queue.isEmpty() && enlist());
        }
    }
}
