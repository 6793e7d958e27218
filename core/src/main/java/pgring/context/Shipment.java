package pgring.context;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.handover.Parcel;
import pgring.handover.Successor;
import pgring.io.Socket;
import pgring.transport.LeavingLink;
import pgring.transport.Link;

/** Connections that pass to the next process together, with their record. {@link Delivery} is its other end. */
public final class Shipment {
    public final Fields record;

    private final Successor successor;
    private final List<Link> links = new ArrayList<>();
    private final List<LeavingLink.@Nullable Left> left = new ArrayList<>();
    private final List<Runnable> afterwards = new ArrayList<>();
    private int awaited;
    private boolean mayBeDormant;

    public Shipment(Successor successor, Kind kind) {
        this.successor = successor;
        record = kind.record();
        successor.onShipmentBegun();
    }

    public void add(Link link) {
        links.add(link);
        left.add(null);
    }

    /** Whether the next process has nothing to do for the client until a peer speaks, unless input is waiting. */
    public void setMayBeDormant(boolean mayBe) {
        mayBeDormant = mayBe;
    }

    /** For whatever the other process must hear of only after the record. */
    public void afterwards(Runnable step) {
        afterwards.add(step);
    }

    /** Sends the record once every link has written what it had queued. Their owners hear nothing more. */
    public void send() {
        awaited = links.size();
        for (int i = 0; i < links.size(); i++) {
            int index = i;
            LeavingLink.begin(links.get(i), successor.pairs(), outcome -> {
                left.set(index, outcome);
                if (--awaited == 0) {
                    ship();
                }
            });
        }
    }

    private void ship() {
        List<Socket> sockets = new ArrayList<>();
        for (LeavingLink.Left each : left) {
            if (each != null) {
                sockets.add(each.socket());
                record.put("link", new Fields().put("input", each.input()).put("tls", each.tls()));
                mayBeDormant &= each.input().length == 0;
            }
        }
        record.put("may_be_dormant", mayBeDormant);
        Parcel parcel = new Parcel(record, sockets);
        if (left.stream().allMatch(Objects::nonNull)) {
            successor.ship(parcel);
        } else {
            parcel.discard();
            successor.onShipmentLost(record);
        }
        afterwards.forEach(Runnable::run);
    }
}
