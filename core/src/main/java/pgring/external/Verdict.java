package pgring.external;

/** What somebody outside says of a client's credential. A reason is for the log, and holds no secret. */
@SuppressWarnings("ArrayRecordComponent") // A reply is handed over once and never compared.
public sealed interface Verdict {
    /**
     * The credential is good.
     *
     * @param name whose it is
     * @param reply what the client must be sent, as for Kerberos; mostly nothing
     * @param expiresMs when it stops being good, since the epoch
     */
    record Proven(String name, byte[] reply, long expiresMs) implements Verdict {
        public Proven(String name) {
            this(name, new byte[0], Long.MAX_VALUE);
        }
    }

    /** It is not. */
    record Refused(String reason) implements Verdict {}

    /** Nobody could say. */
    record Unknown(String reason) implements Verdict {}
}
