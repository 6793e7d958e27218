/** Starts PostgreSQL and pgring, runs each driver's scenarios in a process of its own, and prints the table. */
@NullMarked
package pgring.drivers.runner;

import org.jspecify.annotations.NullMarked;
