package pgring.testkit;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import pgring.testkit.wire.Login;

/**
 * Two PostgreSQL servers on loopback under Debian's Patroni and etcd, which are unpacked and never installed. Replication is
 * synchronous, so a failover loses no acknowledged commit.
 */
public final class Patroni implements AutoCloseable {
    private static final String PACKAGES = "--reinstall patroni python3-etcd etcd-server";
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Path tree =
            Account.reachable(Cache.directory("debian-patroni", into -> Tools.unpack(PACKAGES, into)));
    private final Path directory = Scratch.directory("patroni");
    private final HttpClient http =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
    private final int etcdPort = Io.freePort();
    private final Command etcd = startEtcd();
    private final List<Member> members = new ArrayList<>();

    private record Member(String name, int port, int apiPort, Path data, Command patroni) {}

    private Patroni() {}

    /** Returns once there is a primary with a synchronous standby. */
    public static Patroni start() {
        var cluster = new Patroni();
        try {
            cluster.members.add(cluster.startMember("db1"));
            cluster.await("primary");
            cluster.members.add(cluster.startMember("db2"));
            cluster.awaitStandby();
            return cluster;
        } catch (RuntimeException failure) {
            cluster.close();
            throw failure;
        }
    }

    /** Both servers, as {@code host} and {@code replicas} take them. */
    public String hosts() {
        return members.stream().map(member -> Io.LOOPBACK + ":" + member.port).collect(Collectors.joining(","));
    }

    /** The connection string of a [databases] entry that follows the primary. */
    public String target() {
        return "host=" + hosts() + " dbname=postgres target_session_attrs=read-write";
    }

    public int primaryPort() {
        return await("primary").port;
    }

    /** A direct login to the present primary. */
    public Login login() {
        return Login.to(primaryPort());
    }

    public void awaitStandby() {
        await("sync");
    }

    /** Does what {@code patronictl switchover} does. */
    public void switchOver() {
        Member leader = await("primary");
        String order = "{\"leader\": \"%s\", \"candidate\": \"%s\"}".formatted(leader.name, await("sync").name);
        HttpResponse<String> answer = Io.get(() -> http.send(
                request(leader, "switchover")
                        .POST(HttpRequest.BodyPublishers.ofString(order))
                        .build(),
                HttpResponse.BodyHandlers.ofString()));
        if (answer.statusCode() != 200) {
            throw new IllegalStateException("no switchover: " + answer.body() + logs());
        }
    }

    /** Kills the primary's Patroni and PostgreSQL. The standby takes over once the leader's key has expired, within 20 s. */
    public void killPrimary() {
        Member leader = await("primary");
        members.remove(leader);
        kill(leader);
    }

    @Override
    public void close() {
        members.forEach(Patroni::kill);
        etcd.close();
        http.close();
        Scratch.delete(directory);
    }

    private Command startEtcd() {
        String clients = "http://" + Io.LOOPBACK + ":" + etcdPort;
        String peers = "http://" + Io.LOOPBACK + ":" + Io.freePort();
        return IdentityTools.serve(
                new ProcessBuilder(
                        tree.resolve("usr/bin/etcd").toString(),
                        "--data-dir=" + directory.resolve("etcd"),
                        "--listen-client-urls=" + clients,
                        "--advertise-client-urls=" + clients,
                        "--listen-peer-urls=" + peers,
                        "--initial-advertise-peer-urls=" + peers,
                        "--initial-cluster=default=" + peers),
                etcdPort);
    }

    private Member startMember(String name) {
        int port = Io.freePort();
        int apiPort = Io.freePort();
        Path home = Io.get(() -> Files.createDirectory(directory.resolve(name)));
        Path programs = Tools.postgres("pg_ctl").getParent();
        Path file = Io.write(
                home.resolve("patroni.yml"), """
                scope: pgring
                name: %1$s
                restapi: {listen: "%2$s:%3$d", connect_address: "%2$s:%3$d"}
                etcd3: {host: "%2$s:%4$d"}
                watchdog: {mode: "off"}
                bootstrap:
                  dcs: {ttl: 20, loop_wait: 1, retry_timeout: 5, synchronous_mode: true}
                  initdb: [no-locale, no-sync, {encoding: UTF8}]
                postgresql:
                  listen: "%2$s:%5$d"
                  connect_address: "%2$s:%5$d"
                  bin_dir: "%6$s"
                  data_dir: "%7$s/data"
                  pgpass: "%7$s/pgpass"
                  authentication: {superuser: {username: postgres}, replication: {username: replicator}}
                  basebackup: [no-sync, {checkpoint: fast}]
                  pg_hba: [local all all trust, host all all all trust, host replication all all trust]
                  parameters: {unix_socket_directories: "%7$s", fsync: "off", shared_buffers: 16MB, dynamic_shared_memory_type: mmap}
                """.formatted(name, Io.LOOPBACK, apiPort, etcdPort, port, programs, home));
        Account.give(home);
        var builder = new ProcessBuilder(Account.command(
                        Path.of("/usr/bin/python3"),
                        tree.resolve("usr/bin/patroni").toString(),
                        file.toString()))
                .directory(home.toFile());
        builder.environment().clear();
        builder.environment().put("PATH", System.getenv("PATH"));
        builder.environment().put("HOME", home.toString());
        builder.environment()
                .put("PYTHONPATH", tree.resolve("usr/lib/python3/dist-packages").toString());
        return new Member(name, port, apiPort, home.resolve("data"), Command.start(builder));
    }

    /** Waits for a member to have the role, by the health check of that name. */
    private Member await(String role) {
        List<Member> found = new ArrayList<>();
        Io.await(
                PATIENCE,
                () -> found.addAll(
                        members.stream().filter(member -> has(member, role)).toList()),
                () -> "a " + role + " member" + logs());
        return found.getFirst();
    }

    private boolean has(Member member, String role) {
        if (!member.patroni.isAlive()) {
            throw new IllegalStateException("Patroni has ended" + logs());
        }
        return Io.accepts(member.apiPort)
                && Io.get(() -> http.send(request(member, role).build(), HttpResponse.BodyHandlers.discarding()))
                                .statusCode()
                        == 200;
    }

    private static HttpRequest.Builder request(Member member, String path) {
        return HttpRequest.newBuilder(URI.create("http://" + Io.LOOPBACK + ":" + member.apiPort + "/" + path))
                .version(HttpClient.Version.HTTP_1_1)
                .timeout(PATIENCE);
    }

    private String logs() {
        return members.stream()
                .map(member -> "\n" + member.name + ":\n" + member.patroni.output())
                .collect(Collectors.joining());
    }

    /** Patroni detaches the postmaster, so only its pid file leads to it. */
    private static void kill(Member member) {
        member.patroni.close();
        Io.read(member.data.resolve("postmaster.pid"))
                .lines()
                .findFirst()
                .flatMap(pid -> ProcessHandle.of(Math.abs(Long.parseLong(pid))))
                .ifPresent(postmaster -> {
                    List<ProcessHandle> children = postmaster.descendants().toList();
                    postmaster.destroyForcibly();
                    children.forEach(ProcessHandle::destroyForcibly);
                });
    }
}
