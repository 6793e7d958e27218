package pgring.admin.http;

/** What a path lets its caller do. */
enum Access {
    /** Says nothing about databases or users, so probes and the dashboard's own files need no token. */
    OPEN,
    /** Shows no SQL, so it needs the token only if admin_token is set. */
    READ,
    /** Always needs the token, and is turned off by admin_read_only. */
    ACT
}
