package pgring.pool;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgring.collect.Interner;
import pgring.wire.Parameters;

/**
 * What PostgreSQL settles at a login and a backend then keeps for life: its role and its defaults. Immutable.
 *
 * @param cluster the system identifier, within which oids can be compared; without the catalog, the server's address
 * @param database its oid, or "" if the role may not read the catalog
 * @param roleName with one char for each byte
 * @param role its oid
 * @param defaults what ALTER ROLE and ALTER DATABASE have set, by lower-case name
 * @param settingsHash stands for the defaults if the role may not read the catalog
 * @param values the settings that differ from PostgreSQL's built-in values; null until a new backend has told them
 */
public record LoginProfile(
        String cluster,
        String database,
        String roleName,
        String role,
        boolean superuser,
        Parameters defaults,
        int settingsHash,
        @Nullable Map<String, Value> values) {

    /** Thousands of pools have the same. */
    private static final Interner<Map<String, Value>> VALUES = new Interner<>();

    public LoginProfile {
        cluster = cluster.intern();
        database = database.intern();
        roleName = roleName.intern();
        values = values == null ? null : VALUES.intern(values);
    }

    /** One setting of a new backend, and whether the role may set it. */
    public record Value(String current, String builtIn, boolean settable) {}

    public boolean isFromCatalog() {
        return !database.isEmpty();
    }

    public LoginProfile withValues(@Nullable Map<String, Value> read) {
        return new LoginProfile(cluster, database, roleName, role, superuser, defaults, settingsHash, read);
    }

    /** Whether the two are equal but for their values. */
    public boolean isSameAs(LoginProfile other) {
        return isOfCluster(other)
                && database.equals(other.database)
                && roleName.equals(other.roleName)
                && role.equals(other.role)
                && superuser == other.superuser
                && defaults.equals(other.defaults)
                && settingsHash == other.settingsHash;
    }

    public boolean isOfCluster(LoginProfile other) {
        return cluster.equals(other.cluster);
    }

    /** Whether the role's name has passed to another role between the two. */
    public boolean hasOtherRoleThan(LoginProfile other) {
        return isOfCluster(other) && !role.equals(other.role);
    }

    /** The settings that give a backend of the other profile the defaults of this one, as far as the role may set them. */
    public Parameters defaultsKeptUnder(LoginProfile other) {
        if (!isOfCluster(other) || !database.equals(other.database)) {
            return Parameters.NONE;
        }
        Map<String, String> kept = new HashMap<>();
        Parameters named = defaults.overlaidWith(other.defaults);
        for (int i = 0; i < named.size(); i++) {
            String name = named.name(i);
            String value = Objects.equals(defaults.get(name), other.defaults.get(name)) ? null : valueOf(name, other);
            if (value != null) {
                kept.put(name, value);
            }
        }
        return Parameters.of(kept);
    }

    /** Only profiles of one origin can be compared. A pool has several if its hosts are separate clusters. */
    String origin() {
        return (cluster + "/" + database).intern();
    }

    /** What the setting is under this profile, or null if that is unknown or out of the role's reach. */
    public @Nullable String valueOf(String name, LoginProfile other) {
        Map<String, Value> ours = requireNonNullElse(values, Map.of());
        Value own = ours.get(name);
        Value theirs = other.values == null ? null : other.values.get(name);
        if (own != null) {
            return own.settable && (theirs == null || theirs.settable) ? own.current : null;
        }
        if (theirs != null) {
            return theirs.settable && !ours.isEmpty() ? theirs.builtIn : null;
        }
        // PostgreSQL lists neither the role nor custom settings.
        if (name.equals("role")) {
            return requireNonNullElse(defaults.get(name), "none");
        }
        return name.indexOf('.') < 0 ? null : requireNonNullElse(defaults.get(name), "");
    }
}
