package pgring.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgring.handover.Fields;

/**
 * What proves a user's identity: a password, its MD5 hash, or a SCRAM verifier. Shards may share one.
 *
 * <p>It remembers the keys derived from it, so keep one object per user for as long as the text stays the same.
 * {@link #equals} compares what is stored, in constant time; a verifier equals itself with a ClientKey added.
 */
public final class Secret {
    /** The forms that a secret takes. */
    public enum Kind {
        PLAINTEXT,
        MD5,
        SCRAM
    }

    private static final Pattern MD5_HASH = Pattern.compile("md5[0-9a-f]{32}");
    private static final Pattern VERIFIER = Pattern.compile("SCRAM-SHA-256\\$([1-9]\\d{0,9}):([^$]+)\\$([^:]+):(.+)");
    private static final byte[] MD5_PREFIX = {'m', 'd', '5'};

    private final Kind kind;
    /** The password, the digits of the hash, or the text of the verifier. */
    private final byte[] stored;

    private final @Nullable ScramKeys verifier;
    private final DerivedKeys derived = new DerivedKeys();
    private volatile @Nullable Secret learnedPassword;
    private volatile @Nullable Secret learnedClientKey;

    private Secret(Kind kind, byte[] stored, @Nullable ScramKeys verifier) {
        this.kind = kind;
        this.stored = stored;
        this.verifier = verifier;
    }

    /** As in PostgreSQL, text that is neither a well-formed hash nor a verifier is a password. */
    public static Secret parse(String text) {
        if (MD5_HASH.matcher(text).matches()) {
            return new Secret(Kind.MD5, text.substring(MD5_PREFIX.length).getBytes(UTF_8), null);
        }
        ScramKeys verifier = parseVerifier(text);
        return new Secret(verifier == null ? Kind.PLAINTEXT : Kind.SCRAM, text.getBytes(UTF_8), verifier);
    }

    /** A password as such, even if it looks like a hash. */
    public static Secret ofPassword(byte[] password) {
        return new Secret(Kind.PLAINTEXT, password, null);
    }

    private static @Nullable ScramKeys parseVerifier(String text) {
        Matcher parts = VERIFIER.matcher(text);
        if (!parts.matches()) {
            return null;
        }
        try {
            Base64.Decoder base64 = Base64.getDecoder();
            byte[] storedKey = base64.decode(parts.group(3));
            byte[] serverKey = base64.decode(parts.group(4));
            if (storedKey.length != Hashes.SHA256_LENGTH || serverKey.length != Hashes.SHA256_LENGTH) {
                return null;
            }
            return new ScramKeys(
                    Integer.parseInt(parts.group(1)), base64.decode(parts.group(2)), storedKey, serverKey, null);
        } catch (IllegalArgumentException notAVerifier) {
            return null;
        }
    }

    /** For the process that takes over, with what logins have revealed. */
    public Fields toFields() {
        Fields record = new Fields().put("form", kind.name()).put("stored", stored);
        Secret password = learnedPassword;
        if (password != null) {
            record.put("password", password.stored);
        }
        Secret withKey = learnedClientKey;
        ScramKeys keys = withKey == null ? verifier : withKey.verifier;
        return keys == null || keys.clientKey == null ? record : record.put("client_key", keys.clientKey);
    }

    public static Secret of(Fields record) {
        byte[] stored = record.bytes("stored");
        Kind kind = Kind.valueOf(record.text("form"));
        Secret secret = new Secret(kind, stored, kind == Kind.SCRAM ? parseVerifier(new String(stored, UTF_8)) : null);
        secret.learnFrom(record);
        return secret;
    }

    /** Takes over what the record has learned, if it is of this very secret. */
    public void learnFrom(Fields record) {
        if (record.text("form").equals(kind.name()) && MessageDigest.isEqual(stored, record.bytes("stored"))) {
            if (record.has("password")) {
                learnPassword(record.bytes("password"));
            }
            if (record.has("client_key")) {
                learnClientKey(record.bytes("client_key"));
            }
        }
    }

    public Kind kind() {
        return kind;
    }

    /** True for a verifier that cannot log in to a server until a client's login has revealed the ClientKey. */
    public boolean awaitsClientKey() {
        return verifier != null && verifier.clientKey == null;
    }

    /** The most capable form of this secret that clients' logins have revealed so far; at first, itself. */
    public Secret strongest() {
        Secret password = learnedPassword;
        Secret clientKey = learnedClientKey;
        return password != null ? password : clientKey != null ? clientKey : this;
    }

    /** Whether a login has revealed a more capable form. */
    public boolean hasLearned() {
        return learnedPassword != null || learnedClientKey != null;
    }

    /** An empty password is how a user list names a user without giving one. It never authenticates. */
    public boolean isEmpty() {
        return stored.length == 0;
    }

    byte[] password() {
        if (kind != Kind.PLAINTEXT) {
            throw new IllegalStateException("no password in " + this);
        }
        return stored;
    }

    ScramKeys verifier() {
        return requireNonNull(verifier);
    }

    /** The reply to an MD5 challenge, from a password or a hash. */
    byte[] md5Response(String user, byte[] salt) {
        byte[] digits = Hashes.md5Hex(kind == Kind.MD5 ? stored : md5Hash(password(), user), salt);
        return ByteBuffer.allocate(MD5_PREFIX.length + digits.length)
                .put(MD5_PREFIX)
                .put(digits)
                .array();
    }

    /** Continues with the password's SCRAM keys: at once if they are known, else in a slow step. */
    AuthStep withDerivedKeys(byte[] salt, int iterations, Function<ScramKeys, AuthStep> next) {
        ScramKeys keys = derived.peek(salt, iterations);
        return keys != null
                ? next.apply(keys)
                : new AuthStep.Slow(() -> next.apply(derived.derive(password(), salt, iterations)));
    }

    /** Whether {@link #matches} needs PBKDF2, as it does for a verifier until the right password has been seen. */
    boolean isSlowToMatch(byte[] candidate) {
        return kind == Kind.SCRAM && !isLearnedPassword(candidate);
    }

    boolean matches(String user, byte[] candidate) {
        return switch (kind) {
            case PLAINTEXT -> MessageDigest.isEqual(candidate, stored);
            case MD5 -> MessageDigest.isEqual(md5Hash(candidate, user), stored);
            case SCRAM ->
                isLearnedPassword(candidate)
                        || ScramKeys.derive(candidate, verifier().salt, verifier().iterations)
                                .sameVerifier(verifier());
        };
    }

    /** Notes a password that {@link #matches}, and returns the secret to use towards servers. */
    Secret learnPassword(byte[] password) {
        if (kind != Kind.PLAINTEXT && !isLearnedPassword(password)) {
            learnedPassword = ofPassword(password);
        }
        return strongest();
    }

    /** Notes the key from a correct proof, and returns the secret to use towards servers. */
    Secret learnClientKey(byte[] clientKey) {
        if (awaitsClientKey() && learnedClientKey == null) {
            learnedClientKey = new Secret(Kind.SCRAM, stored, verifier().withClientKey(clientKey));
        }
        return strongest();
    }

    private boolean isLearnedPassword(byte[] candidate) {
        Secret known = learnedPassword;
        return known != null && MessageDigest.isEqual(candidate, known.stored);
    }

    private static byte[] md5Hash(byte[] password, String user) {
        return Hashes.md5Hex(password, user.getBytes(UTF_8));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Secret secret && kind == secret.kind && MessageDigest.isEqual(stored, secret.stored);
    }

    /** Leaves the secret out, since hash codes end up in logs. */
    @Override
    public int hashCode() {
        return kind.hashCode();
    }

    @Override
    public String toString() {
        return "Secret[" + kind + "]";
    }
}
