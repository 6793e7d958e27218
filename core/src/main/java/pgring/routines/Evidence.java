package pgring.routines;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a reading of the catalog rests on, and where the last check of that left off.
 *
 * @param anchors the checksum under which the sources' uses were last confirmed, or empty
 */
record Evidence(Sources sources, Look look, String anchors, Survey survey) {
    /**
     * The rows from which a reading was made, other than routines.
     *
     * @param touching the names that may touch a session
     * @param uses what {@link CatalogQueries#uses} gave for them
     * @param expressions the oids of the defaults and checks that call a built-in function with session state
     * @param owners by oid, the names of the relations and domains that no row of {@code uses} leads to
     * @param declared the types that routines declare
     * @param stateless what the operator had vouched for
     */
    record Sources(
            Set<String> touching,
            Set<List<@Nullable String>> uses,
            Set<String> expressions,
            Map<String, String> owners,
            List<DeclaredTypes.Use> declared,
            Stateless stateless,
            List<String> unknownLibraries) {}

    /**
     * What one check saw.
     *
     * @param snapshot equal snapshots of one server have no commit between them
     * @param calm whether the check before it had the same
     * @param versions the catalogs' checksums as one text, since each of thousands of databases keeps its own
     */
    record Look(String server, String snapshot, boolean calm, String versions) {
        /** Whatever it did not see is written by this transaction or a later one. */
        long oldestXid() {
            return Long.parseLong(snapshot, 0, snapshot.indexOf(':'), 10);
        }
    }

    /**
     * What is learned of a large catalog now and then.
     *
     * @param floorOid rows that no check has seen have this oid, or one that the counter gives later; 0 if that is not known
     * @param nextFloorOid takes its place once a check has seen every transaction before {@code nextXid}
     */
    record Survey(long dueNs, boolean cachedSequences, long floorOid, long nextFloorOid, long nextXid) {
        static final Survey NONE = new Survey(Long.MIN_VALUE, false, 0, 0, Long.MAX_VALUE);

        Survey after(Look look) {
            return look.oldestXid() < nextXid
                    ? this
                    : new Survey(dueNs, cachedSequences, nextFloorOid, 0, Long.MAX_VALUE);
        }
    }
}
