/** How the two processes of an upgrade find each other, and the Unix socket between them. */
@NullMarked
package pgring.boot.upgrade;

import org.jspecify.annotations.NullMarked;
