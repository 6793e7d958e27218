/** The steps of an upgrade, in the old process and in the new one. It does no I/O. */
@NullMarked
package pgring.upgrade;

import org.jspecify.annotations.NullMarked;
