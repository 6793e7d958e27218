package pgring.tls;

/** The key exchange groups, each of which has a different name in each library. */
enum Curve {
    X25519("X25519", "X25519", "x25519"),
    P256("prime256v1", "P-256", "secp256r1"),
    P384("secp384r1", "P-384", "secp384r1"),
    P521("secp521r1", "P-521", "secp521r1");

    final String openSslName;
    final String boringSslName;
    final String jdkName;

    Curve(String openSslName, String boringSslName, String jdkName) {
        this.openSslName = openSslName;
        this.boringSslName = boringSslName;
        this.jdkName = jdkName;
    }

    boolean isCalled(String name) {
        return name.equalsIgnoreCase(openSslName)
                || name.equalsIgnoreCase(boringSslName)
                || name.equalsIgnoreCase(jdkName);
    }
}
