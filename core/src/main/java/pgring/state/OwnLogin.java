package pgring.state;

import java.util.Collection;
import java.util.Objects;
import java.util.Set;
import pgring.sql.Verdict.PossibleReset;
import pgring.wire.Parameters;

/**
 * Chooses the startup parameters that a client's backend must itself be started with. Nothing else changes what a reset returns
 * to, and nothing can come between a reset in a routine and that routine's next step.
 */
final class OwnLogin {
    /** In a startup packet these are no settings, or have no effect. Nearly every application has a name of its own. */
    private static final Set<String> NEVER =
            Set.of("user", "database", "options", "replication", "session_authorization", "application_name");

    private OwnLogin() {}

    /** The client's startup parameters that these {@link PossibleReset}s concern. */
    static Parameters valuesResetBy(Collection<String> resets, ClientState client) {
        return client.startup.only(
                name -> matters(name, client) && resets.stream().anyMatch(reset -> concerns(reset, name, client)));
    }

    private static boolean concerns(String reset, String name, ClientState client) {
        return PossibleReset.covers(PossibleReset.settingOf(reset), name)
                || (PossibleReset.mayCover(reset, name)
                        && !client.rules().neverReset().contains(name));
    }

    static boolean matters(String name, ClientState client) {
        return !NEVER.contains(name)
                && !name.startsWith("_pq_.")
                && !(name.equals("client_encoding")
                        && Objects.equals(client.told().get(name), client.told().get("server_encoding")));
    }
}
