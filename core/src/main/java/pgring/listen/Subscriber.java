package pgring.listen;

/** A client that hears through its pool's hub. It stays on its shard for as long as it does. */
public interface Subscriber {
    void onNotification(ListenMessage.Notification notification);

    /** It may have missed notifications. It must leave all its channels. */
    void onHubLost();
}
