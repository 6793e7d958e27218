/** What pgring needs of the operating system beyond sockets: signals, accounts, limits and the service manager. */
@NullMarked
package pgring.boot.os;

import org.jspecify.annotations.NullMarked;
