package pgring.fuzz.parsers;

import java.util.List;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.sql.ClientEncoding;
import pgring.sql.Reach;
import pgring.sql.SqlScanner;
import pgring.sql.Verdict;

/** The SQL scanner, whose verdict must not depend on how its input is split. */
final class SqlParser {
    private SqlParser() {}

    static Parser scanner() {
        return Parser.ofText(
                "sql",
                input -> {
                    if (!scan(input, input.length).equals(scan(input, 1 + input.length % 7))) {
                        throw new AssertionError("the verdict depends on the split");
                    }
                },
                "/* pgring: replica */ select count(*), E'\\x41\\'', U&'\\0041' from \"t\" for update -- end",
                "set local \"app\".x to 'a'\n'b'; reset all; prepare p as select set_config($1::text, 'v', true)",
                "do $a$ begin execute format('set %I = 1', $b$ x $b$); listen c; end $a$ language plpgsql",
                "create function f() returns int begin atomic select 1; end; deallocate prepare p; unlisten *");
    }

    private static Verdict scan(byte[] input, int piece) {
        SqlScanner scanner = new SqlScanner();
        scanner.begin(input.length % 2 == 0, List.of(ClientEncoding.values()).get(input.length / 2 % 4), Reach.NONE);
        for (int at = 0; at < input.length; at += piece) {
            scanner.scan(new UnsafeBuffer(input), at, Math.min(piece, input.length - at));
        }
        return scanner.finish();
    }
}
