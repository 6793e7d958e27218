package pgring.fuzz.differential;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import pgring.fuzz.differential.Conversation.Turn;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Message;

/** Knows just enough of a PostgreSQL backend to tell when it has answered all that a client has sent. */
final class Backend {
    private enum State {
        READY,
        SKIPPING,
        SIMPLE_COPY,
        EXTENDED_COPY
    }

    /** Messages to which PostgreSQL answers by ending the connection, or by breaking. */
    static final class Meaningless extends RuntimeException {
        private static final long serialVersionUID = 1;

        Meaningless(String reason) {
            super(reason);
        }
    }

    final Client client;
    private final List<String> replies = new ArrayList<>();
    private final List<String> causes = new ArrayList<>();
    private final List<Turn> sinceIdle = new ArrayList<>();
    private boolean hearsAsPromised = true;
    private State state = State.READY;
    private boolean idle = true;
    private boolean idleAtLastReady = true;
    private boolean afterQuery;

    Backend(Client client) {
        this.client = client;
    }

    /** Whether the replies to these messages could stay in the server's buffer. */
    boolean needsFlush(List<String> messages) {
        boolean buffered = state == State.EXTENDED_COPY;
        for (String message : messages) {
            buffered |= !message.startsWith("copy") && !message.startsWith("query");
        }
        return buffered && !List.of("sync", "flush", "query", "call").contains(Messages.kind(messages.getLast()));
    }

    /** Reads the replies to messages that have been sent. */
    List<String> repliesTo(List<String> messages) {
        replies.clear();
        causes.clear();
        for (String message : messages) {
            follow(message);
            causes.addAll(Collections.nCopies(replies.size() - causes.size(), message));
        }
        return List.copyOf(replies);
    }

    /** For each of those replies, the message that it answers. */
    List<String> causes() {
        return List.copyOf(causes);
    }

    /** Outside a transaction, a Sync makes the server hand over the notifications that it has. */
    void collectNotifications() {
        if (idle) {
            client.send(Frontend.sync(), 0);
            client.reply();
        }
    }

    /** A client, this one or another, has taken a turn. */
    void note(char ownName, Turn turn) {
        sinceIdle.add(turn);
        hearsAsPromised = hearsAsPromised && !KnownDifferences.racesAChangeOfChannels(ownName, sinceIdle);
        if (idle) {
            sinceIdle.clear();
        }
    }

    boolean hearsAsPromised() {
        return hearsAsPromised;
    }

    void forgetRace() {
        client.notifications.clear();
        hearsAsPromised = true;
    }

    boolean isIdle() {
        return idle;
    }

    boolean isCopying() {
        return state == State.SIMPLE_COPY || state == State.EXTENDED_COPY;
    }

    private void follow(String message) {
        String kind = Messages.kind(message);
        if (isCopying()) {
            copy(message, kind);
        } else if (kind.equals("sync")) {
            state = State.READY;
            boolean open = afterQuery && !idleAtLastReady;
            readUntil("Z");
            afterQuery = false;
            if (open && idle) {
                throw new Meaningless("PostgreSQL 18 breaks on Execute, Query, Sync");
            }
        } else if (state == State.READY) {
            switch (kind) {
                case "query", "call" -> restOfQuery();
                case "flush", "copydata", "copydone", "copyfail" -> {}
                default -> restOfExtendedMessage();
            }
        }
    }

    private void copy(String message, String kind) {
        if (kind.equals("copydone") || kind.equals("copyfail") || message.equals(Messages.BAD_ROW)) {
            if (state == State.SIMPLE_COPY) {
                restOfQuery();
            } else {
                restOfExtendedMessage();
            }
        } else if (!List.of("copydata", "sync", "flush").contains(kind)) {
            throw new Meaningless(message + " during COPY");
        }
    }

    private void restOfQuery() {
        state = readUntil("ZG") == 'G' ? State.SIMPLE_COPY : State.READY;
        afterQuery = true;
    }

    private void restOfExtendedMessage() {
        state = switch (readUntil("123nTCIsEG")) {
            case 'E' -> State.SKIPPING;
            case 'G' -> State.EXTENDED_COPY;
            default -> State.READY;
        };
    }

    private char readUntil(String types) {
        while (true) {
            Message message = client.reply();
            if (message.type() == 'E' && message.text().contains("unexpected state")) {
                throw new Meaningless(message.text());
            }
            replies.add(Client.show(message));
            idle = message.type() == 'Z' && message.body()[0] == 'I';
            idleAtLastReady = message.type() == 'Z' ? idle : idleAtLastReady;
            afterQuery &= message.type() == '3' || message.type() == 'Z';
            if (types.indexOf(message.type()) >= 0) {
                return message.type();
            }
        }
    }
}
