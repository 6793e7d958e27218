import java.io.IOException;
import java.io.OutputStream;
import pgring.testkit.Postgres;

/** Prints the ports of a primary and of its replica, which serve until the input ends. */
final class Cluster {
    static void main() throws IOException {
        try (Postgres primary = Postgres.builder().start();
                Postgres replica = primary.replica()) {
            System.out.println("primary " + primary.port() + ", replica " + replica.port() + ".");
            System.in.transferTo(OutputStream.nullOutputStream());
        }
    }
}
