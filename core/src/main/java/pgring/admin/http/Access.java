package pgring.admin.http;

/** What a path lets its caller do. */
enum Access {
    /** Says nothing about databases or users, so probes and the dashboard's own files need no token. */
    OPEN,
    /** Needs the token only if admin_token is set, and shows no SQL without it. */
    READ,
    /** Shows SQL, so it always needs the token. */
    READ_SQL,
    /** Always needs the token, and is turned off by admin_read_only. */
    ACT
}
