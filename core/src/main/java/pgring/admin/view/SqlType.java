package pgring.admin.view;

/** The PostgreSQL type of a column. */
public enum SqlType {
    TEXT,
    INT4,
    INT8,
    /** Holds a Long that is not negative. */
    NUMERIC,
    FLOAT8
}
