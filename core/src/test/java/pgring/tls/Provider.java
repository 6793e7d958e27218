package pgring.tls;

/** The libraries under test. */
enum Provider {
    BORINGSSL,
    JDK;

    /** On Linux the native library must load. Elsewhere there is none, and asking for it tests the fallback. */
    static final String NATIVE_NAME = System.getProperty("os.name").equals("Linux") ? "BoringSSL" : "JDK";
}
