package pgring.external;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks passwords and accounts with Linux-PAM. A call keeps its carrier thread, and cannot be interrupted. */
@SuppressWarnings("restricted")
public final class Pam {
    private static final int SUCCESS = 0;
    private static final int CONVERSATION_ERROR = 19;
    private static final int PROMPT_ECHO_OFF = 1;
    private static final int PROMPT_ECHO_ON = 2;
    private static final int ITEM_REMOTE_HOST = 4;
    private static final int ITEM_FAIL_DELAY = 10;
    private static final int SILENT_AND_NO_BLANK_PASSWORD = 0x8000 | 0x1;
    private static final int RTLD_NOW_AND_GLOBAL = 0x2 | 0x100;

    /** The results that say nothing of the user: a module is missing or broken, or its own server is down. */
    private static final Set<Integer> FAULTS = Set.of(1, 2, 3, 4, 5, 9, 26, 28);

    /** A pam_response is a pointer and an int, padded. */
    private static final long RESPONSE_BYTES = 2 * ADDRESS.byteSize();

    private static final Linker LINKER = Linker.nativeLinker();
    private static final MethodHandle DLOPEN = libc("dlopen", FunctionDescriptor.of(ADDRESS, ADDRESS, JAVA_INT));
    private static final MethodHandle DLSYM = libc("dlsym", FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS));
    private static final MethodHandle CALLOC = libc("calloc", FunctionDescriptor.of(ADDRESS, JAVA_LONG, JAVA_LONG));
    private static final MethodHandle STRDUP = libc("strdup", FunctionDescriptor.of(ADDRESS, ADDRESS));

    private static @Nullable Pam loaded;

    private final MethodHandle start = function("pam_start", JAVA_INT, ADDRESS, ADDRESS, ADDRESS, ADDRESS);
    private final MethodHandle setItem = function("pam_set_item", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS);
    private final MethodHandle authenticate = function("pam_authenticate", JAVA_INT, ADDRESS, JAVA_INT);
    private final MethodHandle checkAccount = function("pam_acct_mgmt", JAVA_INT, ADDRESS, JAVA_INT);
    private final MethodHandle describe = function("pam_strerror", ADDRESS, ADDRESS, JAVA_INT);
    private final MethodHandle end = function("pam_end", JAVA_INT, ADDRESS, JAVA_INT);
    private final MemorySegment conversation;
    private final MemorySegment noDelay;

    private Pam() throws ReflectiveOperationException {
        FunctionDescriptor converse = FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, ADDRESS, ADDRESS);
        conversation = LINKER.upcallStub(
                MethodHandles.lookup().findStatic(Pam.class, "converse", converse.toMethodType()),
                converse,
                Arena.global());
        FunctionDescriptor delay = FunctionDescriptor.ofVoid(JAVA_INT, JAVA_INT, ADDRESS);
        noDelay = LINKER.upcallStub(MethodHandles.empty(delay.toMethodType()), delay, Arena.global());
    }

    /** Loads the library the first time, so that only those who use PAM need it. */
    public static synchronized Pam library() throws Unavailable {
        if (loaded == null) {
            try (Arena arena = Arena.ofConfined()) {
                if (call(DLOPEN, arena.allocateFrom("libpam.so.0"), RTLD_NOW_AND_GLOBAL)
                        .equals(MemorySegment.NULL)) {
                    throw new Unavailable("PAM needs Linux and libpam.so.0, which could not be loaded");
                }
                loaded = new Pam();
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }
        return loaded;
    }

    /** The remote host is an address for modules such as pam_access, or empty on the Unix socket. */
    public Verdict check(String service, String user, byte[] password, String remoteHost) throws Unavailable {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = arena.allocate(password.length + 1L).copyFrom(MemorySegment.ofArray(password));
            MemorySegment pamConv = arena.allocate(ADDRESS, 2);
            pamConv.setAtIndex(ADDRESS, 0, conversation);
            pamConv.setAtIndex(ADDRESS, 1, answer);
            MemorySegment out = arena.allocate(ADDRESS);
            int status = (int) call(start, arena.allocateFrom(service), arena.allocateFrom(user), pamConv, out);
            if (status != SUCCESS) {
                throw new Unavailable(
                        "PAM service " + service + " cannot be started: " + text(MemorySegment.NULL, status));
            }
            MemorySegment handle = out.get(ADDRESS, 0);
            try {
                // PAM would sleep for seconds after a wrong password, on one of few threads. pgring delays by itself.
                var _ = call(setItem, handle, ITEM_FAIL_DELAY, noDelay);
                if (!remoteHost.isEmpty()) {
                    var _ = call(setItem, handle, ITEM_REMOTE_HOST, arena.allocateFrom(remoteHost));
                }
                return judge(handle, user);
            } finally {
                var _ = call(end, handle, SUCCESS);
                answer.fill((byte) 0);
            }
        }
    }

    private Verdict judge(MemorySegment handle, String user) throws Unavailable {
        String step = "pam_authenticate";
        int status = (int) call(authenticate, handle, SILENT_AND_NO_BLANK_PASSWORD);
        if (status == SUCCESS) {
            step = "pam_acct_mgmt";
            status = (int) call(checkAccount, handle, SILENT_AND_NO_BLANK_PASSWORD);
        }
        if (FAULTS.contains(status)) {
            throw new Unavailable(step + ": " + text(handle, status));
        }
        return status == SUCCESS ? new Verdict.Proven(user) : new Verdict.Refused(step + ": " + text(handle, status));
    }

    private String text(MemorySegment handle, int status) {
        return ((MemorySegment) call(describe, handle, status))
                .reinterpret(Long.MAX_VALUE)
                .getString(0);
    }

    /** Answers every hidden prompt with the password. PAM frees the answers. An exception would end the process. */
    @SuppressWarnings("UnusedMethod") // PAM calls it.
    private static int converse(int count, MemorySegment messages, MemorySegment out, MemorySegment password) {
        try {
            MemorySegment pointers = messages.reinterpret(count * ADDRESS.byteSize());
            int[] styles = new int[count];
            Arrays.setAll(
                    styles,
                    i -> pointers.getAtIndex(ADDRESS, i)
                            .reinterpret(Integer.BYTES)
                            .get(JAVA_INT, 0));
            if (Arrays.stream(styles).anyMatch(style -> style == PROMPT_ECHO_ON)) {
                return CONVERSATION_ERROR;
            }
            // A module that only has something to say may offer no place for answers.
            if (out.address() == 0) {
                return SUCCESS;
            }
            MemorySegment answers = (MemorySegment) call(CALLOC, (long) count, RESPONSE_BYTES);
            if (answers.address() == 0) {
                return CONVERSATION_ERROR;
            }
            for (int i = 0; i < count; i++) {
                if (styles[i] == PROMPT_ECHO_OFF) {
                    answers.reinterpret(count * RESPONSE_BYTES)
                            .set(ADDRESS, i * RESPONSE_BYTES, (MemorySegment) call(STRDUP, password));
                }
            }
            out.reinterpret(ADDRESS.byteSize()).set(ADDRESS, 0, answers);
            return SUCCESS;
        } catch (RuntimeException e) {
            return CONVERSATION_ERROR;
        }
    }

    /** Looks in the whole process, as a C program would, so that a preloaded library can stand in. */
    private static MethodHandle function(String name, MemoryLayout result, MemoryLayout... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = (MemorySegment) call(DLSYM, MemorySegment.NULL, arena.allocateFrom(name));
            return LINKER.downcallHandle(address, FunctionDescriptor.of(result, arguments));
        }
    }

    private static MethodHandle libc(String name, FunctionDescriptor descriptor) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), descriptor);
    }

    private static Object call(MethodHandle function, Object... arguments) {
        try {
            return function.invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
}
