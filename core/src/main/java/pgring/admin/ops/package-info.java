/** What the console and the HTTP API share: reading the pooler, and the commands with their checks. */
@NullMarked
package pgring.admin.ops;

import org.jspecify.annotations.NullMarked;
