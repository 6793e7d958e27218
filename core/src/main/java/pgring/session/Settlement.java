package pgring.session;

import org.jspecify.annotations.Nullable;
import pgring.protocol.Exchange;
import pgring.protocol.OwnQuery;
import pgring.protocol.Pin;
import pgring.protocol.ServerSettings;
import pgring.server.ServerConnection;

/** After a transaction that may have changed the session: reads its state back, and moves LISTEN to the pool's hub. */
final class Settlement {
    private final Loan loan;
    private final PooledClient client;
    private final Exchange exchange;

    /** What to do once the server's input has been handled. */
    private @Nullable Runnable next;

    Settlement(Loan loan, PooledClient client, ServerConnection server) {
        this.loan = loan;
        this.client = client;
        exchange = server.exchange();
    }

    void begin() {
        exchange.settings().readBack(found -> next = () -> onReadBack(found));
        advance();
    }

    void advance() {
        Runnable step = next;
        next = null;
        if (step != null) {
            step.run();
        }
    }

    private void onReadBack(ServerSettings.ReadBack found) {
        boolean unchanged = !found.movesChannels() && found.sharedChannels().equals(client.session.sharedChannels());
        if (found.failure() != null || (unchanged && !found.notified())) {
            loan.onSettled(found.failure());
            return;
        }
        if (client.listening == null) {
            client.listening = new Listening(client);
        }
        client.listening.change(found.sharedChannels(), heard -> {
            if (loan.isSettling()) {
                onHubAnswered(found.movesChannels(), heard);
            }
        });
    }

    private void onHubAnswered(boolean movesChannels, boolean heard) {
        if (movesChannels && heard) {
            exchange.run(
                    new OwnQuery().prepare("UNLISTEN *").execute(), done -> next = () -> loan.onSettled(done.error()));
            return;
        }
        if (movesChannels) {
            client.session.pin(Pin.LISTEN);
        }
        loan.onSettled(null);
    }
}
