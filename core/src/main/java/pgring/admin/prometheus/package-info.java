/** Turns snapshots into Prometheus metrics, with a bounded number of series. */
@NullMarked
package pgring.admin.prometheus;

import org.jspecify.annotations.NullMarked;
