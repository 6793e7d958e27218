/** Collections that allocate nothing in use. */
@NullMarked
package pgring.collect;

import org.jspecify.annotations.NullMarked;
