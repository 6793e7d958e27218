package pgring.tls;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class TlsStreamTest {
    private Setup setup;

    @BeforeEach
    void setUp(@TempDir Path directory) {
        setup = new Setup(directory);
    }

    @ParameterizedTest
    @CsvSource({
        "BORINGSSL, BORINGSSL, tlsv1.3", "BORINGSSL, JDK, tlsv1.3", "JDK, BORINGSSL, tlsv1.3", "JDK, JDK, tlsv1.3",
        "BORINGSSL, BORINGSSL, tlsv1.2", "BORINGSSL, JDK, tlsv1.2", "JDK, BORINGSSL, tlsv1.2", "JDK, JDK, tlsv1.2"
    })
    void bytesArriveWhereverReadsAreSplit(Provider connecting, Provider accepting, String protocol) {
        setup.set("client_tls_protocols", protocol);
        TlsContext forServers = setup.load(connecting).forServers();
        TlsContext forClients = setup.load(accepting).forClients();
        for (int maxRead : new int[] {1, 7, 600, 20_000, 400_000}) {
            Random random = new Random(maxRead);
            byte[] data = new byte[Math.min(300_000, 500 * maxRead)];
            random.nextBytes(data);
            Link link = new Link(forServers, forClients, "db.test");
            link.readSize = () -> 1 + random.nextInt(maxRead);
            link.settle();
            // The echo sends from inside the callback, out of the shared scratch.
            link.server.whenPlaintext =
                    (buffer, offset, length) -> link.server.stream.send(link.scratch, buffer, offset, length);
            link.client.send(data);
            link.settle();

            assertThat(link.server.received.toByteArray()).isEqualTo(data);
            assertThat(link.client.received.toByteArray()).isEqualTo(data);
            assertThat(link.server.stream.description()).startsWithIgnoringCase(protocol + "/");
            link.client.stream.close(link.scratch);
            assertThat(link.settle().server.events).containsExactly("done", "closed");
            assertThat(link.client.events).containsExactly("done");
        }
    }

    @ParameterizedTest
    @EnumSource
    void dataThatFollowsTheHandshakeAtOnceIsDeliveredAfterIt(Provider provider) {
        // With the curve that the client opens with, the handshake takes exactly three flights.
        setup.set("client_tls_ecdhcurve", "prime256v1");
        Link link = unsettled(provider);
        link.client.work();
        link.server.receive(link.client.takeOutbox());
        link.server.work();
        link.client.receive(link.server.takeOutbox());
        link.client.work();
        link.client.send("with the last flight, ");
        link.server.receive(link.client.takeOutbox());
        link.client.send("and during the last step");
        link.server.receive(link.client.takeOutbox());
        assertThat(link.server.events).isEmpty();

        assertThat(link.settle().server.text()).isEqualTo("with the last flight, and during the last step");
    }

    @ParameterizedTest
    @EnumSource
    void aCallbackMayCloseItsOwnStreamWithInputStillToCome(Provider provider) {
        Link link = setup.connect(provider);
        link.server.whenPlaintext = (buffer, offset, length) -> link.server.stream.close(link.scratch);
        link.client.send(new byte[200_000]);
        link.settle();
        assertThat(link.server.received.size()).isBetween(1, Chunk.MAX_INPUT);
        assertThat(link.server.events).containsExactly("done");
        assertThat(link.client.events).containsExactly("done", "closed");

        link.server.send("too late");
        link.server.stream.close(link.scratch);
        assertThat(link.server.takeOutbox()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aStreamMovesToAnotherShardInTheMiddleOfARecord(Provider provider) {
        Link link = setup.connect(provider);
        link.client.send("moved");
        byte[] record = link.client.takeOutbox();
        link.server.receive(Arrays.copyOf(record, 9));
        link.server.stream.receive(new TlsScratch(), new UnsafeBuffer(record), 9, record.length - 9);
        assertThat(link.server.text()).isEqualTo("moved");
    }

    @ParameterizedTest
    @EnumSource
    void aDamagedRecordEndsTheStreamAfterTheGoodOnes(Provider provider) {
        Link link = setup.connect(provider);
        link.client.send("good");
        link.client.send("bad");
        byte[] records = link.client.takeOutbox();
        records[records.length - 1] ^= 1;
        link.server.receive(records);

        assertThat(link.server.text()).isEqualTo("good");
        assertThat(link.server.failure()).startsWith("TLS error: ");
        assertThat(link.settle().client.failure()).containsPattern("bad.record.mac");
    }

    @ParameterizedTest
    @EnumSource
    void closingIsSafeWhileAStepIsQueuedRunningOrDone(Provider provider) throws Exception {
        TlsContexts contexts = setup.load(provider);
        for (int round = 0; round < 60; round++) {
            Link link = new Link(contexts.forServers(), contexts.forClients(), "db.test");
            link.client.work();
            link.server.receive(link.client.takeOutbox());
            Thread worker = new Thread(link.server.offloaded.remove());
            if (round % 3 != 0) {
                worker.start();
            }
            if (round % 3 == 2) {
                worker.join();
            }
            link.server.stream.close(link.scratch);
            if (round % 3 == 0) {
                worker.start();
            }
            worker.join();
            link.server.stream.resume(link.scratch);
            link.client.stream.close(link.scratch);

            assertThat(link.server.events).isEmpty();
            assertThat(link.server.takeOutbox()).isEmpty();
        }
    }

    @Test
    void nothingIsOffloadedForAPartialRecordOrForPlaintext() {
        End partial = unsettled(Provider.BORINGSSL).server;
        partial.receive(new byte[] {22, 3, 1, 0, 9, 1});
        assertThat(partial.offloaded).isEmpty();
        assertThat(partial.events).isEmpty();

        End plain = unsettled(Provider.BORINGSSL).server;
        plain.receive(new byte[] {0, 0, 0, 8, 0, 3, 0, 0});
        assertThat(plain.offloaded).isEmpty();
        assertThat(plain.failure()).contains("not a TLS record");
    }

    @Test
    void inputDuringAStepIsLimited() {
        End client = unsettled(Provider.BORINGSSL).client;
        client.receive(new byte[Backlog.LIMIT]);
        assertThat(client.events).isEmpty();
        client.receive(new byte[1]);
        client.work();
        assertThat(client.events).singleElement().asString().contains("more than 131072 bytes");
    }

    @ParameterizedTest
    @EnumSource
    void aMangledHelloFailsOrWaitsButNeverOpens(Provider provider) {
        TlsContexts contexts = setup.load(provider);
        Random random = new Random(1);
        int failures = 0;
        for (int round = 0; round < 60; round++) {
            Link link = new Link(contexts.forServers(), contexts.forClients(), "db.test");
            link.client.work();
            byte[] hello = link.client.takeOutbox();
            hello[5 + random.nextInt(hello.length - 5)] ^= (byte) (1 + random.nextInt(255));
            link.server.receive(hello);
            assertThat(link.settle().server.events).doesNotContain("done");
            failures += link.server.events.size();
            link.server.stream.close(link.scratch);
            link.client.stream.close(link.scratch);
        }
        assertThat(failures).isGreaterThan(30);
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "BoringSSL ships for Linux only")
    void recordsAllocateNothingWithBoringSsl() {
        TlsContexts contexts = setup.load(Provider.BORINGSSL);
        Relay client = new Relay();
        Relay server = new Relay();
        client.stream = TlsStream.connect(contexts.forServers(), "db.test", client);
        server.stream = TlsStream.accept(contexts.forClients(), false, server);
        client.stream.begin();
        for (int flight = 0; flight < 3; flight++) {
            client.deliverTo(server);
            server.deliverTo(client);
        }
        UnsafeBuffer query = new UnsafeBuffer(new byte[100]);
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        // Class loading and compilation allocate on this thread now and then, so look for one clean round.
        long allocated = -1;
        for (int round = 0; round < 50 && allocated != 0; round++) {
            server.received = 0;
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 10_000; i++) {
                client.stream.send(client.scratch, query, 0, 100);
                client.deliverTo(server);
            }
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }
        assertThat(server.received).isEqualTo(1_000_000);
        assertThat(allocated).as("bytes for 10,000 records").isZero();
    }

    private Link unsettled(Provider provider) {
        TlsContexts contexts = setup.load(provider);
        return new Link(contexts.forServers(), contexts.forClients(), "db.test");
    }

    /** Events that allocate nothing themselves. */
    private static final class Relay implements TlsStream.Events {
        final TlsScratch scratch = new TlsScratch();
        final Chunk outbox = new Chunk();
        TlsStream stream;
        long received;

        void deliverTo(Relay peer) {
            peer.stream.receive(peer.scratch, outbox.view, 0, outbox.length());
            outbox.bytes.clear();
        }

        @Override
        public void sendCiphertext(DirectBuffer buffer, int offset, int length) {
            outbox.append(buffer, offset, length);
        }

        @Override
        public void onPlaintext(MutableDirectBuffer buffer, int offset, int length) {
            received += length;
        }

        @Override
        public void onHandshakeDone() {}

        @Override
        public void onTlsClosed(String failure) {
            throw new AssertionError(failure);
        }

        @Override
        public void offload(Runnable work) {
            work.run();
            stream.resume(scratch);
        }
    }
}
