package pgring.config;

import java.nio.file.Path;
import java.util.List;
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
    static final List<Key<?>> KEYS = List.of(Keys.AUTH_TYPE, Keys.AUTH_HBA_FILE, Keys.AUTH_IDENT_FILE);

    static AccessRules load(Settings settings) {
        Reading reading = new Reading();
        if (settings.get(Keys.AUTH_TYPE) != AuthType.HBA) {
            if (!settings.get(Keys.AUTH_HBA_FILE).isEmpty()) {
                reading.notice(settings.describe(Keys.AUTH_HBA_FILE) + " is not read, as auth_type is not hba");
            }
            AuthRule forAll =
                    new AuthRule(AuthMethod.valueOf(settings.get(Keys.AUTH_TYPE).name()), null, "auth_type");
            return new AccessRules(forAll, Hba.EMPTY, Ident.EMPTY, List.of(), reading.notices());
        }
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
