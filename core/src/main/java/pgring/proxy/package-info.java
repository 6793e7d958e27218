/** The PROXY protocol header, versions 1 and 2, by which a load balancer passes on a client's address. */
@NullMarked
package pgring.proxy;

import org.jspecify.annotations.NullMarked;
