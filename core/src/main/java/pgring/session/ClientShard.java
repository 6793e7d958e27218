package pgring.session;

import org.jspecify.annotations.Nullable;
import pgring.batching.ReadBatches;
import pgring.collect.Chain;
import pgring.context.ShardContext;
import pgring.listen.Channels;
import pgring.pool.Pool;
import pgring.queries.QueryCall;
import pgring.relay.ServerlessAnswers;
import pgring.replica.ReplicaReads;
import pgring.server.Servers;

/** What the clients of one shard share. A client exchanges it when it moves. */
final class ClientShard {
    final ShardContext context;
    final Servers servers;
    final Channels channels;
    final ClientRegistry registry;
    final ServerlessAnswers answers;
    final ReplicaReads.Shared replicas;
    final ReadBatches batches;
    final QueryCall call = new QueryCall();
    final Chain<Client> clients = new Chain<>();

    /** Set whenever a client's traffic passes, which in a long loan it does without any borrowing. */
    boolean relayed;

    @Nullable
    Pool lastBorrowedFrom;

    ClientShard(Servers servers, Channels channels, ClientRegistry registry) {
        this.servers = servers;
        this.channels = channels;
        this.registry = registry;
        context = servers.context;
        answers = new ServerlessAnswers(context.workspace);
        replicas = new ReplicaReads.Shared(servers);
        batches = new ReadBatches(context);
    }
}
