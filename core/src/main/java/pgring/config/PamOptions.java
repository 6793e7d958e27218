package pgring.config;

/** Which PAM service checks a password. The default is PgBouncer's, so that its file in /etc/pam.d goes on working. */
public record PamOptions(String service) implements MethodOptions {
    static PamOptions read(RuleOptions given) {
        String service = given.take("pamservice", "pgbouncer");
        if (!service.matches("[\\w.-]+")) {
            throw new ConfigException("pamservice: " + Text.quote(service) + " is not the name of a service");
        }
        return new PamOptions(service);
    }
}
