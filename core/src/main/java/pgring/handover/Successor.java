package pgring.handover;

/** The process that is taking over, as this one's shards see it. Any thread may call it, and no call blocks. */
public interface Successor {
    /** Whether it serves. Until then only new logins go to it. */
    boolean takesClients();

    SocketPairs pairs();

    /** A connection begins to leave. {@link #ship} or {@link #onShipmentLost} follows. */
    void onShipmentBegun();

    void ship(Parcel parcel);

    void onShipmentLost(Fields record);

    /** Sends a record that needs no answer, behind all that this thread has shipped. */
    void tell(Fields record);
}
