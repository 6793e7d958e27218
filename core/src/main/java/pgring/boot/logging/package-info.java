/** The log's queue, formats and destinations. */
@NullMarked
package pgring.boot.logging;

import org.jspecify.annotations.NullMarked;
