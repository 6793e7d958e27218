package pgring.config;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The hba and ident files of one configuration, which are read together since rules name maps.
 *
 * @param forAll the one rule that {@code auth_type} makes, unless that is {@code hba}
 */
record AccessRules(@Nullable AuthRule forAll, Hba hba, Ident ident, List<Path> files, List<String> notices) {
    /** The keys that the rules are made from. */
    static final List<Key<?>> KEYS = List.of(
            Keys.AUTH_TYPE,
            Keys.AUTH_HBA_FILE,
            Keys.AUTH_IDENT_FILE,
            Keys.AUTH_LDAP_OPTIONS,
            Keys.AUTH_PAM_OPTIONS,
            Keys.AUTH_OAUTH_OPTIONS,
            Keys.AUTH_GSS_OPTIONS,
            Keys.KRB_SERVER_KEYFILE);

    private static final Map<AuthMethod, Key<String>> OPTIONS = Map.of(
            AuthMethod.LDAP, Keys.AUTH_LDAP_OPTIONS,
            AuthMethod.PAM, Keys.AUTH_PAM_OPTIONS,
            AuthMethod.OAUTH, Keys.AUTH_OAUTH_OPTIONS,
            AuthMethod.GSS, Keys.AUTH_GSS_OPTIONS);

    static AccessRules load(Settings settings) {
        Reading reading = new Reading();
        AuthType type = settings.get(Keys.AUTH_TYPE);
        OPTIONS.forEach((method, key) -> {
            if (!method.name().equals(type.name()) && !settings.get(key).isEmpty()) {
                reading.notice(settings.describe(key) + " is not used, as auth_type is not " + method.keyword());
            }
        });
        AccessRules access = type == AuthType.HBA ? fromHbaFile(settings, reading) : fromType(type, settings, reading);
        if (settings.get(Keys.KRB_SERVER_KEYFILE).isEmpty()
                && access.rules().stream().anyMatch(rule -> rule.method() == AuthMethod.GSS)) {
            throw new ConfigException(settings.describe(Keys.AUTH_TYPE) + ": the method gss needs krb_server_keyfile");
        }
        return access;
    }

    List<AuthRule> rules() {
        return forAll != null ? List.of(forAll) : hba.rules();
    }

    private static AccessRules fromType(AuthType type, Settings settings, Reading reading) {
        if (!settings.get(Keys.AUTH_HBA_FILE).isEmpty()) {
            reading.notice(settings.describe(Keys.AUTH_HBA_FILE) + " is not read, as auth_type is not hba");
        }
        AuthMethod method = AuthMethod.valueOf(type.name());
        Ident ident = method == AuthMethod.OAUTH || method == AuthMethod.GSS
                ? Ident.parse(lines(Keys.AUTH_IDENT_FILE, settings, reading))
                : Ident.EMPTY;
        Key<String> key = OPTIONS.get(method);
        AuthRule forAll = key == null
                ? new AuthRule(method, null, null, "auth_type")
                : ConfigException.at(
                        settings.isSet(key) ? settings.describe(key) : settings.describe(Keys.AUTH_TYPE) + ": " + key,
                        () -> RuleOptions.rule(method, new Fields(settings.get(key)), ident, "auth_type"));
        return new AccessRules(forAll, Hba.EMPTY, ident, reading.files(), reading.notices());
    }

    private static AccessRules fromHbaFile(Settings settings, Reading reading) {
        Ident ident = Ident.parse(lines(Keys.AUTH_IDENT_FILE, settings, reading));
        Hba hba = new HbaReader(reading, ident).read(lines(Keys.AUTH_HBA_FILE, settings, reading));
        if (hba.isEmpty()) {
            reading.notice(settings.describe(Keys.AUTH_HBA_FILE) + " holds no rules, so every client is refused");
        }
        return new AccessRules(null, hba, ident, reading.files(), reading.notices());
    }

    /** Reads the same files again. One that is broken is reported, and keeps its old contents. */
    AccessRules reload(Settings settings, Consumer<ConfigException> onBroken) {
        try {
            return load(settings);
        } catch (ConfigException e) {
            onBroken.accept(e);
        }
        // At most one of the two files is valid.
        Reading reading = new Reading();
        Ident newIdent = ConfigException.orElse(
                ident, onBroken, () -> Ident.parse(lines(Keys.AUTH_IDENT_FILE, settings, reading)));
        Hba newHba = ConfigException.orElse(
                hba,
                onBroken,
                () -> new HbaReader(reading, newIdent).read(lines(Keys.AUTH_HBA_FILE, settings, reading)));
        List<Path> watched = Stream.concat(files.stream(), reading.files().stream())
                .distinct()
                .toList();
        return new AccessRules(forAll, newHba, newIdent, watched, notices);
    }

    private static List<Line> lines(Key<String> key, Settings settings, Reading reading) {
        String name = settings.get(key);
        return name.isEmpty()
                ? List.of()
                : ConfigException.at(settings.describe(key), () -> reading.lines(Path.of(name), 0));
    }
}
