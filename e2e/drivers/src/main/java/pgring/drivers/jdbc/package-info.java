/** The scenarios for pgjdbc, HikariCP and Flyway. */
@NullMarked
package pgring.drivers.jdbc;

import org.jspecify.annotations.NullMarked;
