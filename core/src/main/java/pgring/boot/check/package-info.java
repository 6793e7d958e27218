/** {@code pgring check}: what would go wrong with this configuration on this host, and how to put it right. */
@NullMarked
package pgring.boot.check;

import org.jspecify.annotations.NullMarked;
