/** The process's one budget for the memory that peers can make grow. */
@NullMarked
package pgring.memory;

import org.jspecify.annotations.NullMarked;
