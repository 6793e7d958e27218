package pgring.io.contract;

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import pgring.io.Engine;
import pgring.io.EngineProvider;
import pgring.io.Listener;

/** Runs out of descriptors while clients wait to be accepted. Meant for a process of its own, with a low limit. */
final class DescriptorShortage {
    private DescriptorShortage() {}

    public static void main(String[] args) throws IOException {
        EngineProvider provider = EngineContract.load(args[0]);
        Arrivals arrivals = new Arrivals();
        AtomicInteger turns = new AtomicInteger();
        try (Engine engine = provider.open();
                Listener listener = provider.listen(Rig.LOOPBACK, Rig.OPTIONS)) {
            // One round first, since loading a class from a directory takes a descriptor too.
            List<SocketChannel> clients = new ArrayList<>(List.of(SocketChannel.open(listener.address())));
            engine.startAccepting(listener, arrivals);
            Rig.turnUntil(engine, Rig.STALL_NS, () -> !arrivals.sockets.isEmpty());
            engine.stopAccepting(listener);
            engine.await(0);
            while (clients.size() < 5) {
                clients.add(SocketChannel.open(listener.address()));
            }

            List<FileInputStream> hoard = hoardDescriptors();
            engine.startAccepting(listener, arrivals);
            long startNs = System.nanoTime();
            while (arrivals.failures.size() < 3 || System.nanoTime() - startNs < 200_000_000) {
                turns.incrementAndGet();
                engine.await(Rig.STALL_NS);
                engine.dispatch();
            }
            for (FileInputStream file : hoard) {
                file.close();
            }
            Rig.turnUntil(engine, Rig.STALL_NS, () -> arrivals.sockets.size() == clients.size());
        }
        System.out.println(
                arrivals.failures.getFirst() + " after " + turns + " turns, then accepted " + arrivals.sockets.size());
    }

    private static List<FileInputStream> hoardDescriptors() {
        List<FileInputStream> hoard = new ArrayList<>();
        try {
            while (true) {
                hoard.add(new FileInputStream("/dev/null"));
            }
        } catch (IOException exhausted) {
            return hoard;
        }
    }
}
