/**
 * Asks the world outside about identities: directories, PAM, token issuers, key tables, and programs that print
 * passwords. All of it blocks, so none of it runs on a shard.
 */
@NullMarked
package pgring.external;

import org.jspecify.annotations.NullMarked;
