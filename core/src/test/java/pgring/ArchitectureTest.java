package pgring;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noMethods;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMethodCall;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("pgring");

    /** Lowest first. A package may use only those before it. */
    private static final List<String> LAYERS = List.of(
            "collect",
            "log",
            "mail",
            "memory",
            "dynamic",
            "sql",
            "wire",
            "metrics",
            "config",
            "proxy",
            "io",
            "control",
            "queries",
            "handover",
            "auth",
            "tls",
            "external",
            "startup",
            "pipeline",
            "routines",
            "statements",
            "state",
            "relay",
            "transport",
            "pool",
            "conductor",
            "context",
            "server",
            "listen",
            "replica",
            "batching",
            "session",
            "login",
            "shard",
            "upgrade",
            "runtime",
            "admin",
            "boot");

    /** The code that runs on shard threads only. */
    private static final String[] ON_SHARDS = packages(List.of(
            "collect",
            "mail",
            "memory",
            "wire",
            "dynamic",
            "sql",
            "metrics",
            "proxy",
            "queries",
            "startup",
            "pipeline",
            "routines",
            "statements",
            "state",
            "relay",
            "transport",
            "pool",
            "context",
            "server",
            "listen",
            "replica",
            "batching",
            "session",
            "login",
            "shard",
            "handover",
            "upgrade"));

    private static final String[] DATA_PATH =
            packages(List.of("startup", "pipeline", "routines", "statements", "state", "relay", "session"));

    private static final Set<String> BLOCKING_CALLS = Set.of(
            "java.lang.Thread.sleep",
            "java.lang.Thread.join",
            "java.lang.Object.wait",
            "java.util.concurrent.CompletableFuture.get",
            "java.util.concurrent.CompletableFuture.join",
            "java.net.InetAddress.getByName",
            "java.net.InetAddress.getHostName",
            "java.net.InetSocketAddress.getHostName");

    @Test
    void everyPackageHasItsPlaceAmongTheLayers() {
        classes().should().resideInAnyPackage(packages(LAYERS)).check(CORE);
    }

    @Test
    void noPackageUsesAHigherOne() {
        for (int layer = 0; layer < LAYERS.size() - 1; layer++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packages(LAYERS.subList(layer, layer + 1)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages(LAYERS.subList(layer + 1, LAYERS.size())))
                    .check(CORE);
        }
        slices().matching("pgring.(*)..").should().beFreeOfCycles().check(CORE);
    }

    @Test
    void theConsoleAndTheApiSeeThePoolerOnlyThroughControl() {
        List<String> dataPath = LAYERS.subList(LAYERS.indexOf("startup"), LAYERS.indexOf("admin"));
        noClasses()
                .that()
                .resideInAPackage("pgring.admin..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packages(dataPath))
                .check(CORE);
    }

    /** A class counts together with those nested in it. */
    @Test
    void noCycleOnTheDataPathHasMoreThanThreeClasses() {
        Map<String, Set<String>> uses = new HashMap<>();
        for (JavaClass user : CORE.that(JavaClass.Predicates.resideInAnyPackage(DATA_PATH))) {
            user.getDirectDependenciesFromSelf()
                    .forEach(dependency -> uses.computeIfAbsent(outermost(user), _ -> new HashSet<>())
                            .add(outermost(dependency.getTargetClass())));
        }
        assertThat(uses).containsKeys("pgring.session.PooledClient", "pgring.relay.Conversation");
        for (String name : uses.keySet()) {
            assertThat(reachedFrom(name, uses).stream()
                            .filter(other -> reachedFrom(other, uses).contains(name)))
                    .as("the cycle of " + name)
                    .hasSizeLessThanOrEqualTo(3);
        }
    }

    private static String outermost(JavaClass type) {
        return type.getBaseComponentType().getName().replaceFirst("\\$.*", "");
    }

    private static Set<String> reachedFrom(String start, Map<String, Set<String>> uses) {
        Set<String> reached = new HashSet<>();
        for (ArrayDeque<String> next = new ArrayDeque<>(List.of(start)); !next.isEmpty(); ) {
            uses.getOrDefault(next.remove(), Set.of()).stream()
                    .filter(reached::add)
                    .forEach(next::add);
        }
        return reached;
    }

    @Test
    void shardsTakeNoLock() {
        noMethods()
                .that()
                .areDeclaredInClassesThat()
                .resideInAnyPackage(ON_SHARDS)
                .should()
                .haveModifier(JavaModifier.SYNCHRONIZED)
                .check(CORE);
        noClasses()
                .that()
                .resideInAnyPackage(ON_SHARDS)
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java\\.util\\.concurrent\\.(locks\\..*|.*Blocking.*|ConcurrentHashMap|CopyOnWrite.*"
                        + "|Semaphore|CountDownLatch)|java\\.security\\.SecureRandom")
                .check(CORE);
    }

    @Test
    void shardsNeverBlock() {
        DescribedPredicate<JavaMethodCall> blocks = DescribedPredicate.describe(
                "may block",
                call -> BLOCKING_CALLS.contains(call.getTargetOwner().getName() + "." + call.getName()));
        noClasses()
                .that()
                .resideInAnyPackage(ON_SHARDS)
                .should()
                .callMethodWhere(blocks)
                .orShould()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.nio\\.(file\\.Files|channels\\..*)|java\\.io\\.(File.*|PrintStream)|java\\.net\\.Socket")
                .check(CORE);
    }

    private static String[] packages(List<String> names) {
        return names.stream().map(name -> "pgring." + name + "..").toArray(String[]::new);
    }
}
