package pgring.e2e.identity;

import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;

/** Poolers whose hba lines a test chooses. */
final class Identities {
    private static final String ADMINISTRATOR = "local all postgres trust\nhost all postgres all trust\n";

    private Identities() {}

    /** A profile with these hba lines, and with {@code postgres} trusted so that the tests can use the console. */
    static Profile withRules(String hba, String ident) {
        return Profile.SPREAD.and(files -> files.set("auth_type", "hba")
                .set("auth_hba_file", "{dir}/hba.conf")
                .set("auth_ident_file", "{dir}/ident.conf")
                .set("auth_ca_file", Shared.AUTHORITY.ca())
                .file("hba.conf", ADMINISTRATOR + hba)
                .file("ident.conf", ident));
    }

    static void replaceRules(Site site, String hba) {
        site.pgring().reload(files -> files.file("hba.conf", ADMINISTRATOR + hba));
    }
}
