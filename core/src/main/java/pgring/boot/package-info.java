/** The process: its command line, listeners, threads, reloads and end. Only here may code block freely. */
@NullMarked
package pgring.boot;

import org.jspecify.annotations.NullMarked;
