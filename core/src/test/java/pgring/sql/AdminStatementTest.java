package pgring.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.sql.Scans.scan;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AdminStatementTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "alter user u nologin",
                "select 1; DROP ROLE IF EXISTS r",
                "create role r login",
                "alter database d set search_path = a",
                "revoke connect on database d from public",
                "grant g to r",
                "drop owned by r",
                "reassign owned by r to s",
                "select pg_catalog.pg_reload_conf()",
                "update pg_catalog.pg_database set datallowconn = false",
                "do $$ begin if true then alter role r nologin; end if; end $$",
                "do $$ begin execute format('alter database %I set work_mem = 64', current_database()); end $$"
            })
    void changesLogins(String sql) {
        assertThat(scan(sql).has(Effect.LOGINS)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "alter table role add database int",
                "update role set a = (select 1 from pg_database)",
                "select 'alter role r nologin' -- grant",
                "set role r",
                "drop table database"
            })
    void leavesLoginsAlone(String sql) {
        assertThat(scan(sql).has(Effect.LOGINS)).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            DROP DATABASE Test_App                                   | test_app
            drop database if exists "Test App" with (force);         | Test App
            drop database work (force)                               | work
            create database copy                                     | template1
            create database copy template default                    | template1
            create database template with owner o template = "Base"  | Base
            create database copy template 'Base' encoding 'UTF8';    | Base
            alter database old rename to new                         | old
            alter database big set tablespace slow                   | big
            alter database big with tablespace = slow                | big
            alter database d set default_tablespace = slow           | ``
            alter database d owner to rename                         | ``
            drop database                                            | ``
            drop table d                                             | ``
            """)
    void namesTheDatabaseThatItNeedsToItself(String sql, String database) {
        assertThat(String.join(",", scan(sql).exclusiveDatabases())).isEqualTo(database);
    }
}
