package io.copysync.admin;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.config.StorageKeys;
import io.copysync.event.UserType;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.source.wiring.LiveSources;
import io.copysync.target.Target;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.dialect.Dialects;
import io.copysync.target.schema.UserTypes;
import io.copysync.target.wiring.Engines;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** The statements that would create the source's tables in an empty target. */
public final class CreationScript {
    private CreationScript() {}

    /**
     * Asks the target for its engine only if the settings give its URL and no dialect.
     *
     * @param pending is told why a table is left out
     */
    public static List<String> of(Settings settings, Consumer<String> pending) {
        LiveSource.Survey survey;
        try (LiveSource source = LiveSources.open(settings)) {
            survey = source.describe();
        }
        survey.pending().values().forEach(pending);
        Dialect dialect = dialect(settings);
        Set<String> statements = new LinkedHashSet<>();
        Consumer<String> createSchema = schema -> {
            if (!schema.equals("public") && !schema.equals("pg_catalog")) {
                statements.add("CREATE SCHEMA IF NOT EXISTS " + Sql.quote(schema));
            }
        };
        for (TablePlan table : new ShapeRules(settings)
                .mapAll(survey.tables().stream().map(SourceTable::table).toList())) {
            for (UserType type : table.target().types()) {
                createSchema.accept(type.schema());
                statements.add(UserTypes.create(type));
            }
            createSchema.accept(table.target().name().schema());
            statements.addAll(dialect.createTable(table.target(), table.source().name(), true));
        }
        statements.remove("");
        return List.copyOf(statements);
    }

    private static Dialect dialect(Settings settings) {
        if (settings.find(StorageKeys.DIALECT).isPresent()
                || settings.find(Keys.TARGET_URL).isEmpty()) {
            return Dialects.offline(settings);
        }
        try (Target target = Target.open(settings, Engines.newResources())) {
            return target.dialect();
        }
    }
}
