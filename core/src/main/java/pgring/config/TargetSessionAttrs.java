package pgring.config;

/** Which hosts of a list are acceptable. */
public enum TargetSessionAttrs implements Keyword {
    ANY,
    READ_WRITE
}
