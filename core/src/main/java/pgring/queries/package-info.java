/** What each statement has cost, the slow-query log, and the calls that get spans. */
@NullMarked
package pgring.queries;

import org.jspecify.annotations.NullMarked;
