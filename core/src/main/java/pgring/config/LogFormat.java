package pgring.config;

/** The shape of a log line. */
public enum LogFormat implements Keyword {
    TEXT,
    JSON
}
