package pgring.drivers.jdbc;

import java.util.List;
import pgring.testkit.Io;

/** {@code Main DRIVER SCENARIO...}: runs the scenarios in order, up to the first that fails. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        // Pools and workers have threads of their own, which would keep a failed run alive.
        Thread.setDefaultUncaughtExceptionHandler((_, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        String driver = arguments[0];
        for (String scenario : List.of(arguments).subList(1, arguments.length)) {
            Io.run(() -> {
                if (driver.equals("flyway")) {
                    Migrations.run(scenario);
                } else {
                    new Scenarios(Flavour.named(driver)).run(scenario);
                }
            });
            System.out.println("passed " + scenario);
        }
    }
}
