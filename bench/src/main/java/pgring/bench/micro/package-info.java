/** JMH benchmarks of the code that runs for every message. */
@NullMarked
package pgring.bench.micro;

import org.jspecify.annotations.NullMarked;
