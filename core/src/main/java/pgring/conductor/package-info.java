/** The decisions that need the whole process in view: who may open a server, and where a pool lives. */
@NullMarked
package pgring.conductor;

import org.jspecify.annotations.NullMarked;
