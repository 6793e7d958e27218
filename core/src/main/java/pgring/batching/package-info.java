/** Sends the plain reads that several clients have ready in one turn to one server, in one write. */
@NullMarked
package pgring.batching;

import org.jspecify.annotations.NullMarked;
