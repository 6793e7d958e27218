package pgring.io;

/**
 * What an engine holds at one moment, and has counted since it opened.
 *
 * @param bufferShortages how often a receive found no free buffer
 */
public record EngineGauges(int sockets, int buffers, int buffersInUse, long spillBytes, long bufferShortages) {}
