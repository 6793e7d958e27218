package pgring.upgrade;

import pgring.handover.Fields;
import pgring.handover.Parcel;
import pgring.handover.SocketPairs;

/** The connection between the two processes. Records arrive in order, on the upgrade's thread. */
public interface Line extends SocketPairs {
    /** One process's end. */
    interface Receiver {
        /** The sockets are the receiver's. */
        void onParcel(Parcel parcel);

        /**
         * Comes once, last.
         *
         * @param whole whether every record that the other process sent successfully has arrived
         */
        void onLineEnded(boolean whole);
    }

    /** Returns false, and ends the line, if the other process will never have it. This process's sockets stay open. */
    boolean send(Parcel parcel);

    default boolean send(Fields record) {
        return send(new Parcel(record));
    }

    /** From now on neither process can send. */
    void end();
}
