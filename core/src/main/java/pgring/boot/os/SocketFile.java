package pgring.boot.os;

import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.UserPrincipalNotFoundException;

/** The file of a listening Unix socket. */
public final class SocketFile {
    private static final int TYPE_MASK = 0xF000;
    private static final int SOCKET_TYPE = 0xC000;

    private SocketFile() {}

    /** Removes a socket that nobody listens on, as a killed process leaves. Anything else in its place is a failure. */
    public static void removeIfStale(UnixDomainSocketAddress address) throws IOException {
        Path path = address.getPath();
        if (!Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        if (((int) Files.getAttribute(path, "unix:mode", LinkOption.NOFOLLOW_LINKS) & TYPE_MASK) != SOCKET_TYPE) {
            throw new IOException("a file that is not a socket is in the way");
        }
        try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            probe.configureBlocking(false);
            probe.connect(address);
        } catch (ConnectException nobodyListens) {
            Files.delete(path);
            return;
        }
        throw new IOException("it is in use; is another instance running? Each needs its own unix_socket_dir or port");
    }

    /** Sets its mode, and its group unless that is empty. */
    public static void permit(Path path, int mode, String group) throws IOException {
        if (!group.isEmpty()) {
            try {
                Files.getFileAttributeView(path, PosixFileAttributeView.class)
                        .setGroup(path.getFileSystem()
                                .getUserPrincipalLookupService()
                                .lookupPrincipalByGroupName(group));
            } catch (UserPrincipalNotFoundException e) {
                throw new IOException("there is no group " + group, e);
            }
        }
        Files.setAttribute(path, "unix:mode", mode);
    }
}
