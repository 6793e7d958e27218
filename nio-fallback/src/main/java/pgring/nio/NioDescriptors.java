package pgring.nio;

import static java.lang.invoke.MethodType.methodType;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import pgring.io.Descriptors;
import pgring.io.ListenOptions;
import pgring.io.Listener;
import pgring.io.Socket;

/**
 * The JDK has no public way between a channel and its descriptor. This uses the constructors behind
 * {@link System#inheritedChannel}, which the jar's manifest opens.
 */
final class NioDescriptors implements Descriptors {
    private final MethodHandle numberOf;
    private final MethodHandle newDescriptor;
    private final MethodHandle newSocket;
    private final MethodHandle newListener;

    NioDescriptors() throws IOException {
        try {
            Class<?> socket = Class.forName("sun.nio.ch.SocketChannelImpl");
            MethodHandles.Lookup inside = MethodHandles.privateLookupIn(socket, MethodHandles.lookup());
            numberOf = inside.findVirtual(Class.forName("sun.nio.ch.SelChImpl"), "getFDVal", methodType(int.class));
            newDescriptor = inside.findStatic(
                    Class.forName("sun.nio.ch.IOUtil"), "newFD", methodType(FileDescriptor.class, int.class));
            var shared = methodType(void.class, SelectorProvider.class, ProtocolFamily.class, FileDescriptor.class);
            newSocket = inside.findConstructor(socket, shared.appendParameterTypes(SocketAddress.class));
            newListener = inside.findConstructor(
                    Class.forName("sun.nio.ch.ServerSocketChannelImpl"), shared.appendParameterTypes(boolean.class));
        } catch (ReflectiveOperationException e) {
            throw new IOException("the nio engine cannot pass sockets on this JVM: " + e.getMessage(), e);
        }
    }

    @Override
    public int of(Socket socket) throws IOException {
        return (int) call(numberOf, ((NioSocket) socket).channel);
    }

    @Override
    public int of(Listener listener) throws IOException {
        return (int) call(numberOf, ((NioListener) listener).channel);
    }

    @Override
    public Socket socket(int descriptor, SocketAddress remote, SocketAddress local) throws IOException {
        SocketChannel channel = (SocketChannel) wrap(newSocket, descriptor, remote, remote);
        channel.configureBlocking(false);
        return new NioSocket(channel, remote, local);
    }

    @Override
    public Listener listener(int descriptor, SocketAddress address, ListenOptions options) throws IOException {
        ServerSocketChannel channel = (ServerSocketChannel) wrap(newListener, descriptor, address, true);
        channel.configureBlocking(false);
        return new NioListener(channel, address, options.accepted());
    }

    private Object wrap(MethodHandle constructor, int descriptor, SocketAddress address, Object last)
            throws IOException {
        ProtocolFamily family =
                address instanceof UnixDomainSocketAddress ? StandardProtocolFamily.UNIX : Channels.family(address);
        return call(constructor, SelectorProvider.provider(), family, call(newDescriptor, descriptor), last);
    }

    private static Object call(MethodHandle handle, Object... arguments) throws IOException {
        try {
            return handle.invokeWithArguments(arguments);
        } catch (IOException | RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IOException(e);
        }
    }
}
