package pgring.handover;

import java.util.List;
import pgring.io.Socket;

/** A record, and the sockets that travel with it. No engine holds them. */
public record Parcel(Fields record, List<Socket> sockets) {
    public Parcel(Fields record) {
        this(record, List.of());
    }

    /** Closes this process's copies. */
    public void discard() {
        sockets.forEach(Socket::discard);
    }
}
