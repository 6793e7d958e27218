package pgring.upgrade;

import java.util.List;
import pgring.io.Socket;

/** Notices that a socket has input or has closed, and reads nothing from it. It is called on the upgrade's thread. */
public interface InputWatch {
    /** Runs {@code then} on the upgrade's thread, at most once for each socket. Returns false if it cannot watch them all. */
    boolean add(List<Socket> sockets, Runnable then);

    void close();
}
