package pgring.io.contract;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import pgring.io.Acceptor;
import pgring.io.Socket;

/** An acceptor that keeps what it is given. */
class Arrivals implements Acceptor {
    final ArrayDeque<Socket> sockets = new ArrayDeque<>();
    final List<String> failures = new ArrayList<>();

    @Override
    public void onAccepted(Socket socket) {
        sockets.add(socket);
    }

    @Override
    public void onAcceptFailed(String failure) {
        failures.add(failure);
    }
}
