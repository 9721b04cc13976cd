package io.copysync.sync.survey;

import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.event.UserType;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.UserTypes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives the target's types the new names that the source has given them, which rewrites no table. A type that anything but
 * this sync's own tables use keeps its name, and the sync then stops with the SQL that converts its columns.
 */
public final class TypeRenames {
    private static final Logger LOG = LoggerFactory.getLogger(TypeRenames.class);
    private static final Pattern QUALIFIED = Pattern.compile("((?:\"[^\"]*+\")++|[^.\"]++)\\.(.+)", Pattern.DOTALL);
    private static final String TABLES_USING = """
            SELECT n.nspname, c.relname
            FROM pg_type t JOIN pg_namespace tn ON tn.oid = t.typnamespace JOIN pg_attribute ON atttypid IN (t.oid, t.typarray)
            JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE format('%I.%I', tn.nspname, t.typname) = ? AND c.relkind IN ('r', 'p') AND c.relpersistence <> 't'
              AND NOT EXISTS (SELECT 1 FROM pg_inherits WHERE inhrelid = c.oid)""";

    private final TargetSession session;

    /** By its old name, each type that can be renamed. */
    private final Map<String, UserType> renames = new LinkedHashMap<>();

    /** Plans the renames. {@code own} has the tables of this sync. */
    public TypeRenames(TargetSession session, LiveSource.Survey survey, List<TablePlan> plans, Set<TableShare> own) {
        this.session = session;
        Map<String, UserType> wanted = new HashMap<>();
        plans.forEach(plan -> plan.target().types().forEach(type -> wanted.put(type.name(), type)));
        Map<String, String> inSource = new LinkedHashMap<>();
        survey.tables().forEach(table -> inSource.putAll(table.renamedTypes()));
        inSource.forEach((from, to) -> {
            UserType type = wanted.get(to);
            if (type != null
                    && !(type instanceof UserType.FromExtension)
                    && !wanted.containsKey(from)
                    && session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL)
                    && isUsedOnlyBy(own, from)) {
                renames.put(from, type);
            }
        });
    }

    public Set<String> oldNames() {
        return renames.keySet();
    }

    /** Must come before anything creates the types that the target lacks. */
    public void run() {
        renames.forEach(
                (from, to) -> session.run("Cannot rename the type " + from + " in the target", () -> rename(from, to)));
    }

    private boolean isUsedOnlyBy(Set<TableShare> tables, String type) {
        List<TableShare> users = session.call(
                "Cannot read the target's types",
                () -> Sql.list(
                        session.connection(),
                        TABLES_USING,
                        row -> TableShare.whole(new TableName(row.getString(1), row.getString(2))),
                        type));
        return !users.isEmpty() && tables.containsAll(users);
    }

    private void rename(String from, UserType to) throws SQLException {
        Matcher before = QUALIFIED.matcher(from);
        Matcher after = QUALIFIED.matcher(to.name());
        if (!before.matches() || !after.matches()) {
            return;
        }
        List<String> statements = new ArrayList<>();
        if (!session.catalog().hasSchema(to.schema())) {
            statements.add(UserTypes.createSchema(to.schema()));
        }
        if (!before.group(1).equals(after.group(1))) {
            statements.add("ALTER TYPE " + from + " SET SCHEMA " + after.group(1));
        }
        if (!before.group(2).equals(after.group(2))) {
            statements.add("ALTER TYPE " + after.group(1) + "." + before.group(2) + " RENAME TO " + after.group(2));
        }
        session.transaction()
                .attempt(() -> session.schema().run(statements), e -> !SqlErrors.isKnownToPass(e))
                .ifPresent(e -> LOG.warn("The type {} keeps its name in the target: {}", from, SqlErrors.describe(e)));
    }
}
