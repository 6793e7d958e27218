package pgring.control;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the files on disk differ from the configuration in force, as of the latest reload, whoever asked for it.
 *
 * @param failures reloads that have failed since the start
 * @param failure why the latest one failed, or null if it did not
 * @param needRestart keys whose new values wait for a restart
 */
public record ReloadInfo(long failures, @Nullable String failure, List<String> needRestart) {
    public static final ReloadInfo NONE = new ReloadInfo(0, null, List.of());

    public ReloadInfo failed(String cause) {
        return new ReloadInfo(failures + 1, cause, needRestart);
    }

    public ReloadInfo succeeded(List<String> waitingKeys) {
        return new ReloadInfo(failures, null, waitingKeys);
    }
}
