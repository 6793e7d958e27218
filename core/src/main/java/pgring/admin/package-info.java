/** The entry to the console and the HTTP API, which see the pooler only through {@code pgring.control}. */
@NullMarked
package pgring.admin;

import org.jspecify.annotations.NullMarked;
