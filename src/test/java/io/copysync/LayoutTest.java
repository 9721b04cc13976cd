package io.copysync;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaCall;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.copysync.event.Keep;
import io.copysync.event.Keeping;
import io.copysync.event.TableShare;
import io.copysync.merge.AddedColumns;
import io.copysync.merge.RowStates;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.state.KeepingStore;
import io.copysync.target.schema.Evolution;
import io.copysync.target.schema.RuleChange;
import io.copysync.target.schema.SchemaChange;
import io.copysync.target.schema.SchemaPlanner;
import io.copysync.target.tables.RowPolicies;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LayoutTest {
    /**
     * Every package below {@code io.copysync}. One may use only those before it. The root package
     * holds the embedding API. Its exceptions are the one thing that every package may use.
     */
    private static final List<String> ORDER = Stream.of("""
        support event config postgres
        source source.live
        source.postgres.catalog source.postgres.slot source.postgres.snapshot source.postgres.table
        source.postgres.stream source.postgres source.postgres.pgoutput
        source.mysql.sql source.mysql.server source.mysql.catalog source.mysql.value source.mysql.snapshot
        source.mysql.binlog source.mysql
        source.changelog.json source.changelog.infer source.changelog.format source.changelog.record source.changelog
        source.debezium source.debezium.postgres source.debezium.mysql
        shape.mask shape source.wiring origin merge state ledger.stored upgrade ledger
        target.encode target.dialect target.schema target target.footprint target.deadletter target.remask
        target.write target.retention target.history target.tables target.cascade target.apply
        target.deadletter.apply target.yugabyte target.wiring target.load origin.move
        filter pipeline.overlap pipeline snapshot drain hook migrate.schema migrate.postgres migrate.mysql migrate
        cutover.gate sync.wiring sync.status sync.context sync.survey sync.round sync
        admin cleanup tryout verify cutover monitor bench (root) junit connect flink cli""".split("\\s+"))
            .map(name -> name.equals("(root)") ? "io.copysync" : "io.copysync." + name)
            .toList();

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/") && !location.contains("/test/"))
            .withImportOption(new ImportOption.DoNotIncludeJars())
            .importPackages("io.copysync");

    @Test
    void importsPointOneWay() {
        assertThat(PRODUCT.stream().map(JavaClass::getPackageName).distinct())
                .containsExactlyInAnyOrderElementsOf(ORDER);
        assertThat(PRODUCT.stream()
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(use -> !use.getTargetClass().isAssignableTo(CopySyncException.class))
                        .filter(use -> rank(use.getTargetClass()) > rank(use.getOriginClass()))
                        .map(use -> use.getOriginClass().getName() + " uses "
                                + use.getTargetClass().getName())
                        .distinct())
                .isEmpty();
    }

    @Test
    void onlyTheWiringKnowsOfDdlFirst() {
        refuse(
                JavaClass.Predicates.resideOutsideOfPackages(
                        "io.copysync.target.yugabyte", "io.copysync.target.wiring"),
                "io.copysync.target.yugabyte");
    }

    @Test
    void writingABatchKnowsNothingOfDeadLetters() {
        refuse(
                JavaClass.Predicates.resideInAnyPackage(
                        "io.copysync.target.apply", "io.copysync.target.write", "io.copysync.target.cascade"),
                "io.copysync.target.deadletter..");
    }

    @Test
    void onlyEntryPointsAndTheWiringKnowOfTheCutover() {
        refuse(
                JavaClass.Predicates.resideOutsideOfPackages(
                        "io.copysync.cutover..", "io.copysync.sync.wiring", "io.copysync.cli"),
                "io.copysync.cutover..");
    }

    @Test
    void aRunKnowsOfAMigrationOnlyAsAHook() {
        refuse(
                JavaClass.Predicates.resideInAnyPackage(
                        "io.copysync.sync",
                        "io.copysync.sync.context",
                        "io.copysync.sync.survey",
                        "io.copysync.sync.round"),
                "io.copysync.migrate");
    }

    /** What a sync learns belongs to that sync, or an embedding program would keep it, and its passwords, for ever. */
    @Test
    void onlyWhatConcernsTheWholeProcessIsStatic() {
        Stream<JavaClass> withVariables = PRODUCT.stream()
                .flatMap(type -> type.getFields().stream())
                .filter(field -> field.getModifiers().contains(JavaModifier.STATIC)
                        && !field.getModifiers().contains(JavaModifier.FINAL))
                .map(JavaField::getOwner);
        Stream<JavaClass> withSharedObjects = PRODUCT.stream()
                .flatMap(type -> type.getStaticInitializer().stream())
                .flatMap(initializer -> initializer.getCallsFromSelf().stream())
                .filter(call -> call.getTargetOwner().getPackageName().startsWith("java.util.concurrent")
                        && !call.getTargetOwner().isEnum())
                .map(JavaCall::getOriginOwner);
        assertThat(Stream.concat(withVariables, withSharedObjects).map(JavaClass::getSimpleName))
                .containsOnly(
                        // The command line owns its process.
                        "Logs",
                        "Shutdown",
                        // Debezium creates its classes by name, so they look their run up. A run removes its entry.
                        "Engine",
                        "ConnectorConnections",
                        // A timer, and notes that a check has passed or a warning was given. None has a password.
                        "WriteWatch",
                        "PgDriver",
                        "PoolerCheck",
                        "ServerUrl");
    }

    @Test
    void planningASchemaChangeTouchesNoServer() {
        refuse(
                JavaClass.Predicates.belongToAnyOf(
                        SchemaPlanner.class, SchemaChange.class, RuleChange.class, Evolution.class),
                "java.sql..",
                "io.copysync.target");
    }

    @Test
    void theCoreKnowsOriginsOnlyAsATenancy() {
        assertThat(usersOf("origin", Keeping.class, TableShare.class, KeepingStore.Entry.class)
                        .filter(user -> !user.getPackageName().matches("io.copysync.(origin.*|cleanup)"))
                        .map(LayoutTest::fileOf))
                .contains("KeepRules")
                .isSubsetOf(
                        // These give rows their origin.
                        "Table",
                        "KeepRules",
                        "ShapeRules",
                        "AddedColumns",
                        // These store it, or find stored values by it.
                        "StoredTableState",
                        "KeepingStore",
                        "Footprint",
                        "DeadLetterTable",
                        "ShownValues",
                        "Remasking",
                        "StoredValues");
    }

    @Test
    void theCoreKnowsHistoryOnlyAsARowPolicy() {
        String history = "io.copysync.target.history";
        refuse(
                JavaClass.Predicates.resideOutsideOfPackage(history)
                        .and(DescribedPredicate.not(JavaClass.Predicates.belongToAnyOf(RowPolicies.class))),
                history);
        assertThat(Stream.of(
                                usersOf("HISTORY", Keep.class),
                                usersOf("version|transaction", AddedColumns.class),
                                usersOf(".*", RowStates.class, RowStates.OfKey.class, RowStates.State.class))
                        .flatMap(users -> users)
                        .filter(user -> !user.getPackageName().equals(history))
                        .map(LayoutTest::fileOf))
                .contains("RowStates")
                // Beside the choice of a policy, these stamp and fold rows before a writer's thread gets them.
                .isSubsetOf("RowPolicies", "AddedColumns", "RowStates", "StampedChanges");
    }

    @Test
    void noTwoClassesShareAName() {
        assertThat(PRODUCT.stream()
                        .filter(JavaClass::isTopLevelClass)
                        .map(JavaClass::getSimpleName)
                        .filter(name -> !name.equals("package-info")))
                .doesNotHaveDuplicates();
    }

    @Test
    void shapesAndFoldsTouchNoServerOrFile() {
        refuse(
                JavaClass.Predicates.resideInAnyPackage(
                        "io.copysync.event", "io.copysync.shape..", "io.copysync.merge"),
                "java.sql..",
                "java.net..",
                "java.nio.file..");
    }

    @Test
    void everySnapshotIsReadThroughItsTablesPlan() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.copysync.shape..", "io.copysync.source..")
                .and()
                .doNotImplement(Snapshot.class)
                .should()
                .callMethod(Snapshot.class, "split", SourceTable.class, List.class, boolean.class, int.class)
                .check(PRODUCT);
    }

    @Test
    void optionalLibrariesStayInTheirPackages() {
        confine(
                List.of("io.debezium..", "org.apache.kafka.."),
                "io.copysync.source.debezium..",
                "io.copysync.connect..");
        confine(List.of("picocli..", "me.tongfei..", "ch.qos.."), "io.copysync.cli..");
        confine(List.of("org.apache.flink.."), "io.copysync.flink");
        confine(List.of("org.junit.."), "io.copysync.junit..");
        confine(List.of("io.zonky.."), "io.copysync.postgres");
    }

    /** Flink brings SLF4J 1.7, which has no fluent API. */
    @Test
    void loggingNeedsOnlySlf4jOnePointSeven() {
        refuse(DescribedPredicate.alwaysTrue(), "org.slf4j.spi..");
    }

    private static void confine(List<String> libraries, String... packages) {
        refuse(JavaClass.Predicates.resideOutsideOfPackages(packages), libraries.toArray(String[]::new));
    }

    private static void refuse(DescribedPredicate<JavaClass> users, String... used) {
        noClasses()
                .that(users)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(used)
                .check(PRODUCT);
    }

    /** The other classes that call, refer to or read those members of these classes whose names match. */
    private static Stream<JavaClass> usersOf(String members, Class<?>... owners) {
        return Stream.of(owners)
                .flatMap(owner -> PRODUCT.get(owner).getAccessesToSelf().stream())
                .filter(access -> access.getName().matches(members))
                .filter(access -> !access.getOriginOwner().equals(access.getTargetOwner()))
                .map(JavaAccess::getOriginOwner);
    }

    private static String fileOf(JavaClass type) {
        return type.getEnclosingClass().map(LayoutTest::fileOf).orElse(type.getSimpleName());
    }

    private static int rank(JavaClass type) {
        return ORDER.indexOf(type.getPackageName());
    }
}
