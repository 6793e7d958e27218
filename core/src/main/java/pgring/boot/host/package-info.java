/** A configuration on this host: its engine, its listeners and what it can use up. Running and checking share it. */
@NullMarked
package pgring.boot.host;

import org.jspecify.annotations.NullMarked;
