/** The threads of a running pooler, and how the process talks to them. */
@NullMarked
package pgring.runtime;

import org.jspecify.annotations.NullMarked;
