package pgring.config;

/** How much TLS one side of the pooler demands, least first. */
public enum SslMode implements Keyword {
    DISABLE,
    ALLOW,
    PREFER,
    REQUIRE,
    VERIFY_CA,
    VERIFY_FULL;

    public boolean requiresTls() {
        return this == REQUIRE || verifiesPeer();
    }

    public boolean verifiesPeer() {
        return this == VERIFY_CA || this == VERIFY_FULL;
    }
}
