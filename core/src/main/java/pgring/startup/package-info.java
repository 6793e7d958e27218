/** What a connection sends first: the startup packet, its options, and cancel keys. */
@NullMarked
package pgring.startup;

import org.jspecify.annotations.NullMarked;
