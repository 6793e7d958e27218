package pgring.context;

import java.util.ArrayList;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.handover.Fields;
import pgring.handover.Parcel;
import pgring.io.Socket;
import pgring.transport.Dormancy;
import pgring.transport.Link;
import pgring.transport.LinkOwner;
import pgring.wire.PgError;

/** The connections of a {@link Shipment} on the shard that takes them. Each gets its owner in the turn in which it comes. */
public final class Delivery implements LinkOwner {
    public final Fields record;

    private final List<Fields> details;
    private final List<Link> links = new ArrayList<>();

    public Delivery(ShardContext context, Parcel parcel) {
        this(context, parcel, null);
    }

    /** With a dormancy, no engine gets the sockets until that ends. */
    public Delivery(ShardContext context, Parcel parcel, @Nullable Dormancy dormancy) {
        record = parcel.record();
        details = record.allNested("link");
        for (int i = 0; i < details.size(); i++) {
            Socket socket = parcel.sockets().get(i);
            Link link = dormancy == null
                    ? context.transport.accept(socket, this)
                    : dormancy.add(context.transport, socket, this);
            link.setRelayedTls(details.get(i).text("tls"));
            links.add(link);
        }
    }

    public Link first() {
        return links.getFirst();
    }

    public Link last() {
        return links.getLast();
    }

    /** Gives the owners the input that the previous process had not taken, a server's before its client's. */
    public void offerInput() {
        for (int i = links.size() - 1; i >= 0; i--) {
            byte[] input = details.get(i).bytes("input");
            if (input.length > 0 && links.get(i).isOpen()) {
                links.get(i).unread(new UnsafeBuffer(input), input.length);
                links.get(i).resume();
            }
        }
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        throw new IllegalStateException("a connection that was handed over has no owner");
    }

    @Override
    public void onBadInput(PgError error) {
        links.forEach(Link::close);
    }

    @Override
    public void onClosed(@Nullable String failure) {
        links.forEach(Link::close);
    }
}
