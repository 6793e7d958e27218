package pgring.tls;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** One DER value: just enough to wrap a private key and to walk structures that the JDK has already validated. */
final class Der {
    static final int INTEGER = 0x02;
    static final int OCTET_STRING = 0x04;
    static final int UTF8_STRING = 0x0c;
    static final int IA5_STRING = 0x16;
    static final int BMP_STRING = 0x1e;
    static final int SEQUENCE = 0x30;

    private final int tag;
    private final byte[] content;

    Der(int tag, byte[] content) {
        this.tag = tag;
        this.content = content;
    }

    static Der parse(byte[] encoded) {
        return read(ByteBuffer.wrap(encoded));
    }

    static Der sequence(Der... members) {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        for (Der member : members) {
            content.writeBytes(member.encode());
        }
        return new Der(SEQUENCE, content.toByteArray());
    }

    int tag() {
        return tag;
    }

    byte[] content() {
        return content;
    }

    List<Der> children() {
        List<Der> children = new ArrayList<>();
        for (ByteBuffer rest = ByteBuffer.wrap(content); rest.hasRemaining(); ) {
            children.add(read(rest));
        }
        return children;
    }

    byte[] encode() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        if (content.length < 0x80) {
            out.write(content.length);
        } else {
            int lengthBytes = Integer.BYTES - Integer.numberOfLeadingZeros(content.length) / 8;
            out.write(0x80 | lengthBytes);
            for (int i = lengthBytes - 1; i >= 0; i--) {
                out.write(content.length >>> (8 * i));
            }
        }
        out.writeBytes(content);
        return out.toByteArray();
    }

    private static Der read(ByteBuffer in) {
        int tag = in.get() & 0xff;
        int length = in.get() & 0xff;
        if (length >= 0x80) {
            int lengthBytes = length & 0x7f;
            length = 0;
            for (int i = 0; i < lengthBytes; i++) {
                length = (length << 8) | (in.get() & 0xff);
            }
        }
        byte[] content = new byte[length];
        in.get(content);
        return new Der(tag, content);
    }
}
