package pgring.io;

/** Receives a listener's connections, on the accepting engine's thread. */
public interface Acceptor {
    /** The socket has its listener's options and belongs to no engine yet. */
    void onAccepted(Socket socket);

    /** Accepting failed, most often for lack of descriptors. The engine tries again after a pause. */
    void onAcceptFailed(String failure);
}
