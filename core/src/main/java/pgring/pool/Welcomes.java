package pgring.pool;

import java.util.Locale;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import pgring.wire.Parameters;

/** What servers reported under recent sets of startup parameters, so that a login needs no server. Lock-free. */
public final class Welcomes {
    private static final int SLOTS = 64;
    private static final String APPLICATION_NAME = "application_name";

    private record Entry(Parameters startup, Parameters reported) {}

    private final AtomicReferenceArray<@Nullable Entry> entries = new AtomicReferenceArray<>(SLOTS);
    private volatile @Nullable Entry plain;
    private volatile boolean outdated;

    /** What to tell a client with these startup parameters, or null if only a server can say. */
    public @Nullable Parameters find(Parameters startup) {
        Parameters key = keyOf(startup);
        Entry entry = key.size() == 0 ? plain : entries.get(slotOf(key));
        return outdated || entry == null || !entry.startup.equals(key) ? null : named(entry.reported, startup);
    }

    /** The best that can be said without a server, or null if none has ever logged in. The first query corrects it. */
    public @Nullable Parameters guess(Parameters startup) {
        Parameters key = keyOf(startup);
        Entry exact = entries.get(slotOf(key));
        Entry base = plain;
        if (exact != null && exact.startup.equals(key)) {
            return named(exact.reported, startup);
        }
        if (base == null) {
            return null;
        }
        Parameters guessed = base.reported;
        for (int i = 0; i < base.reported.size(); i++) {
            String name = base.reported.name(i);
            String asked = startup.get(name.toLowerCase(Locale.ROOT));
            if (asked != null) {
                guessed = guessed.with(name, name.equals("client_encoding") ? encodingName(asked) : asked);
            }
        }
        return guessed;
    }

    /** A server with no client's settings has reported this. If it differs from the last, so may everything that was learned. */
    public void onPlainSession(Parameters reported) {
        Entry before = plain;
        plain = new Entry(Parameters.NONE, reported);
        if (before != null && (outdated || !before.reported.equals(reported))) {
            for (int i = 0; i < SLOTS; i++) {
                entries.set(i, null);
            }
        }
        outdated = false;
    }

    /** The role or its defaults have changed, so what was learned is only a guess until a new server has logged in. */
    void outdate() {
        outdated = true;
    }

    public void learn(Parameters startup, Parameters reported) {
        Parameters key = keyOf(startup);
        Entry base = plain;
        String defaultName = base == null ? null : base.reported.get(APPLICATION_NAME);
        boolean nameInKey = key.get(APPLICATION_NAME) != null;
        Entry entry = new Entry(
                key, nameInKey || defaultName == null ? reported : reported.with(APPLICATION_NAME, defaultName));
        if (key.size() == 0) {
            plain = entry;
        } else {
            entries.set(slotOf(key), entry);
        }
    }

    /** An ordinary application_name is reported as given, so it need not tell entries apart. */
    private static Parameters keyOf(Parameters startup) {
        String name = startup.get(APPLICATION_NAME);
        return name != null && isReportedAsGiven(name) ? startup.without(APPLICATION_NAME) : startup;
    }

    private static Parameters named(Parameters reported, Parameters startup) {
        String name = startup.get(APPLICATION_NAME);
        return name != null && isReportedAsGiven(name) ? reported.with(APPLICATION_NAME, name) : reported;
    }

    private static boolean isReportedAsGiven(String name) {
        boolean ordinary = name.length() < 64;
        for (int i = 0; ordinary && i < name.length(); i++) {
            ordinary = name.charAt(i) >= ' ' && name.charAt(i) <= '~';
        }
        return ordinary;
    }

    private static String encodingName(String asked) {
        String name = asked.toUpperCase(Locale.ROOT).replace("-", "").replace("'", "");
        return name.equals("UNICODE") ? "UTF8" : name;
    }

    private static int slotOf(Parameters key) {
        return Math.floorMod(key.hashCode(), SLOTS);
    }
}
