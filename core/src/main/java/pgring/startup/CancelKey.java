package pgring.startup;

import java.security.MessageDigest;
import pgring.handover.Fields;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.ProtocolViolation;
import pgring.wire.ServerMessage;

/** What BackendKeyData grants and a CancelRequest presents. */
public final class CancelKey {
    private static final int MAX_SECRET_BYTES = 256;

    private final int pid;
    private final byte[] secret;

    public CancelKey(int pid, byte[] secret) {
        this.pid = pid;
        this.secret = secret;
    }

    public static CancelKey read(MessageReader body) {
        int pid = body.int32();
        if (body.remaining() < 4 || body.remaining() > MAX_SECRET_BYTES) {
            throw new ProtocolViolation("invalid length of cancel key");
        }
        return new CancelKey(pid, body.bytes(body.remaining()));
    }

    public static CancelKey of(Fields record) {
        return new CancelKey(record.integer("pid"), record.bytes("secret"));
    }

    public Fields toFields() {
        return new Fields().put("pid", pid).put("secret", secret);
    }

    public int pid() {
        return pid;
    }

    public boolean matches(CancelKey other) {
        return pid == other.pid && MessageDigest.isEqual(secret, other.secret);
    }

    public void writeKeyData(MessageWriter out) {
        out.begin(ServerMessage.BACKEND_KEY_DATA).int32(pid).bytes(secret).end();
    }

    public void writeRequest(MessageWriter out) {
        out.beginUntyped()
                .int32(StartupPacket.CANCEL_CODE)
                .int32(pid)
                .bytes(secret)
                .end();
    }
}
