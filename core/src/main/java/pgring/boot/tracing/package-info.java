/** Spans over OTLP. Nothing here is loaded unless otlp_endpoint is set. */
@NullMarked
package pgring.boot.tracing;

import org.jspecify.annotations.NullMarked;
