package pgring.upgrade;

import java.util.LinkedHashMap;
import java.util.SequencedMap;
import pgring.handover.Kind;
import pgring.handover.Parcel;
import pgring.transport.Dormancy;

/**
 * The new process's clients that the old one can still take back. Each is a client like any other, but its sockets are
 * neither read nor written until the old process has been sent WOKEN or FINISHED. It runs on the upgrade's thread.
 */
final class DormantClients {
    /** So many wake at a time in the end, so that no shard keeps a busy client waiting. */
    private static final int SLICE = 128;

    private record Place(int shard, Dormancy dormancy) {}

    private final Line line;
    private final InputWatch watch;
    private final Shards shards;
    private final Reception reception;
    private final SequencedMap<Integer, Place> byPid = new LinkedHashMap<>();

    /** The old process will take nothing back. */
    private boolean released;

    /** How many have been admitted, and how many of those the old process has been told of. */
    private int admitted;

    private int answered;
    private boolean awaitsShards;

    DormantClients(Line line, InputWatch watch, Shards shards, Reception reception) {
        this.line = line;
        this.watch = watch;
        this.shards = shards;
        this.reception = reception;
    }

    /** Admits the client, if the old process offers to keep it. */
    boolean tryAdmit(Parcel parcel) {
        int pid = parcel.record().nested("key").integer("pid");
        Runnable wake = () -> wake(pid);
        if (!parcel.record().flag("may_be_dormant") || !watch.add(parcel.sockets(), wake)) {
            return false;
        }
        Dormancy dormancy = new Dormancy(() -> shards.thread().execute(wake));
        byPid.put(pid, new Place(reception.admit(parcel, dormancy), dormancy));
        admitted++;
        answerOnceShardsHaveThem();
        return true;
    }

    /** Answers keep the order of what they answer, so this comes before any other. */
    void answerAll() {
        answerUpTo(admitted);
    }

    /** The old process sends more as it gets answers, and must not fill a shard's mailbox in front of the busy clients. */
    private void answerOnceShardsHaveThem() {
        if (!awaitsShards && answered < admitted) {
            awaitsShards = true;
            int dealt = admitted;
            shards.tellAll(_ -> {}, () -> {
                awaitsShards = false;
                answerUpTo(dealt);
                answerOnceShardsHaveThem();
            });
        }
    }

    private void answerUpTo(int count) {
        int clients = count - answered;
        if (clients > 0) {
            answered = count;
            line.send(Kind.DORMANT.record().put("clients", clients));
        }
    }

    /** The old process has been sent FINISHED, or has died. */
    void wakeAll() {
        released = true;
        for (int left = SLICE; left > 0 && !byPid.isEmpty(); left--) {
            wake(byPid.firstEntry().getKey());
        }
        if (byPid.isEmpty()) {
            watch.close();
        } else {
            shards.tellAll(_ -> {}, this::wakeAll);
        }
    }

    /** The old process serves on. */
    void abandonAll() {
        watch.close();
        byPid.values().forEach(place -> shards.tell(place.shard, _ -> place.dormancy.abandon()));
        byPid.clear();
    }

    /** If the line has ended, the client sleeps on until it is known which process serves. */
    private void wake(int pid) {
        answerAll();
        if (byPid.containsKey(pid) && (released || line.send(Kind.WOKEN.record().put("pid", pid)))) {
            Place place = byPid.remove(pid);
            shards.tell(place.shard, _ -> place.dormancy.wake());
        }
    }
}
