package pgring.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class FirstWordTest {
    @Test
    void commentsHideNoWordAndSupplyNone() {
        Map.of(
                        " ((SELECT 1))", "select",
                        "/* select /* nested */ insert */ VACUUM", "vacuum",
                        "/*/ select */call p()", "call",
                        "-- select\rcall p()", "call",
                        "-- /*\ncall p() -- */ select", "call",
                        "select_1", "select_1",
                        "; select", "",
                        "/* select", "",
                        "-- select", "",
                        "", "")
                .forEach((sql, word) -> assertThat(FirstWord.of(sql)).as(sql).isEqualTo(word));
    }
}
