package pgring.uring;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.uring.generated.Linux;
import pgring.uring.generated.__kernel_timespec;
import pgring.uring.generated.io_cqring_offsets;
import pgring.uring.generated.io_sqring_offsets;
import pgring.uring.generated.io_uring_buf_reg;
import pgring.uring.generated.io_uring_cqe;
import pgring.uring.generated.io_uring_getevents_arg;
import pgring.uring.generated.io_uring_params;
import pgring.uring.generated.io_uring_sqe;

/** One io_uring instance: its two queues and the call that turns them. It belongs to the thread that made it. */
final class Ring implements AutoCloseable {
    /** Takes completions in order. It must not call the ring. */
    interface Sink {
        void onCompletion(long userData, int result, int flags);
    }

    // Linux 6.15, so later than the headers that the bindings come from.
    private static final int IORING_FEAT_NO_IOWAIT = 1 << 17;
    private static final int IORING_ENTER_NO_IOWAIT = 1 << 7;

    private static final int SQE_BYTES = (int) io_uring_sqe.sizeof();
    private static final int SQE_OPCODE = (int) io_uring_sqe.opcode$offset();
    private static final int SQE_FLAGS = (int) io_uring_sqe.flags$offset();
    private static final int SQE_IOPRIO = (int) io_uring_sqe.ioprio$offset();
    private static final int SQE_FD = (int) io_uring_sqe.fd$offset();
    private static final int SQE_ADDRESS = (int) io_uring_sqe.addr$offset();
    private static final int SQE_LENGTH = (int) io_uring_sqe.len$offset();
    private static final int SQE_OP_FLAGS = (int) io_uring_sqe.msg_flags$offset();
    private static final int SQE_USER_DATA = (int) io_uring_sqe.user_data$offset();
    private static final int SQE_BUFFER_GROUP = (int) io_uring_sqe.buf_group$offset();
    private static final int CQE_BYTES = (int) io_uring_cqe.sizeof();
    private static final int CQE_USER_DATA = (int) io_uring_cqe.user_data$offset();
    private static final int CQE_RESULT = (int) io_uring_cqe.res$offset();
    private static final int CQE_FLAGS = (int) io_uring_cqe.flags$offset();
    private static final int SECONDS = (int) __kernel_timespec.tv_sec$offset();
    private static final int NANOSECONDS = (int) __kernel_timespec.tv_nsec$offset();
    private static final long NS_PER_SECOND = 1_000_000_000L;
    private static final int COMPLETIONS_PER_SUBMISSION = 8;

    private final Libc libc;
    private final Sink sink;
    private final int fd;
    private final UnsafeBuffer queues;
    private final UnsafeBuffer requests;
    private final UnsafeBuffer timeout;
    private final MemorySegment waitArgument;
    private final int enterFlags;
    private final int sqEntries;
    private final int sqHeadAt;
    private final int sqTailAt;
    private final int sqFlagsAt;
    private final int cqMask;
    private final int cqHeadAt;
    private final int cqTailAt;
    private final int cqesAt;
    private int sqHead;
    private int sqTail;
    private int cqHead;

    /** The number of entries is a power of two. */
    Ring(Libc libc, int entries, boolean deferTaskRun, Sink sink) throws IOException {
        this.libc = libc;
        this.sink = sink;
        MemorySegment params = libc.allocate(io_uring_params.sizeof());
        int taskRun = deferTaskRun
                ? Linux.IORING_SETUP_SINGLE_ISSUER() | Linux.IORING_SETUP_DEFER_TASKRUN()
                : Linux.IORING_SETUP_COOP_TASKRUN();
        io_uring_params.flags(params, Linux.IORING_SETUP_CQSIZE() | Linux.IORING_SETUP_SUBMIT_ALL() | taskRun);
        io_uring_params.cq_entries(params, entries * COMPLETIONS_PER_SUBMISSION);
        fd = Libc.check(
                "io_uring_setup", libc.syscall(Linux.SYS_io_uring_setup(), entries, params.address(), 0, 0, 0, 0));

        MemorySegment sq = io_uring_params.sq_off(params);
        MemorySegment cq = io_uring_params.cq_off(params);
        sqEntries = io_uring_params.sq_entries(params);
        sqHeadAt = io_sqring_offsets.head(sq);
        sqTailAt = io_sqring_offsets.tail(sq);
        sqFlagsAt = io_sqring_offsets.flags(sq);
        cqMask = io_uring_params.cq_entries(params) - 1;
        cqHeadAt = io_cqring_offsets.head(cq);
        cqTailAt = io_cqring_offsets.tail(cq);
        cqesAt = io_cqring_offsets.cqes(cq);
        boolean noIoWait = (io_uring_params.features(params) & IORING_FEAT_NO_IOWAIT) != 0;
        enterFlags = Linux.IORING_ENTER_GETEVENTS() | (noIoWait ? IORING_ENTER_NO_IOWAIT : 0);

        int indexAt = io_sqring_offsets.array(sq);
        int queueBytes = Math.max(indexAt + sqEntries * Integer.BYTES, cqesAt + (cqMask + 1) * CQE_BYTES);
        int shared = Linux.MAP_SHARED() | Linux.MAP_POPULATE();
        UnsafeBuffer mapped = null;
        try {
            mapped = libc.map(queueBytes, shared, fd, Linux.IORING_OFF_SQ_RING());
            requests = libc.map(sqEntries * SQE_BYTES, shared, fd, Linux.IORING_OFF_SQES());
        } catch (IOException e) {
            if (mapped != null) {
                Libc.unmap(mapped);
            }
            Libc.closeDescriptor(fd);
            throw e;
        }
        queues = mapped;
        for (int i = 0; i < sqEntries; i++) {
            queues.putInt(indexAt + i * Integer.BYTES, i);
        }

        MemorySegment timespec = libc.allocate(__kernel_timespec.sizeof());
        timeout = new UnsafeBuffer(timespec.address(), (int) timespec.byteSize());
        waitArgument = libc.allocate(io_uring_getevents_arg.sizeof());
        io_uring_getevents_arg.ts(waitArgument, timespec.address());
    }

    boolean hidesIoWait() {
        return (enterFlags & IORING_ENTER_NO_IOWAIT) != 0;
    }

    void registerBuffers(long ringAddress, int entries, int group) throws IOException {
        MemorySegment registration = libc.allocate(io_uring_buf_reg.sizeof());
        io_uring_buf_reg.ring_addr(registration, ringAddress);
        io_uring_buf_reg.ring_entries(registration, entries);
        io_uring_buf_reg.bgid(registration, (short) group);
        int opcode = Linux.IORING_REGISTER_PBUF_RING();
        Libc.check(
                "io_uring_register",
                libc.syscall(Linux.SYS_io_uring_register(), fd, opcode, registration.address(), 1, 0, 0));
    }

    /**
     * A send that never waits, so that its outcome is known when the call that submits it returns. A quiet one has a
     * completion only if it fell short.
     */
    void send(int socket, long address, int length, boolean quiet, long userData) {
        int flags = Linux.MSG_DONTWAIT() | Linux.MSG_NOSIGNAL() | (quiet ? Linux.MSG_WAITALL() : 0);
        int at = prepare(Linux.IORING_OP_SEND(), socket, address, length, flags, userData);
        if (quiet) {
            requests.putByte(at + SQE_FLAGS, (byte) Linux.IOSQE_CQE_SKIP_SUCCESS());
        }
    }

    /**
     * A multishot receive must give the length 0, for "the whole buffer". Linux 5.19 has neither, and would receive no
     * bytes, which looks like the end of the stream. So a single receive gives the real length.
     */
    void receive(int socket, BufferGroup group, boolean multishot, long userData) {
        int at = prepare(Linux.IORING_OP_RECV(), socket, 0, multishot ? 0 : group.bufferBytes, 0, userData);
        requests.putByte(at + SQE_FLAGS, (byte) Linux.IOSQE_BUFFER_SELECT());
        requests.putShort(at + SQE_BUFFER_GROUP, (short) group.id());
        if (multishot) {
            requests.putShort(at + SQE_IOPRIO, (short) Linux.IORING_RECV_MULTISHOT());
        }
    }

    void acceptAll(int listener, long userData) {
        int at = prepare(Linux.IORING_OP_ACCEPT(), listener, 0, 0, Linux.SOCK_CLOEXEC(), userData);
        requests.putShort(at + SQE_IOPRIO, (short) Linux.IORING_ACCEPT_MULTISHOT());
    }

    void poll(int file, int events, boolean multishot, long userData) {
        prepare(Linux.IORING_OP_POLL_ADD(), file, 0, multishot ? Linux.IORING_POLL_ADD_MULTI() : 0, events, userData);
    }

    void timer(MemorySegment timespec, long userData) {
        prepare(Linux.IORING_OP_TIMEOUT(), -1, timespec.address(), 1, 0, userData);
    }

    /** Has a completion of its own only if it missed. */
    void cancel(long target, long userData) {
        int at = prepare(Linux.IORING_OP_ASYNC_CANCEL(), -1, target, 0, 0, userData);
        requests.putByte(at + SQE_FLAGS, (byte) Linux.IOSQE_CQE_SKIP_SUCCESS());
    }

    /** Submits every request, waits up to the timeout for a completion, and gives all that there are to the sink. */
    void turn(long timeoutNs) {
        queues.putIntRelease(sqTailAt, sqTail);
        enter(timeoutNs);
        while (sqHead != sqTail || (queues.getIntVolatile(sqFlagsAt) & Linux.IORING_SQ_CQ_OVERFLOW()) != 0) {
            enter(0);
        }
    }

    static boolean hasMore(int completionFlags) {
        return (completionFlags & Linux.IORING_CQE_F_MORE()) != 0;
    }

    @Override
    public void close() {
        Libc.unmap(requests);
        Libc.unmap(queues);
        Libc.closeDescriptor(fd);
    }

    private int prepare(int opcode, int file, long address, int length, int opFlags, long userData) {
        if (sqTail - sqHead == sqEntries) {
            turn(0);
        }
        int at = (sqTail++ & (sqEntries - 1)) * SQE_BYTES;
        // These cover every field that is ever set; the others stay as the kernel zeroed them.
        requests.putByte(at + SQE_OPCODE, (byte) opcode);
        requests.putByte(at + SQE_FLAGS, (byte) 0);
        requests.putShort(at + SQE_IOPRIO, (short) 0);
        requests.putInt(at + SQE_FD, file);
        requests.putLong(at + SQE_ADDRESS, address);
        requests.putInt(at + SQE_LENGTH, length);
        requests.putInt(at + SQE_OP_FLAGS, opFlags);
        requests.putLong(at + SQE_USER_DATA, userData);
        requests.putShort(at + SQE_BUFFER_GROUP, (short) 0);
        return at;
    }

    private void enter(long timeoutNs) {
        int flags = enterFlags;
        long argument = 0;
        long argumentBytes = 0;
        if (timeoutNs > 0) {
            timeout.putLong(SECONDS, timeoutNs / NS_PER_SECOND);
            timeout.putLong(NANOSECONDS, timeoutNs % NS_PER_SECOND);
            flags |= Linux.IORING_ENTER_EXT_ARG();
            argument = waitArgument.address();
            argumentBytes = waitArgument.byteSize();
        }
        int awaited = timeoutNs > 0 ? 1 : 0;
        int result =
                libc.syscall(Linux.SYS_io_uring_enter(), fd, sqTail - sqHead, awaited, flags, argument, argumentBytes);
        if (result < 0 && !isTransient(-result)) {
            throw new UncheckedIOException(new SystemCallException("io_uring_enter", -result));
        }
        sqHead = queues.getIntVolatile(sqHeadAt);
        for (int tail = queues.getIntVolatile(cqTailAt); cqHead != tail; cqHead++) {
            int at = cqesAt + (cqHead & cqMask) * CQE_BYTES;
            sink.onCompletion(
                    queues.getLong(at + CQE_USER_DATA), queues.getInt(at + CQE_RESULT), queues.getInt(at + CQE_FLAGS));
        }
        queues.putIntRelease(cqHeadAt, cqHead);
    }

    private static boolean isTransient(int errno) {
        return errno == Linux.ETIME() || errno == Linux.EINTR() || errno == Linux.EBUSY() || errno == Linux.EAGAIN();
    }
}
