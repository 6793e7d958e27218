package pgring.mail;

/** A message for a shard. Each layer has its own sealed family of them. */
public interface ShardMessage {}
