package pgring.tls;

import static java.util.Objects.requireNonNull;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import pgring.config.ConfigException;
import pgring.log.Log;

/** One side's validated settings and certificates, from which streams are made. Shards share it; it needs no closing. */
public final class TlsContext {
    /** Where Debian, Red Hat, SUSE and then Alpine and macOS keep the system's roots. */
    private static final List<String> SYSTEM_CA_FILES = List.of(
            "/etc/ssl/certs/ca-certificates.crt",
            "/etc/pki/tls/certs/ca-bundle.crt",
            "/etc/ssl/ca-bundle.pem",
            "/etc/ssl/cert.pem");

    private final Material material;
    private final @Nullable Identity identity;
    private final @Nullable Authorities authorities;
    private final byte @Nullable [] channelBinding;
    private final AtomicReference<@Nullable Library> library = new AtomicReference<>();
    private final JdkFallback fallback = new JdkFallback();
    private volatile @Nullable JdkFactory fallbackFactory;

    /** Everything that a context is made from. */
    private record Material(
            TlsSettings settings,
            boolean jdkOnly,
            @Nullable PemFile cert,
            @Nullable PemFile key,
            @Nullable PemFile ca) {}

    private record Library(String name, TlsChannel.Factory factory) {}

    private TlsContext(Material material) {
        this.material = material;
        TlsSettings settings = material.settings();
        settings.enabledProtocols();
        settings.tls13Suites();
        settings.curves();
        identity = material.cert() == null ? null : new Identity(material.cert(), requireNonNull(material.key()));
        authorities = material.ca() == null ? null : new Authorities(material.ca());
        channelBinding = identity == null ? null : Certificates.channelBinding(identity.chain.getFirst());
        // By default TLS to servers is merely preferred, and most never offer it: load no library unless there is
        // something that only the library can validate.
        if (identity != null || settings.cipherList() != null || material.jdkOnly()) {
            library();
        }
    }

    /**
     * Returns the previous context itself if neither the settings nor the files' contents have changed. Under unchanged
     * settings a broken file is only reported, and keeps its old contents.
     */
    static TlsContext load(
            TlsSettings settings, boolean jdkOnly, @Nullable TlsContext previous, Consumer<ConfigException> onBroken) {
        if (previous != null && previous.settings().equals(settings) && previous.material.jdkOnly() == jdkOnly) {
            TlsContext renewed = ConfigException.orElse(
                    previous,
                    onBroken,
                    () -> previous.with(readCert(settings), readKey(settings), previous.material.ca()));
            return ConfigException.orElse(
                    renewed,
                    onBroken,
                    () -> renewed.with(renewed.material.cert(), renewed.material.key(), readCa(settings)));
        }
        boolean hasCert = !settings.certFile().isEmpty();
        if (hasCert == settings.keyFile().isEmpty() || (settings.accepts() && !hasCert)) {
            throw new ConfigException(
                    settings.name("_key_file") + " and " + settings.name("_cert_file") + " must both be set"
                            + (settings.accepts() ? " to allow TLS connections from clients" : ", or neither"));
        }
        return new TlsContext(new Material(settings, jdkOnly, readCert(settings), readKey(settings), readCa(settings)));
    }

    private TlsContext with(@Nullable PemFile cert, @Nullable PemFile key, @Nullable PemFile ca) {
        Material next = new Material(settings(), material.jdkOnly(), cert, key, ca);
        return next.equals(material) ? this : new TlsContext(next);
    }

    private static @Nullable PemFile readCert(TlsSettings settings) {
        return PemFile.read(settings.name("_cert_file"), settings.certFile());
    }

    private static @Nullable PemFile readKey(TlsSettings settings) {
        return PemFile.read(settings.name("_key_file"), settings.keyFile());
    }

    private static @Nullable PemFile readCa(TlsSettings settings) {
        return PemFile.read(settings.name("_ca_file"), caFile(settings));
    }

    private static String caFile(TlsSettings settings) {
        if (!settings.caFile().isEmpty() || !settings.verify().isMandatory()) {
            return settings.caFile();
        }
        // Public authorities can vouch for a server's name, but must never decide who may log in.
        String system = settings.accepts() ? "" : systemCaFile();
        if (!system.isEmpty()) {
            return system;
        }
        throw new ConfigException(
                settings.name("_sslmode") + " verifies certificates, and so requires " + settings.name("_ca_file"));
    }

    /** Whether a server that declines TLS must be given up. */
    public boolean isRequired() {
        return settings().mode().requiresTls();
    }

    /** The name to send to a server at this host, and to look for in its certificate. */
    public String nameOf(String host) {
        return settings().serverName().isEmpty() ? host : settings().serverName();
    }

    /** Empty if there is none. */
    static String systemCaFile() {
        return SYSTEM_CA_FILES.stream()
                .filter(name -> Files.isReadable(Path.of(name)))
                .findFirst()
                .orElse("");
    }

    TlsSettings settings() {
        return material.settings();
    }

    boolean accepts() {
        return settings().accepts();
    }

    byte @Nullable [] channelBinding() {
        return channelBinding;
    }

    PeerCheck newPeerCheck(@Nullable String host) {
        return new PeerCheck(settings().verify(), authorities, host);
    }

    /** May load the library, so never on a shard. */
    TlsChannel open(@Nullable String host) throws SSLException {
        try {
            TlsChannel.Factory factory = host != null && fallback.covers(host)
                    ? fallbackFactory()
                    : library().factory();
            return factory.open(host == null ? null : HostNames.serverName(host));
        } catch (ConfigException e) {
            throw new SSLException(e.getMessage(), e);
        }
    }

    void onHandshakeFailed(String host, TlsChannel channel, String failure) {
        fallback.onFailed(host, channel, failure);
    }

    /** Whether the next handshake with this server uses the other library, so that one that failed is worth repeating. */
    public boolean fallsBackFor(String host) {
        return fallback.covers(nameOf(host));
    }

    /** Null until the library has been needed. */
    @Nullable
    String provider() {
        Library loaded = library.get();
        return loaded == null ? null : loaded.name();
    }

    List<Path> files() {
        List<Path> files = new ArrayList<>();
        for (PemFile file : Arrays.<@Nullable PemFile>asList(material.cert(), material.key(), material.ca())) {
            if (file != null) {
                files.add(file.path());
            }
        }
        return files;
    }

    List<CertificateInfo> certificates() {
        List<CertificateInfo> all = new ArrayList<>();
        if (identity != null) {
            describe(identity.certFile, identity.chain, all);
        }
        if (authorities != null && !settings().caFile().isEmpty()) {
            describe(requireNonNull(material.ca()), authorities.roots(), all);
        }
        return all;
    }

    private static void describe(PemFile file, List<X509Certificate> certificates, List<CertificateInfo> all) {
        for (X509Certificate certificate : certificates) {
            all.add(new CertificateInfo(
                    file.setting(),
                    file.path(),
                    certificate.getSubjectX500Principal().toString(),
                    certificate.getNotBefore().toInstant(),
                    certificate.getNotAfter().toInstant()));
        }
    }

    /** Threads that race here each build one, and all but one are collected. */
    private Library library() {
        if (library.get() == null) {
            Library built = build();
            library.compareAndSet(null, built);
        }
        return requireNonNull(library.get());
    }

    private JdkFactory fallbackFactory() {
        JdkFactory factory = fallbackFactory;
        if (factory == null) {
            factory = new JdkFactory(settings(), identity);
            fallbackFactory = factory;
        }
        return factory;
    }

    private Library build() {
        TlsSettings settings = settings();
        if (settings.restrictsTls13Suites()) {
            Log.warn(settings.name("13_ciphers") + " selects the JDK's TLS, which is slower: "
                    + "BoringSSL cannot restrict the TLS 1.3 ciphers");
        } else if (!material.jdkOnly() && BoringLibrary.isAvailable()) {
            return new Library("BoringSSL", new BoringFactory(settings, identity));
        }
        return new Library("JDK", new JdkFactory(settings, identity));
    }
}
