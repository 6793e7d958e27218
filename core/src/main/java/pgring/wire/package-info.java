/** PostgreSQL's wire format: splitting a stream into frames, and reading and writing them. */
@NullMarked
package pgring.wire;

import org.jspecify.annotations.NullMarked;
