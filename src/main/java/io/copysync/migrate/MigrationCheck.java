package io.copysync.migrate;

import io.copysync.SettingsException;
import io.copysync.config.Affects;
import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.migrate.postgres.CutoverNeeds;
import io.copysync.migrate.postgres.PostgresSchema;
import io.copysync.shape.ShapeRules;
import io.copysync.source.live.LiveSource;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** What must hold before a sync creates more than tables and keys. It changes nothing. */
public final class MigrationCheck {
    private MigrationCheck() {}

    public static boolean isWanted(Settings settings) {
        return settings.get(MigrationKeys.OBJECTS) != MigrationKeys.TargetObjects.KEYS;
    }

    /** Whether the target is to get what pg_dump prints of the source. */
    public static boolean isDump(Settings settings) {
        return settings.get(MigrationKeys.OBJECTS) == MigrationKeys.TargetObjects.ALL
                && settings.get(Keys.SOURCE_URL).isPostgres();
    }

    /** Throws {@link SettingsException} for a setting that cannot go with {@code target.objects=all}. */
    public static List<Finding> check(TargetSession session, ShapeRules rules) {
        Settings settings = session.settings();
        if (settings.get(MigrationKeys.OBJECTS) != MigrationKeys.TargetObjects.ALL) {
            return List.of();
        }
        String instead = " or carry only indexes:  --set target.objects=indexes";
        if (!isPostgres(session.dialect())) {
            throw new SettingsException("target.objects=all needs a PostgreSQL target, and this one is "
                    + session.dialect().name() + ".\nCreate the other objects there yourself," + instead);
        }
        boolean dump = settings.get(Keys.SOURCE_URL).isPostgres();
        // The source's constraints do not fit other rows or values than its own.
        List<String> conflicts = settings.keysAffecting(dump ? Affects.ANYTHING : Set.of(Affects.ROWS, Affects.VALUES));
        if (!conflicts.isEmpty()) {
            throw new SettingsException("target.objects=all gives the target the source's "
                    + (dump ? "schema as pg_dump prints it" : "constraints") + ", which cannot go with "
                    + String.join(", ", conflicts) + ".\nRemove that," + instead);
        }
        if (!dump) {
            return List.of();
        }
        try (PostgresSchema source = PostgresSchema.open(settings, rules)) {
            List<Finding> findings = new ArrayList<>(source.checkTools());
            findings.addAll(session.call("Cannot check the target", () -> source.checkServer(session.connection())));
            return findings;
        }
    }

    /** What would stop only a cutover, or be left for a person after it. */
    public static List<Finding> forCutover(TargetSession session) {
        return isDump(session.settings()) && isPostgres(session.dialect())
                ? session.call(
                        "Cannot check what a cutover needs",
                        () -> CutoverNeeds.check(session.settings(), session.connection()))
                : List.of();
    }

    /** The source's warnings about data that its log lacks. Where the cutover takes care of it, they say so. */
    public static List<Finding> leftBehind(LiveSource source, Settings settings) {
        return source.leftBehind().stream()
                .map(warning -> leftBehind(warning, settings))
                .toList();
    }

    static Finding leftBehind(Finding warning, Settings settings) {
        return isDump(settings)
                ? Finding.warning(
                        warning.text(),
                        "cutover carries unlogged tables, large objects and extensions' own rows, and refreshes materialized views.")
                : warning;
    }

    public static boolean isPostgres(Dialect dialect) {
        return dialect.name().equals("postgresql");
    }
}
