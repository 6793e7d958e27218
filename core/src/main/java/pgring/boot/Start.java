package pgring.boot;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the command line says about upgrades.
 *
 * @param file the ini file, or null if the process runs on a URL
 * @param takesOver whether it replaces the process that runs on that file
 * @param changesKeys whether options override the file
 * @param successorCommand what starts a process that replaces this one, or nothing outside a service
 */
record Start(@Nullable Path file, boolean takesOver, boolean changesKeys, List<String> successorCommand) {}
