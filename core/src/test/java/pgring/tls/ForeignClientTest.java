package pgring.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static pgring.tls.TestCertificate.ALICE;
import static pgring.tls.TestCertificate.ROOT;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.Arrays;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What our own connecting side never does: no ALPN, resumption, key updates and renegotiation. */
class ForeignClientTest {
    private final ByteBuffer fromServer = ByteBuffer.allocate(100_000);
    private final ByteBuffer plaintext = ByteBuffer.allocate(100_000);
    private Setup setup;
    private SSLContext context;
    private SSLEngine client;
    private End server;

    @BeforeEach
    void setUp(@TempDir Path directory) throws Exception {
        setup = new Setup(directory);
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setCertificateEntry("root", ROOT.certificate());
        store.setKeyEntry("alice", ALICE.keys().getPrivate(), new char[1], new Certificate[] {ALICE.certificate()});
        KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
        keys.init(store, new char[1]);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    }

    @ParameterizedTest
    @EnumSource
    void onlyDirectTlsNeedsAlpn(Provider provider) throws Exception {
        TlsContext forClients = setup.load(provider).forClients();
        connect(forClients, false);
        assertThat(server.events).containsExactly("done");
        connect(forClients, true);
        assertThat(server.events).singleElement().asString().contains("ALPN protocol \"postgresql\"");
    }

    @ParameterizedTest
    @CsvSource({"BORINGSSL, tlsv1.2", "BORINGSSL, tlsv1.3", "JDK, tlsv1.2", "JDK, tlsv1.3"})
    void aClientThatTriesToResumeKeepsItsName(Provider provider, String protocol) throws Exception {
        setup.set("client_tls_protocols", protocol).verify("client", "verify-ca", ROOT);
        TlsContext forClients = setup.load(provider).forClients();
        for (int i = 0; i < 2; i++) {
            connect(forClients, false);
            assertThat(server.stream.peerCommonName()).isEqualTo("alice");
        }
    }

    @ParameterizedTest
    @EnumSource
    void trafficSurvivesAKeyUpdate(Provider provider) throws Exception {
        connect(setup.load(provider).forClients(), false);
        client.beginHandshake();
        exchange("after");
        server.send("reply");
        exchange("");
        assertThat(server.text()).isEqualTo("after");
        assertThat(UTF_8.decode(plaintext.flip()).toString()).isEqualTo("reply");
    }

    @ParameterizedTest
    @EnumSource
    void renegotiationEndsTheConnection(Provider provider) throws Exception {
        connect(setup.set("client_tls_protocols", "tlsv1.2").load(provider).forClients(), false);
        client.beginHandshake();
        write(ByteBuffer.allocate(0));
        assertThat(server.failure()).contains("renegotiation");
    }

    private void connect(TlsContext forClients, boolean direct) throws SSLException {
        server = new End(new TlsScratch());
        server.stream = TlsStream.accept(forClients, direct, server);
        client = context.createSSLEngine("db.test", 5432);
        client.setUseClientMode(true);
        exchange("");
    }

    private void exchange(String text) throws SSLException {
        ByteBuffer source = ByteBuffer.wrap(text.getBytes(UTF_8));
        boolean progress = true;
        while (progress) {
            progress = write(source) || server.work() || read() || runTask();
        }
    }

    private boolean write(ByteBuffer source) throws SSLException {
        ByteBuffer records = ByteBuffer.allocate(20_000);
        client.wrap(source, records);
        server.receive(Arrays.copyOfRange(records.array(), records.arrayOffset(), records.position()));
        return records.position() > 0;
    }

    private boolean read() throws SSLException {
        SSLEngineResult result =
                client.unwrap(fromServer.put(server.takeOutbox()).flip(), plaintext);
        fromServer.compact();
        return result.bytesConsumed() > 0;
    }

    private boolean runTask() {
        Runnable task = client.getDelegatedTask();
        if (task != null) {
            task.run();
        }
        return task != null;
    }
}
