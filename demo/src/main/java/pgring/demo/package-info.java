/** {@code bin/pgring demo}. A module of its own, so that no package carries a PostgreSQL. */
@NullMarked
package pgring.demo;

import org.jspecify.annotations.NullMarked;
