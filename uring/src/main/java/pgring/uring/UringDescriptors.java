package pgring.uring;

import java.io.IOException;
import java.net.SocketAddress;
import pgring.io.Descriptors;
import pgring.io.ListenOptions;
import pgring.io.Listener;
import pgring.io.Socket;

/** This engine's sockets are descriptors already. */
final class UringDescriptors implements Descriptors {
    @Override
    public int of(Socket socket) {
        return ((UringSocket) socket).fd();
    }

    @Override
    public int of(Listener listener) {
        return ((UringListener) listener).descriptor.fd;
    }

    @Override
    public Socket socket(int descriptor, SocketAddress remote, SocketAddress local) {
        return new UringSocket(descriptor, remote, local, UringSocket.NO_USER);
    }

    @Override
    public Listener listener(int descriptor, SocketAddress address, ListenOptions options) throws IOException {
        return UringListener.inherit(descriptor, address, options);
    }
}
