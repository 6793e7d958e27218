package pgring.fuzz.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/** One statement of one client. Its number travels with it, so both ends know whose it is and what should become of it. */
final class Op {
    enum Kind {
        WORK,
        FAIL,
        BEGIN,
        COMMIT,
        ROLLBACK,
        SET,
        LOCK,
        UNLOCK,
        LISTEN,
        UNLISTEN,
        NOTIFY,
        COPY
    }

    final int id;
    final Client client;
    final Kind kind;
    final String sql;

    /** The setting or the channel. */
    String name = "";

    String value = "";
    long durationNs;
    int rows;
    int payloadBytes;
    boolean ran;

    /** It is sent without its number, so no server knows it. */
    boolean bare;

    /** Its backend was terminated while it ran as the first of its transaction, so it left nothing and may run again. */
    boolean interrupted;

    /** The BEGIN of the transaction that its client sent it in, if any. */
    Op begin;

    /** The pooler has told the client that it did not run. */
    boolean refused;

    /** The client left before it had sent the end of the request. */
    boolean unfinished;

    Op(Client client, Kind kind, String sql) {
        this.client = client;
        this.kind = kind;
        this.sql = sql;
        id = client.world.ops.size();
        client.world.ops.add(this);
        rows = sql.startsWith("SELECT") ? 1 : 0;
    }

    /** Whether running it twice, or after its client was told otherwise, does no harm. */
    boolean onlyReads() {
        return kind == Kind.FAIL || sql.contains(" FROM t");
    }

    /** The text with its number. */
    String text() {
        if (bare) {
            return sql;
        }
        return sql + mark();
    }

    /** Only a text without a comment is merged with others, so most reads have their number as a constant. */
    String mark() {
        return sql.endsWith(" FROM t") && id % 8 != 0 ? " LIMIT " + id : " /*" + id + "*/";
    }

    /** Text that no other row has at the same place. */
    String payload(int row) {
        byte[] bytes = new byte[payloadBytes];
        int state = id * 7919 + row;
        for (int i = 0; i < bytes.length; i++) {
            state = state * 1_103_515_245 + 12_345;
            bytes[i] = (byte) ('@' + (state >>> 27));
        }
        return new String(bytes, ISO_8859_1);
    }

    @Override
    public String toString() {
        return "#" + id + " " + sql;
    }
}
