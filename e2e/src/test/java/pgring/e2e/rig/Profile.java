package pgring.e2e.rig;

import java.util.function.Consumer;
import pgring.testkit.Pgring;

/**
 * A configuration whose process serves all tests of a class that ask for it, each through its own [databases] entry.
 *
 * @param isCommon whether so many classes use it that its process goes on from one to the next
 */
public record Profile(Consumer<Pgring.Builder> configure, boolean isCommon) {
    /** Clients spread over two shards, so that servers must be lent between them. */
    public static final Profile SPREAD = new Profile(
                    files -> files.shards(2).set("shard_placement", "spread").set("max_client_conn", 10_000))
            .common();

    public Profile(Consumer<Pgring.Builder> configure) {
        this(configure, false);
    }

    public Profile common() {
        return new Profile(configure, true);
    }

    public Profile and(Consumer<Pgring.Builder> more) {
        return new Profile(configure.andThen(more));
    }

    public Profile with(String key, Object value) {
        return and(files -> files.set(key, value));
    }

    /** With the JIT compiler as it is shipped, for tests of load and of memory. */
    public Profile optimised() {
        return and(files -> files.jvmOptions("-XX:TieredStopAtLevel=4"));
    }

    /** Offers TLS to clients with a certificate from the shared authority. */
    public Profile withClientTls(String mode) {
        return with("client_tls_sslmode", mode)
                .with("client_tls_cert_file", Shared.POOLER_IDENTITY.certificate())
                .with("client_tls_key_file", Shared.POOLER_IDENTITY.key())
                .with("client_tls_ca_file", Shared.AUTHORITY.ca());
    }
}
