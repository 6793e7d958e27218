package pgring.config;

import static pgring.config.Key.Trait.NO_MEANING;
import static pgring.config.Key.Trait.REFUSED;
import static pgring.config.Key.Trait.STARTUP;
import static pgring.config.ValueTypes.COUNT;
import static pgring.config.ValueTypes.DURATION;
import static pgring.config.ValueTypes.NAME;
import static pgring.config.ValueTypes.PATH;
import static pgring.config.ValueTypes.oneOf;

/** PgBouncer's keys that pgring does not act on. The help of each is the reason that the user is given. */
interface ForeignKeys {
    KeyGroup FOREIGN = new KeyGroup("PgBouncer keys that do not apply");
    Key<String> RESOLV_CONF = FOREIGN.add(
            "resolv_conf",
            PATH,
            "",
            "Host names go to the system's resolver, which could name other servers than this file would.",
            REFUSED,
            STARTUP);
    Key<String> CLIENT_TLS_DHEPARAMS = FOREIGN.add(
            "client_tls_dheparams",
            oneOf("auto", "none", "legacy"),
            "auto",
            "Finite-field Diffie-Hellman is never offered, which is as strict as any of its values.",
            NO_MEANING);
    Key<Long> DNS_ZONE_CHECK_PERIOD = FOREIGN.add(
            "dns_zone_check_period",
            DURATION,
            "0",
            "Zone serials are not polled; each name is looked up again after `dns_max_ttl`.",
            NO_MEANING);
    Key<String> JOB_NAME =
            FOREIGN.add("job_name", NAME, "pgbouncer", "It names a Windows service.", NO_MEANING, STARTUP);
    Key<String> SERVICE_NAME =
            FOREIGN.add("service_name", NAME, "pgbouncer", "It names a Windows service.", NO_MEANING, STARTUP);
    Key<Integer> PKT_BUF = FOREIGN.add(
            "pkt_buf",
            COUNT,
            "4096",
            "Connections share their shard's buffers and have none of their own.",
            NO_MEANING,
            STARTUP);
    Key<Integer> SBUF_LOOPCNT =
            FOREIGN.add("sbuf_loopcnt", COUNT, "5", "The event loop already takes connections in turn.", NO_MEANING);
    Key<Long> SUSPEND_TIMEOUT =
            FOREIGN.add("suspend_timeout", DURATION, "10", "There is no SUSPEND; `pgring -R` needs none.", NO_MEANING);
}
