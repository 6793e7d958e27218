package pgring.relay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import pgring.pipeline.Consequence;
import pgring.pipeline.OwnQuery;
import pgring.pipeline.Requests;
import pgring.sql.Command;
import pgring.sql.Command.Savepoint.Kind;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.Unlistens;

/**
 * Lets an UNLISTEN in a routine reach the channels of the shared connection. No tag shows whether it ran, so the server
 * listens to those channels too, just before the call. The read-back then finds which of them are left.
 */
final class ChannelMirror implements Consequence<Set<String>> {
    private static final byte[] NAME = Requests.reserved("listen");

    private static final Consequence<Unlistens> COMMITTED = new Consequence<>() {
        @Override
        public void commit(Unlistens changes) {
            changes.commit();
        }
    };

    private final ServerSession server;
    private final Requests requests;
    private final Unlistens unlistens;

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
                && !unlistens.haveLastingMirror();
    }

    /** Any UNLISTEN or mirror that was sent before must have been answered. */
    void beforeBind(ClientState client) {
        if (!unlistens.areMirrored()) {
            send(nameable(unlistens.untouchedOf(client)), false);
        }
    }

    /** All of the client's earlier requests must have been answered, and the verdict must have its savepoints. */
    void beforeQuery(Verdict verdict, ClientState client, QueryRewrite rewrite) {
        Set<String> untouched = nameable(unlistens.untouchedOf(client));
        if (!server.pipeline.isInTransaction() && !server.pipeline.isInBatch()) {
            send(untouched, true);
            return;
        }
        // Within a transaction, a ROLLBACK in the text takes the mirror back, so another must follow it.
        boolean neededInFront = !unlistens.areMirrored();
        Set<String> defined = new HashSet<>();
        for (Command command : verdict.commands()) {
            if (!(command instanceof Command.Savepoint(Kind kind, String name, int statement))) {
                continue;
            }
            boolean failedCommit = kind == Kind.COMMIT && statement == 0 && unlistens.hasFailed();
            if (kind == Kind.ROLLBACK || failedCommit) {
                insert(rewrite, statement + 1, nameable(unlistens.remainingOf(client)));
                neededInFront &= statement > 0;
            } else if (kind == Kind.ROLLBACK_TO && !defined.contains(name) && !unlistens.mirrorOutlives(name)) {
                insert(rewrite, statement + 1, nameable(unlistens.untouchedAt(name, client)));
                neededInFront &= statement > 0;
            } else if (kind == Kind.DEFINE) {
                defined.add(name);
            } else if (kind == Kind.COMMIT) {
                break;
            }
        }
        if (neededInFront) {
            insert(rewrite, 0, untouched);
        }
    }

    private void insert(QueryRewrite rewrite, int after, Set<String> channels) {
        if (!channels.isEmpty()) {
            unlistens.onMirrorSent(channels);
            rewrite.add(
                    after,
                    channels.stream()
                            .map(channel -> "LISTEN " + identifier(channel))
                            .toList(),
                    () -> unlistens.onMirrored(channels));
        }
    }

    /** In a batch of their own, the hidden requests commit at once, and cannot make the server skip a Query. */
    private void send(Set<String> channels, boolean ownBatch) {
        if (channels.isEmpty()) {
            return;
        }
        unlistens.onMirrorSent(channels);
        channels.forEach(channel -> requests.run(NAME, "LISTEN " + identifier(channel), ownBatch));
        requests.close(NAME).silent(ownBatch).then(this, channels);
        if (ownBatch) {
            requests.sync().then(COMMITTED, unlistens);
        }
    }

    private Set<String> nameable(Set<String> channels) {
        boolean unicode = "UTF8".equals(server.reported().get("server_encoding"));
        return channels.stream()
                .filter(channel -> unicode || channel.chars().allMatch(c -> c < 0x80))
                .collect(Collectors.toUnmodifiableSet());
    }

    @Override
    public void commit(Set<String> channels) {
        unlistens.onMirrored(channels);
    }

    /** In escapes, which mean the same in every client encoding. */
    private static String identifier(String rawName) {
        return new String(rawName.getBytes(ISO_8859_1), UTF_8)
                .codePoints()
                .mapToObj("\\+%06x"::formatted)
                .collect(Collectors.joining("", "U&\"", "\""));
    }
}
