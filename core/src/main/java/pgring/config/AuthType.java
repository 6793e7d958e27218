package pgring.config;

/** The values of {@code auth_type}. {@link Config#authRule} turns one into the method for a given client. */
public enum AuthType implements Keyword {
    ANY,
    TRUST,
    PLAIN,
    MD5,
    SCRAM_SHA_256,
    CERT,
    LDAP,
    PAM,
    OAUTH,
    GSS,
    PASSTHROUGH,
    HBA
}
