package pgring.context;

import pgring.startup.CancelKey;

/** The other process of an upgrade, be it the old or the new one. Any thread may call it. */
public interface OtherProcess {
    /** Passes on a cancel request whose client is not here. Any thread may then run {@code then}. */
    void cancel(CancelKey key, Runnable then);
}
