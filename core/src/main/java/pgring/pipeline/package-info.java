/** The answers that one server owes, and whom to. It knows no statement or setting, and does no I/O. */
@NullMarked
package pgring.pipeline;

import org.jspecify.annotations.NullMarked;
