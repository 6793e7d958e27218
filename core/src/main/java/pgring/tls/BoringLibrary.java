package pgring.tls;

import io.netty.internal.tcnative.Library;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import pgring.log.Log;

/** Loads BoringSSL from the jar, once, when it is first asked for. */
final class BoringLibrary {
    private static final boolean AVAILABLE = load();

    private BoringLibrary() {}

    static boolean isAvailable() {
        return AVAILABLE;
    }

    private static boolean load() {
        String os = System.getProperty("os.name", "").toLowerCase(Locale.ROOT);
        String arch =
                System.getProperty("os.arch", "").replace("amd64", "x86_64").replace("aarch64", "aarch_64");
        String name = "libnetty_tcnative_" + os + "_" + arch;
        try (InputStream packed = BoringLibrary.class.getResourceAsStream("/META-INF/native/" + name + ".so")) {
            if (packed == null) {
                Log.info("using the JDK's TLS: there is no BoringSSL for " + os + " on " + arch);
                return false;
            }
            // The file is made for its owner only. Its name matters: the library finds its Java package from it.
            Path file = Files.createTempFile(name, ".so");
            try {
                try (OutputStream out = Files.newOutputStream(file)) {
                    packed.transferTo(out);
                }
                System.load(file.toAbsolutePath().toString());
            } finally {
                Files.deleteIfExists(file);
            }
            if (!Library.initialize()) {
                throw new IOException("it failed to initialise");
            }
            return true;
        } catch (Exception | LinkageError e) {
            Log.warn("using the JDK's TLS, which is slower: BoringSSL cannot be loaded from "
                    + System.getProperty("java.io.tmpdir") + ": " + e);
            return false;
        }
    }
}
