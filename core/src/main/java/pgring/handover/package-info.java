/** The records that two processes exchange in an upgrade, and how each of the two looks to the other's shards. */
@NullMarked
package pgring.handover;

import org.jspecify.annotations.NullMarked;
