/** Real PostgreSQL servers, the shipped program and client tools, started on loopback for tests, benchmarks and the demo. */
@NullMarked
package pgring.testkit;

import org.jspecify.annotations.NullMarked;
