package io.copysync;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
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
        source.postgres.catalog source.postgres source.postgres.pgoutput
        source.mysql.sql source.mysql.server source.mysql.catalog source.mysql.value source.mysql.snapshot
        source.mysql.binlog source.mysql
        source.changelog.json source.changelog.infer source.changelog.format source.changelog.record source.changelog
        source.debezium source.debezium.postgres source.debezium.mysql
        shape.mask shape merge state ledger
        target.encode target.dialect target.schema target target.footprint target.deadletter target.remask target.apply target.load
        target.yugabyte target.wiring
        filter pipeline snapshot drain migrate.schema migrate.postgres migrate.mysql migrate
        sync admin cleanup tryout verify cutover monitor bench (root) junit connect cli""".split("\\s+"))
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
        confine(List.of("org.junit.."), "io.copysync.junit..");
        confine(List.of("io.zonky.."), "io.copysync.postgres");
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

    private static int rank(JavaClass type) {
        return ORDER.indexOf(type.getPackageName());
    }
}
