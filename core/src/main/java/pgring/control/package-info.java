/** What the console and the HTTP API can see of a running pooler, and do to it. */
@NullMarked
package pgring.control;

import org.jspecify.annotations.NullMarked;
