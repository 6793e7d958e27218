/** A raw PostgreSQL client. It shares no code with the pooler, so that one mistake cannot sit on both sides of a test. */
@NullMarked
package pgring.testkit.wire;

import org.jspecify.annotations.NullMarked;
