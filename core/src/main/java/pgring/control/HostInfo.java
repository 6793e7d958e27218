package pgring.control;

import java.util.List;

/** A cached DNS answer, and how much longer it may be used. */
public record HostInfo(String name, long ttlNs, List<String> addresses) {}
