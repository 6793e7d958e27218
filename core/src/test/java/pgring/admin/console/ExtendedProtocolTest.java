package pgring.admin.console;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgring.admin.FakePooler;
import pgring.admin.console.ConsoleClient.Answer;
import pgring.wire.MessageWriter;

class ExtendedProtocolTest {
    private final FakePooler pooler = new FakePooler().busy();
    private final ConsoleClient client = new ConsoleClient(pooler, "admin");
    private final MessageWriter out = new MessageWriter();

    @Test
    void describingACommandDoesNotRunIt() {
        parse("reload", "RELOAD");
        out.begin('D').int8('S').string("reload").end();
        bind("", "reload");

        assertThat(sync().types).hasToString("1tn2Z");
        assertThat(pooler.commands).isEmpty();
    }

    @Test
    void aPortalRunsOnceAndCanBeFetchedInParts() {
        parse("", "SHOW STATE");
        bind("", "");
        out.begin('D').int8('P').string("").end();
        execute(2);
        execute(2);
        execute(2);

        assertThat(sync().types).hasToString("12TDDsDCCZ");
    }

    @Test
    void binaryResultsArePostgresForms() {
        parse("", "SHOW STATS_TOTALS");
        bind("", "", 1);
        execute(1);
        List<String> row =
                sync().rows.getFirst().stream().map(HexFormat.of()::formatHex).toList();

        // 123450006 is the base-10000 digits 1, 2345 and 6; zero has no digits.
        assertThat(row.get(4)).isEqualTo("0003" + "0002" + "00000000" + "0001" + "0929" + "0006");
        assertThat(row.get(5)).isEqualTo("0000000000000000");
    }

    @Test
    void eachColumnMayHaveItsOwnFormat() {
        parse("", "SHOW PINNING");
        bind("", "", 0, 1, 0, 1, 0);
        execute(0);

        assertThat(sync().lines()).containsExactly("app|alice|temp_object|\0\0\0\1|1");
    }

    @Test
    void anErrorSkipsEverythingUpToSync() {
        parse("", "NONSENSE");
        bind("", "");
        out.begin('Q').string("RELOAD").end();

        assertThat(sync().types).hasToString("EZ");
        assertThat(pooler.commands).isEmpty();
        assertThat(client.query("SHOW VERSION").types).hasToString("TDCZ");
    }

    @Test
    void namesFollowPostgresRules() {
        parse("s", "SHOW STATE");
        parse("s", "SHOW STATE");
        assertThat(sync().error.sqlState()).isEqualTo("42P05");

        bind("", "s", 0, 0, 0);
        assertThat(sync().error.message()).isEqualTo("bind message has 3 result formats but query has 2 columns");

        out.begin('C').int8('S').string("s").end();
        bind("", "s");
        assertThat(sync().error.sqlState()).isEqualTo("26000");

        execute(0);
        assertThat(sync().error.sqlState()).isEqualTo("34000");
    }

    @Test
    void statementsPortalsAndTextAreLimited() {
        IntStream.rangeClosed(0, ConsoleConversation.MAX_STATEMENTS).forEach(i -> parse("s" + i, "RELOAD"));
        assertThat(sync().error.message()).endsWith("at most 512 prepared statements");

        IntStream.rangeClosed(0, ConsoleConversation.MAX_PORTALS).forEach(i -> bind("p" + i, "s0"));
        assertThat(sync().error.message()).endsWith("at most 8 portals");

        assertThat(client.query(" ".repeat(CommandParser.MAX_CHARACTERS + 1))
                        .error
                        .sqlState())
                .isEqualTo("54000");
    }

    @Test
    void aMalformedMessageEndsTheConnection() {
        Answer answer = client.send(out.begin('B').string("").end());

        assertThat(answer.error.isFatal()).isTrue();
        assertThat(answer.closed).isTrue();
    }

    private void parse(String name, String sql) {
        out.begin('P').string(name).string(sql).int16(0).end();
    }

    private void bind(String portal, String statement, int... formats) {
        out.begin('B').string(portal).string(statement).int16(0).int16(0).int16(formats.length);
        Arrays.stream(formats).forEach(out::int16);
        out.end();
    }

    private void execute(int maxRows) {
        out.begin('E').string("").int32(maxRows).end();
    }

    private Answer sync() {
        return client.send(out.begin('S').end());
    }
}
