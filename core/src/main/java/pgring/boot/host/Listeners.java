package pgring.boot.host;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import pgring.boot.os.Causes;
import pgring.boot.os.PassedListener;
import pgring.boot.os.SocketFile;
import pgring.boot.os.UnixStream;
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

/** The sockets that clients connect to. Thread-safe. */
public final class Listeners implements AutoCloseable {
    private final EngineProvider engine;
    private final ListenOptions options;
    private final List<Listener> tcp = new ArrayList<>();
    private final List<Listener> unix = new ArrayList<>();

    /** Those that another process has too, and whose files must therefore stay. */
    private final Set<Listener> shared = new HashSet<>();

    /** What the process that this one replaces listens on, and the configuration has not asked for yet. */
    private final Map<SocketAddress, PassedListener> offered = new LinkedHashMap<>();

    private boolean activated;
    private boolean inUpgrade;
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

    /** Listens on the sockets of a systemd socket unit, in place of the configured ones. */
    public synchronized void activate(List<PassedListener> passed) {
        activated = true;
        for (PassedListener each : passed) {
            SocketAddress address = each.address();
            String name = address instanceof InetSocketAddress ? AddressText.of(address) : "unix:" + address;
            try {
                Listener listener = engine.descriptors().listener(each.descriptor(), address, options);
                (address instanceof InetSocketAddress ? tcp : unix).add(listener);
                port = address instanceof InetSocketAddress inet ? inet.getPort() : port;
            } catch (IOException e) {
                throw new StartupException("cannot listen on " + name, e);
            }
            Log.info("listening on " + name + ", from systemd");
        }
    }

    /** Takes those of a predecessor's listeners that the configuration still names, and binds the rest. */
    public synchronized void inherit(Config config, List<PassedListener> passed, boolean fromSystemd) {
        inUpgrade = true;
        if (fromSystemd) {
            activate(passed);
            return;
        }
        for (PassedListener each : passed) {
            offered.put(each.address(), each);
            if (port == 0 && each.address() instanceof InetSocketAddress inet) {
                port = inet.getPort();
            }
        }
        bind(config);
        offered.values().forEach(unwanted -> UnixStream.closeDescriptor(unwanted.descriptor()));
        offered.clear();
    }

    public synchronized boolean areActivated() {
        return activated;
    }

    /** Says whether the other process of an upgrade may go on with all of them. */
    public synchronized void setShared(boolean isShared) {
        inUpgrade = isShared;
        shared.clear();
        if (isShared) {
            shared.addAll(all());
        }
    }

    /** Also removes the files of those that the successor has not kept. */
    public synchronized void closeAfterHandOver() {
        List<Listener> files = activated ? List.of() : List.copyOf(unix);
        all().forEach(Listener::release);
        tcp.clear();
        unix.clear();
        for (Listener listener : files) {
            try {
                SocketFile.removeIfStale((UnixDomainSocketAddress) listener.address());
            } catch (IOException inUse) {
                Log.debug("unix:" + listener.address() + " stays: " + Causes.of(inUse));
            }
        }
    }

    /** The Unix socket comes first where it can, so that whoever waits for the TCP port finds both. */
    public synchronized void bind(Config config) {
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

    public synchronized List<Listener> all() {
        List<Listener> all = new ArrayList<>(tcp);
        all.addAll(unix);
        return all;
    }

    /** What stays open during a shutdown, for the console. */
    public synchronized List<Listener> unix() {
        return inUpgrade ? List.of() : List.copyOf(unix);
    }

    public synchronized void closeTcp() {
        if (!tcp.isEmpty()) {
            tcp.forEach(Listener::close);
            tcp.clear();
            Log.info("no longer listening on port " + port);
        }
    }

    @Override
    public synchronized void close() {
        closeTcp();
        for (Listener listener : unix) {
            if (activated || shared.contains(listener)) {
                listener.release();
            } else {
                listener.close();
            }
        }
        unix.clear();
    }

    private Listener listen(SocketAddress address) throws IOException {
        PassedListener passed = offered.remove(address);
        if (passed == null) {
            return engine.listen(address, options);
        }
        Listener listener = engine.descriptors().listener(passed.descriptor(), address, options);
        shared.add(listener);
        return listener;
    }

    private void bindUnix(Config config) {
        String directory = config.get(Keys.UNIX_SOCKET_DIR);
        if (directory.isEmpty()) {
            return;
        }
        Endpoint endpoint = new Endpoint(directory, port);
        var address = UnixDomainSocketAddress.of(endpoint.socketPath());
        try {
            if (!endpoint.isAbstract() && !offered.containsKey(address)) {
                SocketFile.removeIfStale(address);
            }
            unix.add(listen(address));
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
            Listener listener = listen(new InetSocketAddress(address, port));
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

    /** NIO cannot keep a wildcard IPv6 socket from taking IPv4 as well, and an inherited one may be NIO's. */
    private boolean takesIpv4ThroughIpv6() {
        return tcp.stream()
                .filter(listener -> engine.name().equals(EngineChoice.NIO.keyword()) || shared.contains(listener))
                .map(listener -> ((InetSocketAddress) listener.address()).getAddress())
                .anyMatch(bound -> bound instanceof Inet6Address && bound.isAnyLocalAddress());
    }

    public static List<InetAddress> resolve(String host) throws UnknownHostException {
        return host.equals("*")
                ? List.of(InetAddress.ofLiteral("::"), InetAddress.ofLiteral("0.0.0.0"))
                : List.of(InetAddress.getAllByName(host));
    }
}
