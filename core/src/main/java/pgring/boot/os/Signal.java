package pgring.boot.os;

/** The signals that pgring acts on. */
public enum Signal {
    HUP(1, 1),
    INT(2, 2),
    QUIT(3, 3),
    TERM(15, 15),
    USR1(10, 30),
    USR2(12, 31);

    private final int number;

    Signal(int onLinux, int onBsd) {
        number = Libc.LINUX ? onLinux : onBsd;
    }

    public int number() {
        return number;
    }
}
