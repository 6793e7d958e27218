package pgring.bench.micro;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import org.agrona.DirectBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import pgring.sql.ClientEncoding;
import pgring.sql.Reach;
import pgring.sql.SqlScanner;
import pgring.sql.Verdict;

/** Scanning one statement for what it may do to the session. */
public class ScannerBenchmark extends Micro {
    private static final Map<String, String> STATEMENTS = Map.of(
            "point", "SELECT abalance FROM pgbench_accounts WHERE aid = 123456;",
            "orm", """
                    /* controller='orders' */ SELECT "o"."id", "o"."total", lower("c"."email"), count("i"."id")
                    FROM "orders" "o" JOIN "customers" "c" ON "c"."id" = "o"."customer_id"
                    LEFT JOIN "items" "i" ON "i"."order_id" = "o"."id"
                    WHERE "o"."state" IN ('open', 'paid') AND "o"."created_at" > $1
                    GROUP BY 1, 2, 3 ORDER BY "o"."created_at" DESC LIMIT 50""",
            "bulk",
                    "INSERT INTO events VALUES (0, '')"
                            + ", (1, 'a value of some forty characters, it''s')".repeat(200),
            "set", "SET search_path = tenant_42, public");

    @Param({"point", "orm", "bulk", "set"})
    public String statement = "point";

    private final SqlScanner scanner = new SqlScanner();
    private DirectBuffer text = offHeap(new byte[0]);

    @Setup
    public void writeText() {
        text = offHeap((STATEMENTS.get(statement) + "\0").getBytes(UTF_8));
    }

    @Benchmark
    public Verdict scan() {
        scanner.begin(true, ClientEncoding.ASCII_SAFE, Reach.NONE);
        scanner.scan(text, 0, text.capacity());
        return scanner.finish();
    }
}
