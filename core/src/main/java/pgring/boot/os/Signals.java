package pgring.boot.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import pgring.log.Log;

/**
 * Delivers signals. The launcher blocks them all before the JVM starts, and one thread takes them with sigwait: none is
 * lost during start-up, nohup makes no difference, and QUIT is ours. Started any other way, pgring falls back on the
 * JVM's handlers.
 */
public final class Signals {
    private static final boolean BLOCKED = "blocked".equals(System.getProperty("pgring.signals"));
    private static final int SIGSET_BYTES = 128;

    private static final AtomicReference<Consumer<Signal>> HANDLER = new AtomicReference<>(_ -> {});

    /** Initialised by the first {@link #deliverTo}. */
    private static final class Delivery {
        static final Set<Signal> MISSING = start(signal -> HANDLER.get().accept(signal));
    }

    private Signals() {}

    /** Replaces the handler, which may block briefly. Returns the signals that cannot be had. */
    public static Set<Signal> deliverTo(Consumer<Signal> handler) {
        HANDLER.set(handler);
        return Delivery.MISSING;
    }

    public static void send(long pid, Signal signal) {
        try {
            Libc.call("kill", (int) pid, signal.number());
        } catch (IOException e) {
            Log.warn("cannot pass SIG" + signal + " on to process " + pid + ": " + Causes.of(e));
        }
    }

    private static Set<Signal> start(Consumer<Signal> handler) {
        Set<Signal> missing = EnumSet.noneOf(Signal.class);
        if (BLOCKED) {
            Thread.ofPlatform().name("pgring-signals").daemon().start(() -> await(handler));
            return missing;
        }
        for (Signal signal : Signal.values()) {
            boolean usedByJvm = signal == Signal.USR2 && System.getenv("_JAVA_SR_SIGNUM") == null;
            if (usedByJvm || !handleThroughJvm(signal, handler)) {
                missing.add(signal);
            }
        }
        return missing;
    }

    /** What must precede the JVM's command line for a child to get its signals as this process does. */
    static List<String> commandPrefix() {
        return BLOCKED ? List.of("env", "--block-signal=HUP,INT,QUIT,TERM,USR1,USR2") : List.of();
    }

    private static void await(Consumer<Signal> handler) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment set = arena.allocate(SIGSET_BYTES, Long.BYTES);
            MemorySegment taken = arena.allocate(JAVA_INT);
            for (Signal signal : Signal.values()) {
                Libc.call("sigaddset", set, signal.number());
            }
            while (Libc.call("sigwait", set, taken) == 0) {
                for (Signal signal : Signal.values()) {
                    if (signal.number() == taken.get(JAVA_INT, 0)) {
                        handler.accept(signal);
                    }
                }
            }
            throw new IOException("sigwait failed");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    // By reflection, because javac's warning about sun.misc.Signal cannot be suppressed.
    private static boolean handleThroughJvm(Signal signal, Consumer<Signal> handler) {
        try {
            Class<?> signalType = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            var accept = MethodHandles.publicLookup()
                    .findVirtual(Consumer.class, "accept", MethodType.methodType(void.class, Object.class));
            Object proxy = MethodHandleProxies.asInterfaceInstance(
                    handlerType,
                    MethodHandles.dropArguments(
                            MethodHandles.insertArguments(accept, 0, handler, signal), 0, signalType));
            Object jvmSignal = signalType.getConstructor(String.class).newInstance(signal.name());
            var handle = signalType.getMethod("handle", signalType, handlerType);
            Object ignore = handlerType.getField("SIG_IGN").get(null);
            if (Objects.equals(handle.invoke(null, jvmSignal, proxy), ignore)) {
                // The JVM leaves alone what nohup, or a shell's &, set to be ignored.
                Libc.pointer("signal", signal.number(), MemorySegment.NULL);
                handle.invoke(null, jvmSignal, proxy);
            }
            return true;
        } catch (ReflectiveOperationException e) {
            return false;
        }
    }
}
