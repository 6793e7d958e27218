package pgring.context;

import pgring.mail.ShardMessage;

/** The rest of a job whose slow part ran on another thread. It must allow for its connection having gone. */
public record Completion(Runnable rest) implements ShardMessage {}
