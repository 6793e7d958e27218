/** The things under test and their surroundings: PostgreSQL, the poolers, and probes of their processes. */
@NullMarked
package pgring.bench.rig;

import org.jspecify.annotations.NullMarked;
