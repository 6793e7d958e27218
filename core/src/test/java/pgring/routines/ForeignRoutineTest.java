package pgring.routines;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.sql.Effect;
import pgring.sql.Reach;

class ForeignRoutineTest {
    private static final Libraries KNOWN = new Libraries(List.of());

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            plpython3u | GD['tenant'] = n
            plpython3u | SD.setdefault('seen', []).append(n)
            plpython3u | global total; total = n
            plpython3u | plpy.tenant = n
            plpython3u | import json, accounts
            plpython3u | from accounts import enter
            plpython3u | __import__('accounts').enter(n)
            plperl     | $_SHARED{tenant} = $_[0];
            plperl     | $tenant = shift; return 1;
            plperl     | push @seen, shift;
            plperl     | use feature 'state'; state $calls = 0;
            plperlu    | use Accounts; enter(shift);
            plperl     | $main::tenant = 1;
            pltcl      | set GD(tenant) $1
            pltcl      | global tenant; set tenant $1
            pltclu     | set ::tenant $1
            pltcl      | spi_exec "select $1"
            plv8       | plv8.tenant = n
            c          | $libdir/pg_variables variable_set_any
            c          | $libdir/orafce dbms_output_enable_default
            internal   | ` setseed`
            c          | $libdir/isn accept_weak_input
            c          | $libdir/dblink dblink_connect
            """)
    void routineThatMayKeepAValuePinsHoweverItIsDeclared(String language, String body) {
        assertThat(pins(language, false, body)).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            plpython3u | import json, re as r; return json.dumps({'n': n, 'same': n.real == 1})
            plpython3u | from datetime import date; TD['new']['made'] = date.today()
            plpython3u | return plpy.execute("select a.b from a join c on a.id = c.id")[0]['b']
            plperl     | use strict; my ($n, @rest) = @_; for my $i (@rest) { $n += $i } return sprintf('%d@x.org', $n);
            plperl     | $_TD->{new}{a} = 1; return 'MODIFY';
            pltcl      | set n $1; spi_execp [spi_prepare {select $1::int as m} int] [list $n]; return $m
            c          | $libdir/orafce dbms_output_put_line
            c          | $libdir/pg_trgm set_limit
            c          | $libdir/dblink dblink_exec
            internal   | ` pg_advisory_lock_int8`
            """)
    void routineWithOnlyLocalValuesPinsNobody(String language, String body) {
        assertThat(pins(language, true, body)).isFalse();
    }

    @Test
    void unknownLanguageIsTakenAtItsDeclaration() {
        assertThat(pins("plv8", true, "return n")).isTrue();
        assertThat(pins("plv8", false, "return n")).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"$libdir/hypopg", "hypopg", "/opt/my libs/hypopg.so", "$libdir/hypopg-1.4.2"})
    void unknownLibraryPinsUnlessItIsVouchedFor(String file) {
        ForeignRoutine routine = new ForeignRoutine("c", true, file + " hypopg_create_index");

        assertThat(routine.touch(KNOWN).effects() & Effect.BACKEND_STATE).isNotZero();
        assertThat(routine.touch(new Libraries(List.of("hypopg"))).effects() & Effect.BACKEND_STATE)
                .isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            true  | plpy.execute(sql)
            true  | plpy.execute('select ' + part)
            true  | plpy.execute(f'select {part}')
            true  | spi_exec_query("select $_[0]");
            true  | spi_exec "select $1"
            true  | plpy.execute("select "~ + part)
            true  | spi_exec_query 'select '~ . $part;
            true  | plan = plpy.prepare('select 1')~ plan = sql~ plpy.execute(plan)
            true  | plan = plpy.prepare(sql)~ plpy.execute(plan)
            false | plan = plpy.prepare("select $1", ["int"])~ plpy.execute(plan, [n])
            false | plpy.execute(\"""select 'a'~ from t\""")
            false | spi_exec "select 1"~ return 1
            false | plpy.prepare('select $1', ['int'])
            false | spi_exec_query("select 1");
            false | spi_exec {select 1}
            """)
    void sqlThatIsNotOneStringIsUnknown(boolean isUnknown, String body) {
        long effects = new ForeignRoutine("plperl", false, body.replace('~', '\n'))
                .touch(KNOWN)
                .effects();

        assertThat((effects & Effect.UNKNOWN_SQL) != 0).isEqualTo(isUnknown);
    }

    @Test
    void settingsInItsStringsAreNamedUnlessComputed() {
        Reach.Touch named = new ForeignRoutine(
                        "plperl", false, "spi_exec_query(\"SET App.x = 1; select set_config('app.y', '2', false)\")")
                .touch(KNOWN);
        assertThat(named.settings()).containsExactlyInAnyOrder("app.x", "app.y");
        assertThat(named.effects()).isEqualTo(Effect.SETTINGS | Reach.Touch.ANYTHING.effects());
        assertThat(new ForeignRoutine(
                                "plperl", false, "spi_exec_query(\"select set_config('work_mem', '9MB', false)\")")
                        .touch(KNOWN)
                        .effects())
                .as("a stable routine that sets one of PostgreSQL's own is read back too")
                .isEqualTo(Reach.Touch.ANYTHING.effects());
        assertThat(pins(
                        "plpython3u",
                        true,
                        "plpy.execute(plpy.prepare('select set_config($1, $2, false)', types), pair)"))
                .isTrue();
        assertThat(pins(
                        "plpython3u",
                        true,
                        "plpy.execute(plpy.prepare('select set_config($1, $2, true)', types), pair)"))
                .isFalse();
    }

    private static boolean pins(String language, boolean isVolatile, String body) {
        long effects =
                new ForeignRoutine(language, isVolatile, body).touch(KNOWN).effects();
        return (effects & (Effect.BACKEND_STATE | Effect.UNNAMED_SETTING)) != 0;
    }
}
