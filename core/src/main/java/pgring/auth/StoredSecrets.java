package pgring.auth;

import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The secrets against which one login is checked.
 *
 * @param usable none if no password can be right. The exchange then runs all the same, and fails at its end.
 * @param failureReason for the log
 */
record StoredSecrets(String user, List<Secret> usable, String failureReason) {
    /** There are no secrets for an unknown user, and two during a rotation. */
    static StoredSecrets of(String user, List<Secret> secrets, boolean forScram) {
        Predicate<Secret> fits = secret -> !secret.isEmpty() && !(forScram && secret.kind() == Secret.Kind.MD5);
        List<Secret> usable = secrets.size() == 1 && fits.test(secrets.getFirst())
                ? secrets
                : secrets.stream().filter(fits).toList();
        if (!usable.isEmpty()) {
            return new StoredSecrets(user, usable, "wrong password");
        }
        if (secrets.isEmpty()) {
            return new StoredSecrets(user, usable, "no such user");
        }
        return new StoredSecrets(
                user,
                usable,
                secrets.getFirst().isEmpty()
                        ? "the user has no password"
                        : "SCRAM cannot be checked against an MD5 hash; store a SCRAM verifier or the password");
    }

    static @Nullable ScramKeys firstVerifier(List<Secret> secrets) {
        for (Secret secret : secrets) {
            if (secret.kind() == Secret.Kind.SCRAM) {
                return secret.verifier();
            }
        }
        return null;
    }

    AuthStep checkPassword(byte[] password) {
        for (Secret secret : usable) {
            if (!secret.isSlowToMatch(password) && secret.matches(user, password)) {
                return accept(secret, password);
            }
        }
        return usable.stream().anyMatch(secret -> secret.isSlowToMatch(password))
                ? new AuthStep.Slow(() -> checkSlowly(password))
                : refusal();
    }

    AuthStep refusal() {
        return Refusals.wrongPassword(user, failureReason);
    }

    private AuthStep checkSlowly(byte[] password) {
        return usable.stream()
                .filter(secret -> secret.matches(user, password))
                .findFirst()
                .map(secret -> accept(secret, password))
                .orElseGet(this::refusal);
    }

    private static AuthStep accept(Secret secret, byte[] password) {
        return new AuthStep.Accepted(AuthFrames.NONE, secret.learnPassword(password));
    }
}
