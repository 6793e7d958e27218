package pgring.config;

/** How one client proves who it is. */
public enum AuthMethod implements Keyword {
    ANY,
    TRUST,
    PLAIN,
    MD5,
    SCRAM_SHA_256,
    CERT,
    PEER,
    REJECT;

    /** Whether the client sends a password or token that an eavesdropper could use. */
    public boolean revealsSecret() {
        return this == PLAIN;
    }
}
