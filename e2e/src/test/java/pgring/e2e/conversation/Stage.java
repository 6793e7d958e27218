package pgring.e2e.conversation;

import static pgring.testkit.wire.Frontend.extended;

import java.util.ArrayList;
import java.util.List;
import pgring.e2e.rig.Database;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Transcript;
import pgring.testkit.wire.WireClient;

/** Where a conversation is played. A bystander always holds one of the pool's two servers, so its clients share the other. */
final class Stage implements AutoCloseable {
    private final Transcript transcript = new Transcript();
    private final List<WireClient> clients = new ArrayList<>();
    private Login login;
    private Database database;
    private WireClient holder;
    private WireClient spare;

    void open(Login through, Database behind) {
        login = through;
        database = behind;
        holder = keep(login);
        spare = keep(login);
        holder.value("begin; select 1");
    }

    Transcript transcript() {
        return transcript;
    }

    Database database() {
        return database;
    }

    /** A recorded client with these startup parameters, given as names and values in turn. */
    WireClient connect(String... parameters) {
        Login chosen = login;
        for (int i = 0; i < parameters.length; i += 2) {
            chosen = chosen.parameter(parameters[i], parameters[i + 1]);
        }
        return keep(chosen).recordInto(transcript);
    }

    /** Takes the server that was just used and frees the other, with a foreign unnamed statement on it. */
    void swap() {
        spare.value("begin; select 1");
        holder.value("commit");
        holder.batch(extended("select 'bystander'")).orThrow();
        WireClient former = holder;
        holder = spare;
        spare = former;
    }

    /** Records the value that ParameterStatus last gave this client. */
    void reported(WireClient client, String name) {
        transcript.note("reported " + name + " = " + client.parameter(name));
    }

    /** Records the settings as a new client sees them on the server just used, and as this one does on the other. */
    void compareSettings(WireClient client, String... names) {
        for (WireClient reader : List.of(connect(), client)) {
            for (String name : names) {
                // A custom setting that was once set on a server reads as empty ever after, not as unknown.
                reader.query("select coalesce(current_setting('" + name + "', true), '')");
                reported(reader, name);
            }
            swap();
        }
    }

    @Override
    public void close() {
        clients.forEach(WireClient::drop);
    }

    private WireClient keep(Login chosen) {
        clients.add(chosen.connect());
        return clients.getLast();
    }
}
