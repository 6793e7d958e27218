package pgring.listen;

/** A client that hears through its pool's hub. It stays on its shard for as long as it does. */
public interface Subscriber {
    void onNotification(ListenMessage.Notification notification);

    /** It may have missed notifications. It must leave all its channels. */
    void onHubLost();

    /** The hub has passed to the next process, which keeps what comes from now on until the subscriber follows. */
    default void onHubLeft() {}
}
