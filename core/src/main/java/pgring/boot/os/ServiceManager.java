package pgring.boot.os;

import java.io.IOException;
import pgring.log.Log;

/** Tells systemd how the service is doing, if systemd asked by setting NOTIFY_SOCKET. */
public final class ServiceManager {
    private ServiceManager() {}

    /** Whether a socket unit has started this very process and passed it listening sockets. */
    public static boolean passedSockets() {
        return System.getenv("LISTEN_FDS") != null
                && Long.toString(ProcessHandle.current().pid()).equals(System.getenv("LISTEN_PID"));
    }

    public static void ready() {
        send("READY=1");
    }

    /** To be followed by {@link #ready}. On Linux nanoTime is CLOCK_MONOTONIC, which Type=notify-reload wants. */
    public static void reloading() {
        send("RELOADING=1\nMONOTONIC_USEC=" + System.nanoTime() / 1000);
    }

    public static void stopping() {
        send("STOPPING=1");
    }

    private static void send(String state) {
        String socket = System.getenv("NOTIFY_SOCKET");
        if (socket == null || socket.isEmpty()) {
            return;
        }
        try {
            UnixDatagram.send(socket, state);
        } catch (IOException e) {
            Log.warn("cannot notify the service manager at " + socket + ": " + Causes.of(e));
        }
    }
}
