/** Load generators: pgbench, and a small client of our own for logins and for queries that may be shed. */
@NullMarked
package pgring.bench.load;

import org.jspecify.annotations.NullMarked;
