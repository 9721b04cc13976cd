package io.copysync.sync.survey;

import static java.util.Objects.requireNonNull;

import io.copysync.event.TableShare;
import io.copysync.event.UserType;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.target.Rename;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.TypedColumn;
import io.copysync.target.schema.UserTypes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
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

    private final TargetSession session;

    /** The present name of each type that was renamed since the tables' states were stored, by the name that those have. */
    private final Map<String, String> ahead = new HashMap<>();

    public TypeRenames(TargetSession session) {
        this.session = session;
    }

    /**
     * Must come before anything creates the types that the target lacks.
     *
     * @param own the tables of this sync
     * @param announce is given the new name of each type by its old one, unless there is none
     */
    public void follow(
            LiveSource.Survey survey,
            List<TablePlan> plans,
            Set<TableShare> own,
            Consumer<Map<String, String>> announce) {
        Map<String, String> inSource = new LinkedHashMap<>();
        survey.tables().forEach(table -> inSource.putAll(table.renamedTypes()));
        ahead.keySet().retainAll(inSource.keySet());
        if (inSource.isEmpty() || !session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL)) {
            return;
        }
        Map<String, UserType> wanted = new HashMap<>();
        plans.forEach(plan -> plan.target().types().forEach(type -> wanted.put(type.name(), type)));
        Map<String, String> newNames = new LinkedHashMap<>();
        inSource.forEach((stored, to) -> {
            String from = ahead.getOrDefault(stored, stored);
            UserType type = wanted.get(to);
            if (type != null && !wanted.containsKey(from) && isUsedOnlyBy(own, from)) {
                newNames.put(from, to);
                ahead.put(stored, to);
            }
        });
        if (!newNames.isEmpty()) {
            announce.accept(newNames);
        }
        newNames.forEach((from, to) -> session.run(
                "Cannot rename the type " + from + " in the target",
                () -> rename(from, requireNonNull(wanted.get(to)))));
    }

    private boolean isUsedOnlyBy(Set<TableShare> tables, String type) {
        List<TypedColumn> users =
                session.call("Cannot read the target's types", () -> TypedColumn.using(session.connection(), type));
        return !users.isEmpty() && users.stream().allMatch(column -> tables.contains(TableShare.whole(column.table())));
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
        statements.addAll(
                to instanceof UserType.FromExtension owned
                        ? List.of("ALTER EXTENSION " + Sql.quote(owned.extension()) + " SET SCHEMA "
                                + Sql.quote(to.schema()))
                        : Rename.moving(
                                "TYPE",
                                List.of(before.group(1), before.group(2)),
                                List.of(after.group(1), after.group(2))));
        session.transaction()
                .attempt(() -> session.schema().run(statements), e -> !SqlErrors.isKnownToPass(e))
                .ifPresent(e -> LOG.warn("The type {} keeps its name in the target: {}", from, SqlErrors.describe(e)));
    }
}
