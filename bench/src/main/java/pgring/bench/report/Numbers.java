package pgring.bench.report;

import java.util.Locale;

/** Prints figures with about three significant digits, in any locale alike. */
public final class Numbers {
    private Numbers() {}

    public static String format(double value) {
        double size = Math.abs(value);
        int decimals;
        if (size >= 100 || value == Math.rint(value)) {
            decimals = 0;
        } else if (size >= 10) {
            decimals = 1;
        } else {
            decimals = size >= 1 ? 2 : 3;
        }
        return String.format(Locale.ROOT, "%,." + decimals + "f", value);
    }
}
