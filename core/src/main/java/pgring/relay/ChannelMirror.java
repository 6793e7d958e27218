package pgring.relay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.Consequence;
import pgring.pipeline.OwnQuery;
import pgring.pipeline.Requests;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.Unlistens;
import pgring.wire.PgError;

/**
 * Lets an UNLISTEN in a routine reach the channels of the shared connection. No tag shows whether it ran, so the server
 * listens to those channels too, just before the call. The read-back then finds which of them are left.
 */
final class ChannelMirror implements Consequence<Set<String>> {
    private static final byte[] NAME = Requests.reserved("listen");
    private static final byte[] NO_ARGUMENTS = new byte[6];

    private final ServerSession server;
    private final Requests requests;
    private final Unlistens unlistens;
    private boolean underWay;

    ChannelMirror(ServerSession server, Requests requests, Unlistens unlistens) {
        this.server = server;
        this.requests = requests;
        this.unlistens = unlistens;
    }

    /** Has the server stop listening to these. */
    static OwnQuery removal(Set<String> channels) {
        OwnQuery query = new OwnQuery();
        channels.forEach(
                channel -> query.prepare("UNLISTEN " + identifier(channel)).execute());
        return query;
    }

    boolean isNeeded(Verdict verdict, ClientState client) {
        // The scanner gives a nested UNLISTEN both effects, and lists only those at the top level.
        return verdict.has(Effect.LISTEN)
                && verdict.has(Effect.RELEASE)
                && (verdict.has(Effect.RUNS_ROUTINE) || verdict.unlistened().isEmpty())
                && !client.sharedChannels().isEmpty()
                && !underWay
                && !unlistens.areMirrored();
    }

    /** Comes before a text is run. In a batch of their own, the hidden requests cannot make the server skip a Query. */
    void before(Verdict verdict, ClientState client, boolean simpleQuery) {
        if (!isNeeded(verdict, client) || (simpleQuery && server.pipeline.isInBatch())) {
            return;
        }
        boolean unicode = "UTF8".equals(server.reported().get("server_encoding"));
        Set<String> channels = unlistens.untouchedOf(client).stream()
                .filter(channel -> unicode || channel.chars().allMatch(c -> c < 0x80))
                .collect(Collectors.toUnmodifiableSet());
        if (channels.isEmpty()) {
            return;
        }
        underWay = true;
        unlistens.onMirrorSent(channels);
        for (String channel : channels) {
            requests.close(NAME).silent(simpleQuery);
            requests.parse(NAME, "LISTEN " + identifier(channel)).silent(simpleQuery);
            requests.bind(NAME, NAME, NO_ARGUMENTS).silent(simpleQuery);
            requests.execute(NAME).silent(simpleQuery);
            requests.closePortal(NAME).silent(simpleQuery);
        }
        requests.close(NAME).silent(simpleQuery).then(this, channels);
        if (simpleQuery) {
            requests.sync();
        }
    }

    @Override
    public void commit(Set<String> channels) {
        underWay = false;
        unlistens.onMirrored(channels);
    }

    @Override
    public void undo(Set<String> channels, @Nullable PgError error) {
        underWay = false;
    }

    /** In escapes, which mean the same in every client encoding. */
    private static String identifier(String rawName) {
        return new String(rawName.getBytes(ISO_8859_1), UTF_8)
                .codePoints()
                .mapToObj("\\+%06x"::formatted)
                .collect(Collectors.joining("", "U&\"", "\""));
    }
}
