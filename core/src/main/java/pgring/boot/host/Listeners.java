package pgring.boot.host;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import pgring.boot.os.Causes;
import pgring.boot.os.SocketFile;
import pgring.config.Config;
import pgring.config.Endpoint;
import pgring.config.EngineChoice;
import pgring.config.Key;
import pgring.config.Keys;
import pgring.context.Tcp;
import pgring.io.AddressText;
import pgring.io.EngineProvider;
import pgring.io.ListenOptions;
import pgring.io.Listener;
import pgring.io.SocketOptions;
import pgring.log.Log;

/** The sockets that clients connect to. The main thread owns them. */
public final class Listeners implements AutoCloseable {
    private final EngineProvider engine;
    private final ListenOptions options;
    private final List<Listener> tcp = new ArrayList<>();
    private final List<Listener> unix = new ArrayList<>();
    private int port;

    public Listeners(Config config, EngineProvider engine) {
        this.engine = engine;
        options = options(config);
        port = config.get(Keys.LISTEN_PORT);
    }

    public static ListenOptions options(Config config) {
        SocketOptions accepted = Tcp.options(config);
        return new ListenOptions(
                config.get(Keys.LISTEN_BACKLOG),
                config.get(Keys.SO_REUSEPORT),
                config.get(Keys.TCP_DEFER_ACCEPT),
                accepted);
    }

    /** The keys that the operator set and that this engine cannot apply. */
    public static List<Key<?>> unsupportedKeys(Config config, EngineProvider engine) {
        List<String> names = engine.unsupported(options(config));
        return Keys.all().stream()
                .filter(key -> names.contains(key.name()) && config.isSet(key))
                .toList();
    }

    /** The Unix socket comes first where it can, so that whoever waits for the TCP port finds both. */
    public void bind(Config config) {
        for (Key<?> key : unsupportedKeys(config, engine)) {
            if (key.equals(Keys.SO_REUSEPORT)) {
                throw new StartupException(key + " is not supported by the " + engine.name() + " engine on this host");
            }
            Log.warn(key + " has no effect, since the " + engine.name() + " engine cannot apply it");
        }
        if (port == 0) {
            bindTcp(config.get(Keys.LISTEN_ADDR));
            bindUnix(config);
        } else {
            bindUnix(config);
            bindTcp(config.get(Keys.LISTEN_ADDR));
        }
        if (all().isEmpty()) {
            throw new StartupException("nowhere to listen: both listen_addr and unix_socket_dir are empty");
        }
    }

    public List<Listener> all() {
        List<Listener> all = new ArrayList<>(tcp);
        all.addAll(unix);
        return all;
    }

    /** What stays open during a shutdown, for the console. */
    public List<Listener> unix() {
        return List.copyOf(unix);
    }

    public void closeTcp() {
        if (!tcp.isEmpty()) {
            tcp.forEach(Listener::close);
            tcp.clear();
            Log.info("no longer listening on port " + port);
        }
    }

    @Override
    public void close() {
        closeTcp();
        unix.forEach(Listener::close);
        unix.clear();
    }

    private void bindUnix(Config config) {
        String directory = config.get(Keys.UNIX_SOCKET_DIR);
        if (directory.isEmpty()) {
            return;
        }
        Endpoint endpoint = new Endpoint(directory, port);
        var address = UnixDomainSocketAddress.of(endpoint.socketPath());
        try {
            if (!endpoint.isAbstract()) {
                SocketFile.removeIfStale(address);
            }
            unix.add(engine.listen(address, options));
            if (!endpoint.isAbstract()) {
                SocketFile.permit(
                        address.getPath(), config.get(Keys.UNIX_SOCKET_MODE), config.get(Keys.UNIX_SOCKET_GROUP));
            }
        } catch (IOException e) {
            throw new StartupException("cannot listen on unix:" + address, e);
        }
        Log.info("listening on unix:" + address);
    }

    /** As in PgBouncer, an address that this host lacks costs a warning, so long as another works. */
    private void bindTcp(List<String> hosts) {
        Set<InetAddress> addresses = new LinkedHashSet<>();
        for (String host : hosts) {
            try {
                addresses.addAll(resolve(host));
            } catch (UnknownHostException e) {
                Log.warn("cannot listen on " + host + ": " + Causes.of(e));
            }
        }
        addresses.forEach(this::bindTcp);
        if (tcp.isEmpty() && !hosts.isEmpty()) {
            throw new StartupException("cannot listen on any address of listen_addr: " + String.join(", ", hosts));
        }
    }

    private void bindTcp(InetAddress address) {
        String name = new Endpoint(AddressText.of(address), port).toString();
        try {
            Listener listener = engine.listen(new InetSocketAddress(address, port), options);
            tcp.add(listener);
            port = ((InetSocketAddress) listener.address()).getPort();
            Log.info("listening on " + name.replaceFirst("[0-9]+$", Integer.toString(port)));
        } catch (IOException e) {
            if (!Causes.of(e).contains("in use")) {
                Log.warn("cannot listen on " + name + ": " + Causes.of(e));
            } else if (!(address instanceof Inet4Address && takesIpv4ThroughIpv6())) {
                // Going on with the other addresses would split the clients between two programs.
                throw new StartupException("cannot listen on " + name, e);
            }
        }
    }

    /** NIO cannot keep a wildcard IPv6 socket from taking IPv4 as well. */
    private boolean takesIpv4ThroughIpv6() {
        return engine.name().equals(EngineChoice.NIO.keyword())
                && tcp.stream()
                        .map(listener -> ((InetSocketAddress) listener.address()).getAddress())
                        .anyMatch(bound -> bound instanceof Inet6Address && bound.isAnyLocalAddress());
    }

    public static List<InetAddress> resolve(String host) throws UnknownHostException {
        return host.equals("*")
                ? List.of(InetAddress.ofLiteral("::"), InetAddress.ofLiteral("0.0.0.0"))
                : List.of(InetAddress.getAllByName(host));
    }
}
