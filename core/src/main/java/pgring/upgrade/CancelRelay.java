package pgring.upgrade;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgring.context.OtherProcess;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.startup.CancelKey;

/** Carries cancel requests to whichever of the two processes has the client. Each holds a connection, which bounds them. */
final class CancelRelay implements OtherProcess {
    private final Line line;
    private final Shards shards;
    private final Map<Long, Runnable> unanswered = new HashMap<>();
    private long lastId;
    private boolean ended;

    CancelRelay(Line line, Shards shards) {
        this.line = line;
        this.shards = shards;
    }

    @Override
    public void cancel(CancelKey key, Runnable then) {
        shards.thread().execute(() -> {
            // The client may have come here while the request went there.
            Runnable lookAgain = () -> cancelHere(key, then);
            if (ended) {
                lookAgain.run();
            } else {
                unanswered.put(++lastId, lookAgain);
                line.send(Kind.CANCEL.record().put("id", lastId).put("key", key.toFields()));
            }
        });
    }

    void onCancel(Fields request) {
        Fields answer = Kind.CANCELLED.record().put("id", request.number("id"));
        cancelHere(CancelKey.of(request.nested("key")), () -> shards.thread().execute(() -> line.send(answer)));
    }

    void onCancelled(Fields answer) {
        Runnable next = unanswered.remove(answer.number("id"));
        if (next != null) {
            next.run();
        }
    }

    void end() {
        ended = true;
        List.copyOf(unanswered.values()).forEach(Runnable::run);
        unanswered.clear();
    }

    /** Only once the shards have taken in the clients that came before the request. */
    private void cancelHere(CancelKey key, Runnable then) {
        shards.tellAll(_ -> {}, () -> shards.tell(0, shard -> shard.sessions().cancelHere(key, then)));
    }
}
