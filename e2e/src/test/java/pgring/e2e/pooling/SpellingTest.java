package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.run;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.testkit.wire.WireClient;

class SpellingTest {
    @OnEachEngine
    void statementThatWouldBeReadOtherwiseIsRefusedAndNotRunWithAnotherValue(Rig rig) {
        WireClient client = rig.site("").connect();
        client.batch(parse("odd", "select length('\\né')"), parse("plain", "select 1"))
                .orThrow();
        for (String change : List.of("standard_conforming_strings = off", "client_encoding = 'LATIN1'")) {
            client.value("set " + change);
            assertThat(client.batch(run("odd")).sqlState()).isEqualTo("0A000");
            assertThat(client.batch(run("plain")).value()).isEqualTo("1");
            client.value("reset all");
            assertThat(client.batch(run("odd")).value()).isEqualTo("3");
        }
    }
}
