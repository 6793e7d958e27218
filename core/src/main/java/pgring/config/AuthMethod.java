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
    LDAP,
    PAM,
    OAUTH,
    GSS,
    PASSTHROUGH,
    REJECT;

    /** Whether somebody else judges the client, so that pgring need not know the user. */
    public boolean isExternal() {
        return this == LDAP || this == PAM || this == OAUTH || this == GSS || this == PASSTHROUGH;
    }

    /** Whether the client sends a password or token that an eavesdropper could use. */
    public boolean revealsSecret() {
        return this == PLAIN || (isExternal() && this != GSS);
    }
}
