package pgring.fuzz.differential;

import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import pgring.fuzz.differential.Recording.Connect;
import pgring.fuzz.differential.Recording.Exchange;
import pgring.fuzz.differential.Recording.Leave;
import pgring.fuzz.differential.Recording.Notified;
import pgring.fuzz.differential.Recording.Raced;
import pgring.fuzz.differential.Recording.Step;
import pgring.testkit.Io;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.ServerError;

/** Sends a recording's bytes through pgring, and stops at the first thing that differs. */
final class Replay {
    private static final char WITNESS = '*';

    private final Stage stage;
    private final Login login;
    private final Map<Character, Client> clients = new HashMap<>();

    /** A known difference has made the rest of the recording meaningless. */
    private boolean diverged;

    /** A Bind may have got the error of its hidden Parse, and so made no portal. */
    private boolean bindFailedEarly;

    private Replay(Stage stage, Login login) {
        this.stage = stage;
        this.login = login;
    }

    /** The first difference from a direct connection, if there is one. */
    static Optional<String> difference(List<Step> recording, Stage stage, Setup setup) {
        stage.reset();
        Replay replay = new Replay(stage, stage.newPool(setup));
        String where = "at the start";
        try (Bystanders bystanders = new Bystanders(replay.login, stage.cleanSession())) {
            if (setup != Setup.SESSION_MODE
                    && recording.stream().anyMatch(step -> step instanceof Notified || step instanceof Raced)) {
                replay.startWitness();
            }
            for (Step step : recording) {
                where = step instanceof Exchange exchange ? "at " + exchange.turn() : "at " + step;
                replay.play(step);
                if (replay.diverged) {
                    break;
                }
                if (step instanceof Exchange && replay.clients.containsKey(WITNESS)) {
                    replay.awaitSharedConnection();
                }
                if (setup.changesServers && !(step instanceof Notified)) {
                    bystanders.changeServers();
                }
            }
            where = "after every client has left";
            List.copyOf(replay.clients.keySet())
                    .forEach(name -> replay.clients.remove(name).wire.close());
            replay.awaitLocks("0");
            bystanders.checkWholePool();
            return stage.complaint(setup);
        } catch (IllegalStateException | UncheckedIOException | ServerError difference) {
            return Optional.of(where + "\n" + difference.getMessage());
        } finally {
            replay.clients.values().forEach(client -> client.wire.drop());
        }
    }

    static void expect(String what, Object direct, Object pooled) {
        if (!direct.equals(pooled)) {
            throw new IllegalStateException(what + " differ\n  direct: " + direct + "\n  pooled: " + pooled);
        }
    }

    private void play(Step step) {
        switch (step) {
            case Connect(char name, List<String> parameters, Map<String, String> reported) -> {
                clients.put(name, new Client(login, parameters));
                expectReported(reported, clients.get(name));
            }
            case Leave(char name, boolean politely, String locks) -> {
                Client client = clients.remove(name);
                if (politely) {
                    client.wire.close();
                } else {
                    client.wire.drop();
                }
                awaitLocks(locks);
            }
            case Exchange exchange -> exchange(exchange);
            case Raced(char name) -> clients.get(name).forgetNotifications();
            case Notified(char name, List<String> notifications) -> {
                Client client = clients.get(name);
                while (client.notifications.size() < notifications.size()) {
                    Message message = client.read();
                    expect("message types", 'A', message.type());
                }
                List<String> heard = client.mayHearSooner
                        ? client.notifications.subList(0, notifications.size())
                        : client.notifications;
                if (!KnownDifferences.isOtherOrderOfChannels(notifications, heard)) {
                    expect("notifications", notifications, heard);
                }
            }
        }
    }

    private void startWitness() {
        clients.put(WITNESS, new Client(login, List.of()));
        clients.get(WITNESS).wire.value("listen witness");
    }

    /** Waits until the shared connection has passed on all that came before, so that the next turn does not race it. */
    private void awaitSharedConnection() {
        stage.notifyChannel("witness");
        clients.get(WITNESS).wire.until('A');
    }

    private void exchange(Exchange exchange) {
        Client client = clients.get(exchange.turn().client());
        client.send(Recording.bytes(exchange.turn()), exchange.turn().pieceSize());
        if (exchange.turn().toString().contains("create or replace function")) {
            clients.values().forEach(other -> other.missedAReplacement |= !other.equals(client) && !other.isIdle);
        }
        client.mayHearSooner |=
                exchange.turn().pieceSize() > 0 && exchange.turn().toString().contains("execute");
        List<String> replies = new ArrayList<>();
        try {
            for (String expected : exchange.replies()) {
                String reply = Client.show(client.reply());
                String cause = exchange.causes().get(replies.size());
                client.executedSinceSync =
                        cause.startsWith("execute") || (client.executedSinceSync && !cause.equals("sync"));
                if (cause.matches("parse\\S* . execute b")) {
                    client.executing.add(cause.split(" ", -1)[1]);
                }
                boolean otherError = KnownDifferences.isOtherOfTwoErrors(expected, reply);
                bindFailedEarly |= otherError || KnownDifferences.mayBeOfAHiddenParse(reply, cause);
                boolean excused = otherError
                        || KnownDifferences.isLockErrorWithAPosition(expected, reply)
                        || KnownDifferences.executesThePortalOfAFailedQuery(expected, reply);
                boolean hadFailed = client.hasFailed;
                client.hasFailed =
                        expected.startsWith("Z") ? expected.equals("Z E") : hadFailed || expected.startsWith("E");
                replies.add(excused ? expected : reply);
                if (!replies.getLast().equals(expected)) {
                    diverged = KnownDifferences.isRefusedForItsSpelling(reply)
                            || KnownDifferences.isRefusedForItsReset(reply)
                            || (client.missedAReplacement
                                    && KnownDifferences.runsTheRoutineOfItsTransactionsStart(expected, reply))
                            || (bindFailedEarly && KnownDifferences.lacksThePortalOfAFailedBind(expected, reply))
                            || (client.executedSinceSync
                                    && KnownDifferences.commitsBehindAnExecute(expected, reply, cause))
                            || (hadFailed && KnownDifferences.executesBehindAFailedTransaction(reply, cause))
                            || KnownDifferences.failsBeforeItsExecute(expected, reply, cause, client.executing)
                            || KnownDifferences.failsBeforeItsQuery(reply, cause)
                            || KnownDifferences.isInvalidUnnamedWithoutParameters(expected, reply, cause)
                            || KnownDifferences.isUndescribedStaleUnnamed(expected, cause);
                    break;
                }
                client.isIdle = expected.equals("Z I");
                client.missedAReplacement &= !client.isIdle;
            }
        } catch (UncheckedIOException silence) {
            replies.add(silence.getMessage());
        }
        client.mayHearSooner &= !client.isIdle;
        if (!diverged) {
            expect("replies", exchange.replies(), replies);
            expectReported(exchange.reported(), client);
        }
    }

    private static void expectReported(Map<String, String> direct, Client client) {
        if (!direct.isEmpty()) {
            Map<String, String> expected = new TreeMap<>(direct);
            Map<String, String> actual = new TreeMap<>(client.wire.parameters());
            expected.entrySet().removeIf(same -> actual.remove(same.getKey(), same.getValue()));
            expect("reported parameters", expected, actual);
        }
    }

    private void awaitLocks(String count) {
        Io.await(Stage.PATIENCE, () -> stage.locks().equals(count), () -> "the client's locks to be released");
    }
}
