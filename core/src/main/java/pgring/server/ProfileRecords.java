package pgring.server;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import pgring.handover.Fields;
import pgring.pool.LoginProfile;

/** Login profiles as hand-over records, for one shard. Thousands of clients share a few, so the last ones are remembered. */
final class ProfileRecords {
    private static final int MAX_REMEMBERED = 64;

    private final IdentityHashMap<LoginProfile, byte[]> written = new IdentityHashMap<>(1);
    private final Map<ByteBuffer, LoginProfile> read = new HashMap<>();

    byte[] write(LoginProfile profile) {
        if (written.size() > MAX_REMEMBERED) {
            written.clear();
        }
        return written.computeIfAbsent(profile, ProfileRecords::encode);
    }

    LoginProfile read(byte[] bytes) {
        if (read.size() > MAX_REMEMBERED) {
            read.clear();
        }
        return read.computeIfAbsent(ByteBuffer.wrap(bytes), _ -> decode(Fields.parse(bytes)));
    }

    private static byte[] encode(LoginProfile profile) {
        Fields record = new Fields()
                .put("cluster", profile.cluster())
                .put("database", profile.database())
                .put("role_name", profile.roleName())
                .put("role", profile.role())
                .put("superuser", profile.superuser())
                .put("defaults", profile.defaults())
                .put("settings_hash", profile.settingsHash());
        if (profile.values() != null) {
            Fields values = new Fields();
            profile.values()
                    .forEach((name, value) -> values.put(
                            "value",
                            new Fields()
                                    .put("name", name)
                                    .put("current", value.current())
                                    .put("built_in", value.builtIn())
                                    .put("settable", value.settable())));
            record.put("values", values);
        }
        return record.toBytes();
    }

    private static LoginProfile decode(Fields record) {
        Map<String, LoginProfile.Value> values = new HashMap<>();
        for (Fields each : record.nested("values").allNested("value")) {
            values.put(
                    each.text("name"),
                    new LoginProfile.Value(each.text("current"), each.text("built_in"), each.flag("settable")));
        }
        return new LoginProfile(
                record.text("cluster"),
                record.text("database"),
                record.text("role_name"),
                record.text("role"),
                record.flag("superuser"),
                record.parameters("defaults"),
                record.integer("settings_hash"),
                record.has("values") ? values : null);
    }
}
