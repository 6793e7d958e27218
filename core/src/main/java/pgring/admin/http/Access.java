package pgring.admin.http;

/** What a path lets its caller do. */
enum Access {
    /** Says nothing about databases or users, so probes and the dashboard's own files need no token. */
    OPEN,
    READ,
    /** Turned off by admin_read_only. */
    ACT
}
