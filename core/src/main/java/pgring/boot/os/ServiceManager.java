package pgring.boot.os;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgring.log.Log;

/** Tells systemd how the service is doing, if systemd asked by setting NOTIFY_SOCKET. */
public final class ServiceManager {
    private static final int FIRST_PASSED = 3;

    private ServiceManager() {}

    /** The listening sockets that a socket unit has passed to this very process. */
    public static List<PassedListener> passedListeners() throws IOException {
        String count = System.getenv("LISTEN_FDS");
        if (count == null || !Long.toString(ProcessHandle.current().pid()).equals(System.getenv("LISTEN_PID"))) {
            return List.of();
        }
        if (!count.matches("[0-9]{1,3}")) {
            throw new IOException("LISTEN_FDS is not a number of sockets");
        }
        List<PassedListener> listeners = new ArrayList<>();
        for (int descriptor = FIRST_PASSED; descriptor < FIRST_PASSED + Integer.parseInt(count); descriptor++) {
            try {
                listeners.add(PassedListener.of(descriptor));
            } catch (IOException e) {
                throw new IOException("descriptor " + descriptor + ": " + Causes.of(e), e);
            }
        }
        return listeners;
    }

    /** Equal in all the processes of one run of a service that notifies, and empty outside any. */
    public static String invocation() {
        String socket = System.getenv().getOrDefault("NOTIFY_SOCKET", "");
        return socket.isEmpty() ? "" : socket + " " + System.getenv().getOrDefault("INVOCATION_ID", "");
    }

    /** From now on that process is the service's main one. */
    public static void replacedBy(long pid) {
        send("MAINPID=" + pid);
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
