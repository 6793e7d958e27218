package pgring.collect;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A doubly linked list whose members bring their own nodes, so that joining and leaving allocate nothing. */
public final class Chain<T> {
    /** A member's place in at most one chain. */
    public static final class Node<T> {
        private final T member;
        private @Nullable Chain<T> chain;
        private @Nullable Node<T> previous;
        private @Nullable Node<T> next;

        public Node(T member) {
            this.member = member;
        }

        public boolean isLinked() {
            return chain != null;
        }

        /** The member after this one. */
        public @Nullable T next() {
            return next == null ? null : next.member;
        }

        /** The member before this one. */
        public @Nullable T previous() {
            return previous == null ? null : previous.member;
        }

        /** Leaves its chain, if it is in one. */
        public void unlink() {
            if (chain == null) {
                return;
            }
            if (previous == null) {
                chain.first = next;
            } else {
                previous.next = next;
            }
            if (next == null) {
                chain.last = previous;
            } else {
                next.previous = previous;
            }
            chain.size--;
            chain = null;
            previous = null;
            next = null;
        }
    }

    private @Nullable Node<T> first;
    private @Nullable Node<T> last;
    private int size;

    /** Puts the node last, taking it from wherever it was. */
    public void add(Node<T> node) {
        add(node, false);
    }

    /** Puts the node first or last, taking it from wherever it was. */
    public void add(Node<T> node, boolean asFirst) {
        node.unlink();
        addAfter(asFirst ? null : last, node);
    }

    /** Puts a node that is in no chain behind one of this chain, or first if that is null. */
    public void addAfter(@Nullable Node<T> before, Node<T> node) {
        Node<T> after = before == null ? first : before.next;
        node.chain = this;
        node.previous = before;
        node.next = after;
        if (before == null) {
            first = node;
        } else {
            before.next = node;
        }
        if (after == null) {
            last = node;
        } else {
            after.previous = node;
        }
        size++;
    }

    public @Nullable T first() {
        return first == null ? null : first.member;
    }

    public @Nullable T last() {
        return last == null ? null : last.member;
    }

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    /** Like {@link #toList}, into a list that the caller reuses. */
    public void copyTo(List<T> members) {
        for (Node<T> node = first; node != null; node = node.next) {
            members.add(node.member);
        }
    }

    /** A copy, which stays valid whatever is done to the members. */
    public List<T> toList() {
        if (size == 0) {
            return List.of();
        }
        List<T> members = new ArrayList<>(size);
        for (Node<T> node = first; node != null; node = node.next) {
            members.add(node.member);
        }
        return members;
    }
}
