package pgring.uring;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import pgring.uring.generated.Linux;

/** Puts into words why io_uring cannot be used here. */
final class Unavailable {
    private Unavailable() {}

    /** Decided without touching native code. */
    static Optional<String> onPlatform(String system, String architecture) {
        if (!system.equals("Linux")) {
            return Optional.of("io_uring exists only on Linux, and this is " + system);
        }
        if (!architecture.equals("amd64") && !architecture.equals("aarch64")) {
            return Optional.of("the io_uring engine runs on x86-64 and AArch64, and this is " + architecture);
        }
        return Optional.empty();
    }

    /** Finds the cause of a failure to set a ring up in {@code /proc}, which is passed in. */
    static String explain(SystemCallException failure, Path proc, String kernel) {
        return cause(failure.errno, proc, kernel) + " (" + failure.getMessage() + ")";
    }

    private static String cause(int errno, Path proc, String kernel) {
        String disabled = read(proc.resolve("sys/kernel/io_uring_disabled")).strip();
        boolean filtered = read(proc.resolve("self/status")).contains("Seccomp:\t2");
        boolean denied = errno == Linux.EPERM() || errno == Linux.EACCES();
        if (denied && disabled.equals("2")) {
            return "the sysctl kernel.io_uring_disabled is 2";
        } else if (denied && disabled.equals("1")) {
            return "the sysctl kernel.io_uring_disabled is 1, which admits only kernel.io_uring_group"
                    + (filtered ? ", or a seccomp filter denies io_uring" : "");
        } else if (filtered && (denied || errno == Linux.ENOSYS())) {
            return "a seccomp filter denies io_uring, as the default profiles of Docker and containerd do";
        } else if (denied) {
            return "a security policy, such as SELinux or AppArmor, denies io_uring";
        } else if (errno == Linux.ENOSYS()) {
            return "kernel version " + kernel + " was built without io_uring";
        } else if (errno == Linux.EINVAL()) {
            return "kernel version " + kernel + " is too old: the io_uring engine needs 5.19 or later";
        } else if (errno == Linux.ENOMEM()) {
            return "there is not enough lockable memory for a ring: raise ulimit -l";
        }
        return "a ring could not be set up";
    }

    private static String read(Path file) {
        try {
            return Files.readString(file, ISO_8859_1);
        } catch (IOException absent) {
            return "";
        }
    }
}
