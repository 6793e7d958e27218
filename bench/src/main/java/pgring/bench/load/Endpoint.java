package pgring.bench.load;

import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;

/** Where a target listens: a loopback port, and the Unix socket of that number in a directory. */
public record Endpoint(int port, Path socketDirectory) {
    public static final String HOST = "127.0.0.1";
    public static final String DATABASE = "bench";

    UnixDomainSocketAddress unixAddress() {
        return UnixDomainSocketAddress.of(socketDirectory.resolve(".s.PGSQL." + port));
    }
}
