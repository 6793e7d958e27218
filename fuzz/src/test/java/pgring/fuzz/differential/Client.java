package pgring.fuzz.differential;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.WireClient;

/** One client of a conversation. It sets aside the messages whose timing a server is free to choose. */
final class Client {
    private static final int MOST_PIECES = 24;
    private static final long PAUSE_NS = 100_000;

    final WireClient wire;
    final List<String> notifications = new ArrayList<>();
    boolean executedSinceSync;
    boolean hasFailed;
    boolean isIdle = true;

    /** Another client has replaced a routine since this one was last idle. */
    boolean missedAReplacement;

    /**
     * It has sent an Execute in pieces since it was last idle. PostgreSQL notifies if it must wait for input after one that has
     * committed, which it did not for the recording. The rest is compared once the client is idle.
     */
    boolean mayHearSooner;

    /** The names of its statements whose text is an EXECUTE. */
    final Set<String> executing = new HashSet<>();

    /** The parameters are words such as {@code TimeZone=UTC}, with a plus sign for a space. */
    Client(Login login, List<String> parameters) {
        Login full = login;
        for (String parameter : parameters) {
            String[] pair = parameter.split("=", 2);
            full = full.parameter(pair[0], pair[1].replace('+', ' '));
        }
        wire = full.connect();
    }

    void send(byte[] bytes, int pieceSize) {
        int sent = 0;
        for (int piece = 0; pieceSize > 0 && piece < MOST_PIECES && bytes.length - sent > pieceSize; piece++) {
            wire.send(Arrays.copyOfRange(bytes, sent, sent + pieceSize));
            sent += pieceSize;
            LockSupport.parkNanos(PAUSE_NS);
        }
        wire.send(Arrays.copyOfRange(bytes, sent, bytes.length));
    }

    /** The next message other than ParameterStatus and NotificationResponse. */
    Message reply() {
        Message message = read();
        while (message.type() == 'S' || message.type() == 'A') {
            message = read();
        }
        return message;
    }

    /** It must be idle. The second Sync comes after whatever another shard had posted for it. */
    void forgetNotifications() {
        for (int i = 0; i < 2; i++) {
            send(Frontend.sync(), 0);
            reply();
        }
        notifications.clear();
    }

    Message read() {
        Message message = wire.read();
        if (message.type() == 'A') {
            notifications.add(message.comparable());
        }
        return message;
    }

    /** All of a reply that is the same in any two sessions. */
    static String show(Message message) {
        boolean worded = message.type() == 'E' || message.type() == 'N';
        String position = worded && !message.field('P').isEmpty() ? " at " + message.field('P') : "";
        return (message + position).replaceAll("pg_temp_[0-9]+", "pg_temp");
    }
}
