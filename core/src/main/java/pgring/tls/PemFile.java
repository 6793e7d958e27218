package pgring.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.config.ConfigException;

/** A PEM file as it was when read, and the setting that named it. Equal files have equal text. */
record PemFile(String setting, Path path, String text) {
    static final int MAX_BYTES = 4 * 1024 * 1024;

    private static final String BEGIN = "-----BEGIN ";
    private static final String DASHES = "-----";

    /** What stands between a BEGIN line and its END line. */
    record Block(String label, String body) {
        @Override
        public String toString() {
            return label;
        }
    }

    /** Null if the setting is empty. */
    static @Nullable PemFile read(String setting, String name) {
        if (name.isEmpty()) {
            return null;
        }
        String problem;
        try (InputStream in = Files.newInputStream(Path.of(name))) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length <= MAX_BYTES) {
                return new PemFile(setting, Path.of(name), new String(bytes, ISO_8859_1));
            }
            problem = "it is larger than " + MAX_BYTES + " bytes";
        } catch (NoSuchFileException e) {
            problem = "no such file";
        } catch (AccessDeniedException e) {
            problem = "permission denied";
        } catch (IOException | InvalidPathException e) {
            problem = String.valueOf(e.getMessage());
        }
        throw new ConfigException(setting + " " + name + ": " + problem);
    }

    static String encode(String label, byte[] der) {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
        return BEGIN + label + DASHES + "\n" + body + "\n-----END " + label + DASHES + "\n";
    }

    /** Text between blocks, such as what {@code openssl x509 -text} prints, is passed over. */
    List<Block> blocks() {
        List<Block> blocks = new ArrayList<>();
        int begin = text.indexOf(BEGIN);
        while (begin >= 0) {
            int labelEnd = text.indexOf(DASHES, begin + BEGIN.length());
            String label = labelEnd < 0 ? "" : text.substring(begin + BEGIN.length(), labelEnd);
            int end = labelEnd < 0 ? -1 : text.indexOf("-----END " + label + DASHES, labelEnd + DASHES.length());
            if (end < 0) {
                throw error("a PEM block has no END line; is the file cut short?");
            }
            blocks.add(new Block(label, text.substring(labelEnd + DASHES.length(), end)));
            begin = text.indexOf(BEGIN, end);
        }
        return blocks;
    }

    byte[] decode(Block block) {
        try {
            return Base64.getDecoder().decode(block.body().replaceAll("\\s+", ""));
        } catch (IllegalArgumentException e) {
            throw error("a PEM block is not valid base64");
        }
    }

    /** At least one, in the file's order. */
    List<X509Certificate> certificates() {
        List<X509Certificate> certificates = new ArrayList<>();
        for (Block block : blocks()) {
            if (block.label().equals("CERTIFICATE")) {
                try {
                    certificates.add(Certificates.parse(decode(block)));
                } catch (CertificateException e) {
                    throw error("certificate " + (certificates.size() + 1) + " is malformed: " + e.getMessage());
                }
            }
        }
        if (certificates.isEmpty()) {
            throw error("it holds no PEM certificate");
        }
        return List.copyOf(certificates);
    }

    ConfigException error(String problem) {
        return new ConfigException(this + ": " + problem);
    }

    /** Never the text, which may be a key. */
    @Override
    public String toString() {
        return setting + " " + path;
    }
}
