package io.copysync.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.copysync.event.Finding;
import io.copysync.migrate.postgres.PostgresSchema;
import io.copysync.shape.ShapeRules;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;

/** Finds pg_dump for the tests that need it, and compares schemas with it. */
public final class Dumps {
    private Dumps() {}

    /** A pair with {@code target.objects=all}. Without a pg_dump that reads the test's server, only CI fails. */
    public static SyncPair pair() {
        return pair(Database.source());
    }

    public static SyncPair pair(Database from) {
        SyncPair pair = new SyncPair(from, Database.target())
                .set("target.objects", "all")
                .set("source.schema-interval", "200ms")
                .set("cutover.quiet", "50ms");
        folder().ifPresent(folder -> pair.set("source.pg-bin", folder));
        try (PostgresSchema source = PostgresSchema.open(pair.settings(), new ShapeRules(pair.settings()))) {
            List<Finding> findings = source.checkTools();
            if (!findings.isEmpty()) {
                pair.close();
                assumeTrue("true".equals(System.getenv("CI")), findings::toString);
                throw new AssertionError(findings);
            }
        }
        return pair;
    }

    /** Runs the cutover, after which both databases must have the same schema and rows. */
    public static void assertCutsOver(SyncPair pair) {
        pair.command("cutover").assertExit(0);
        assertSameSchema(pair);
        pair.target.assertEquals(pair.source);
    }

    public static Optional<String> folder() {
        return Optional.ofNullable(System.getenv("PG18_BIN"));
    }

    /**
     * Asserts that pg_dump prints the same lines for both databases, apart from what belongs to the sync and the names that
     * PostgreSQL 18 makes up for NOT NULL constraints.
     */
    public static void assertSameSchema(SyncPair pair) {
        assertThat(schema(pair.target, pair))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(schema(pair.source, pair));
    }

    private static List<String> schema(Database database, SyncPair pair) {
        try {
            Process dump = new ProcessBuilder(
                            folder().map(folder -> folder + "/").orElse("") + "pg_dump",
                            "-s",
                            "-N",
                            "copysync",
                            database.url())
                    .redirectErrorStream(true)
                    .start();
            String text = new String(dump.getInputStream().readAllBytes(), UTF_8);
            assertThat(dump.onExit().join().exitValue()).as(text).isZero();
            return text.lines()
                    .filter(line -> !line.isEmpty() && !line.startsWith("--") && !line.startsWith("\\"))
                    .filter(line -> !line.contains("PUBLICATION " + pair.source.name()))
                    .map(line -> line.replaceAll("CONSTRAINT \\w+_not_null\\d* ", ""))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
