package pgring.sql;

/** The span that a comment names as the cause of its statement, in W3C Trace Context's terms. Both ids are hexadecimal. */
public record TraceParent(String traceId, String spanId) {}
