package pgring.pool;

import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.wire.Parameters;

/** What servers reported under recent sets of startup parameters, so that a login needs no server. Lock-free. */
public final class Welcomes {
    private static final int MAX_ENTRIES = 64;

    /** Entries outlast their clients, so a client with more startup parameters than this always asks a server. */
    private static final int MAX_KEY_BYTES = 4096;

    private static final String APPLICATION_NAME = "application_name";
    private static final String AUTHORIZATION = "session_authorization";

    private record Entry(Parameters startup, Parameters reported) {
        int footprint() {
            return startup.footprint() + reported.chars();
        }
    }

    /** The report without startup parameters. The user is kept apart, so that the pools of thousands of users share the rest. */
    private record Plain(Parameters common, @Nullable String user) {
        static Plain of(Parameters reported) {
            String user = reported.get(AUTHORIZATION);
            return new Plain(user == null ? reported : reported.with(AUTHORIZATION, ""), user);
        }

        Parameters reported() {
            return user == null ? common : common.with(AUTHORIZATION, user);
        }
    }

    /** Newest first. */
    private final AtomicReference<List<Entry>> entries = new AtomicReference<>(List.of());

    private volatile @Nullable Plain plain;
    private volatile boolean outdated;

    /** What to tell a client with these startup parameters, or null if only a server can say. */
    public @Nullable Parameters find(Parameters startup) {
        Parameters key = keyOf(startup);
        Plain base = plain;
        if (key.size() == 0) {
            return outdated || base == null ? null : named(base.reported(), startup);
        }
        Entry entry = entryOf(key);
        return outdated || entry == null ? null : named(entry.reported, startup);
    }

    /** The best that can be said without a server, or null if none has ever logged in. The first query corrects it. */
    public @Nullable Parameters guess(Parameters startup) {
        Parameters key = keyOf(startup);
        Entry exact = entryOf(key);
        Plain base = plain;
        if (exact != null) {
            return named(exact.reported, startup);
        }
        if (base == null) {
            return null;
        }
        Parameters guessed = base.reported();
        for (int i = 0; i < base.common.size(); i++) {
            String name = base.common.name(i);
            String asked = startup.get(name.toLowerCase(Locale.ROOT));
            if (asked != null) {
                guessed = guessed.with(name, name.equals("client_encoding") ? encodingName(asked) : asked);
            }
        }
        return guessed;
    }

    /** A server with no client's settings has reported this. If it differs from the last, so may everything that was learned. */
    public void onPlainSession(Parameters reported) {
        Plain before = plain;
        Plain now = Plain.of(reported);
        plain = now;
        if (before != null && (outdated || !before.equals(now))) {
            entries.set(List.of());
        }
        outdated = false;
    }

    /** The role or its defaults have changed, so what was learned is only a guess until a new server has logged in. */
    void outdate() {
        outdated = true;
    }

    public void learn(Parameters startup, Parameters reported) {
        Parameters key = keyOf(startup);
        Plain base = plain;
        String defaultName = base == null ? null : base.common.get(APPLICATION_NAME);
        boolean nameInKey = key.get(APPLICATION_NAME) != null;
        Entry entry = new Entry(
                key, nameInKey || defaultName == null ? reported : reported.with(APPLICATION_NAME, defaultName));
        if (key.size() == 0) {
            plain = Plain.of(entry.reported);
        } else if (key.footprint() <= MAX_KEY_BYTES) {
            entries.updateAndGet(known -> Stream.concat(
                            Stream.of(entry), known.stream().filter(other -> !other.startup.equals(key)))
                    .limit(MAX_ENTRIES)
                    .toList());
        }
    }

    /** What the entries for clients with startup parameters take. */
    int footprint() {
        List<Entry> known = entries.get();
        int bytes = 0;
        for (int i = 0; i < known.size(); i++) {
            bytes += known.get(i).footprint();
        }
        return bytes;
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

    private @Nullable Entry entryOf(Parameters key) {
        for (Entry entry : entries.get()) {
            if (entry.startup.equals(key)) {
                return entry;
            }
        }
        return null;
    }
}
