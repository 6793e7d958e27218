package pgring.boot;

import java.util.Objects;
import picocli.CommandLine.IVersionProvider;

/** What {@code --version} prints. */
final class Version implements IVersionProvider {
    /** The jar's manifest has the number. */
    static final String LINE = "pgring "
            + Objects.requireNonNullElse(Version.class.getPackage().getImplementationVersion(), "(unpackaged)");

    @Override
    public String[] getVersion() {
        return new String[] {LINE, "Java " + Runtime.version()};
    }
}
