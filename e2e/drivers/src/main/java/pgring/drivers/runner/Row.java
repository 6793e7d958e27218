package pgring.drivers.runner;

import java.util.List;
import java.util.Map;

/** What one driver did in one setup. A failure's text says why. */
record Row(Driver driver, List<Scenario> passed, Map<Scenario, String> failures, double seconds) {}
