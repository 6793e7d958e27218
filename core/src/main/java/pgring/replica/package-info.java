/** Read replicas and failover: what probes know about a database's hosts, and where each transaction goes. */
@NullMarked
package pgring.replica;

import org.jspecify.annotations.NullMarked;
