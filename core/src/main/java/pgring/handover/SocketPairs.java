package pgring.handover;

import java.io.IOException;
import java.util.List;
import pgring.io.Socket;

/** Makes two sockets that are connected to each other. It does not block, and any thread may call it. */
public interface SocketPairs {
    List<Socket> open() throws IOException;
}
