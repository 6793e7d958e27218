package pgring.io;

/** Runs what blocks or is slow away from the shards. Each kind has its own limit, so that none starves another. */
public interface Offload {
    /** The kinds of slow work. */
    enum Kind {
        KEY_DERIVATION,
        TLS_HANDSHAKE,
        NAME_LOOKUP,
        LDAP,
        PAM,
        OAUTH,
        KERBEROS,
        PASSTHROUGH,
        PASSWORD_SOURCE,
        CONSOLE
    }

    /** Queues the work and returns at once. The work reports back through a shard's mailbox. */
    void run(Kind kind, Runnable work);
}
