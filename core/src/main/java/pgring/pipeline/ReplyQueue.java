package pgring.pipeline;

import org.jspecify.annotations.Nullable;

/** A ring of the replies that one server owes, oldest first. */
final class ReplyQueue {
    /** With this many answers owed, the client's further requests wait. With the hidden ones, they fit a ring of 4,096. */
    private static final int MAX_OWED = 4000;

    /** The same for the SQL that they are owed for. A server keeps small answers to itself until it is asked. */
    private static final int MAX_TEXT_BYTES = 4 << 20;

    private static final int FIRST_CAPACITY = 16;

    /** A ring that has grown past this is given up once it is empty. */
    private static final int KEPT_CAPACITY = 256;

    private Reply[] ring = filled(new Reply[FIRST_CAPACITY], 0);
    private int head;
    private int size;
    private long textBytes;
    private long added;

    Reply add(Reply.Kind kind, ReplyOwner owner) {
        if (size == ring.length) {
            Reply[] grown = new Reply[size * 2];
            for (int i = 0; i < size; i++) {
                grown[i] = at(i);
            }
            ring = filled(grown, size);
            head = 0;
        }
        Reply reply = at(size++);
        reply.open(kind, owner, ++added);
        return reply;
    }

    /** Counts this much SQL against the queue until the latest request is answered. */
    void weighLast(int bytes) {
        at(size - 1).textBytes += bytes;
        textBytes += bytes;
    }

    /** Removes this many, and then those at the head that await no answer. */
    void pop(int count) {
        for (int i = 0; size > 0 && (i < count || awaitsNoAnswer(ring[head].kind)); i++) {
            textBytes -= ring[head].textBytes;
            ring[head].clear();
            head = (head + 1) & (ring.length - 1);
            size--;
        }
    }

    /** Gives back the memory of a long pipeline. */
    void trim() {
        if (size == 0 && ring.length > KEPT_CAPACITY) {
            ring = filled(new Reply[FIRST_CAPACITY], 0);
            head = 0;
        }
    }

    Reply at(int index) {
        return ring[(head + index) & (ring.length - 1)];
    }

    @Nullable
    Reply first() {
        return size == 0 ? null : ring[head];
    }

    @Nullable
    Reply last() {
        return size == 0 ? null : at(size - 1);
    }

    /** The index of the first Sync, or the size if there is none. */
    int firstSync() {
        int index = 0;
        while (index < size && at(index).kind != Reply.Kind.SYNC) {
            index++;
        }
        return index;
    }

    long nextSerial() {
        return added + 1;
    }

    int size() {
        return size;
    }

    boolean isEmpty() {
        return size == 0;
    }

    boolean isFull() {
        return size >= MAX_OWED || textBytes >= MAX_TEXT_BYTES;
    }

    private static boolean awaitsNoAnswer(Reply.Kind kind) {
        return kind == Reply.Kind.COPY_END || kind == Reply.Kind.NOTHING;
    }

    private static Reply[] filled(Reply[] replies, int from) {
        for (int i = from; i < replies.length; i++) {
            replies[i] = new Reply();
        }
        return replies;
    }
}
