package pgring.external;

import javax.net.SocketFactory;

/** JNDI takes a socket factory only as the name of a class with this method. */
public final class LdapSockets {
    static final ScopedValue<SocketFactory> CURRENT = ScopedValue.newInstance();

    private LdapSockets() {}

    public static SocketFactory getDefault() {
        return CURRENT.get();
    }
}
