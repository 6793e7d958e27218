package pgring.config;

import java.nio.file.Path;
import java.util.List;

/** The hba and ident files of one configuration, which are read together since rules name maps. */
record AccessRules(Hba hba, Ident ident, List<Path> files, List<String> notices) {
    static AccessRules load(Settings settings) {
        Reading reading = new Reading();
        if (settings.get(Keys.AUTH_TYPE) != AuthType.HBA) {
            if (!settings.get(Keys.AUTH_HBA_FILE).isEmpty()) {
                reading.notice(settings.describe(Keys.AUTH_HBA_FILE) + " is not read, as auth_type is not hba");
            }
            return new AccessRules(Hba.EMPTY, Ident.EMPTY, List.of(), reading.notices());
        }
        Ident ident = Ident.parse(lines(Keys.AUTH_IDENT_FILE, settings, reading));
        Hba hba = new HbaReader(reading, ident).read(lines(Keys.AUTH_HBA_FILE, settings, reading));
        if (hba.isEmpty()) {
            reading.notice(settings.describe(Keys.AUTH_HBA_FILE) + " holds no rules, so every client is refused");
        }
        return new AccessRules(hba, ident, reading.files(), reading.notices());
    }

    private static List<Line> lines(Key<String> key, Settings settings, Reading reading) {
        String name = settings.get(key);
        return name.isEmpty()
                ? List.of()
                : ConfigException.at(settings.describe(key), () -> reading.lines(Path.of(name), 0));
    }
}
