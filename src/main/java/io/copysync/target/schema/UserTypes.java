package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.UserType;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The types, functions and extensions that a table needs, beside what the target has of them. */
public final class UserTypes {
    static final UserTypes NONE = new UserTypes(List.of(), Map.of(), Set.of());

    private static final String RUN = "Run on the target:  ";

    private final List<UserType> wanted;
    private final Map<String, TargetType> found;
    private final Set<String> missingSchemas;

    UserTypes(List<UserType> wanted, Map<String, TargetType> found, Set<String> missingSchemas) {
        this.wanted = wanted;
        this.found = found;
        this.missingSchemas = missingSchemas;
    }

    /** Looks the objects up in one query, and then the schemas of those that are missing. The search path must be pinned. */
    public static UserTypes read(Connection connection, List<UserType> wanted) throws SQLException {
        Map<String, TargetType> found = TargetType.read(connection, wanted);
        Set<String> missingSchemas = new HashSet<>();
        for (String schema : wanted.stream()
                .filter(type -> !found.containsKey(type.name()))
                .map(UserType::schema)
                .collect(toSet())) {
            if (!hasSchema(connection, schema)) {
                missingSchemas.add(schema);
            }
        }
        return new UserTypes(wanted, found, missingSchemas);
    }

    /** The statement that creates an object, in a schema that exists. Empty for one that copysync does not create. */
    public static String create(UserType type) {
        if (type instanceof UserType.Enumeration enumeration) {
            return "CREATE TYPE " + type.name() + " AS ENUM ("
                    + enumeration.labels().stream().map(Sql::literal).collect(joining(", ")) + ")";
        }
        if (type instanceof UserType.FromExtension owned) {
            return "CREATE EXTENSION IF NOT EXISTS " + Sql.quote(owned.extension()) + " SCHEMA "
                    + Sql.quote(type.schema());
        }
        if (type instanceof UserType.Composite composite) {
            return "CREATE TYPE " + type.name() + " AS "
                    + composite.attributes().stream()
                            .map(attribute -> Sql.quote(attribute.name()) + " " + attribute.declaredType())
                            .collect(joining(", ", "(", ")"));
        }
        if (type instanceof UserType.Domain domain) {
            return "CREATE DOMAIN " + type.name() + " AS " + domain.base().declaredType()
                    + (domain.base().nullable() ? "" : " NOT NULL")
                    + domain.checks().stream().map(check -> " " + check).collect(joining());
        }
        return type instanceof UserType.Function function
                ? function.statement()
                : ((UserType.Defined) type).statement();
    }

    /** The statement that creates a schema. It needs the CREATE right even where the schema exists. */
    public static String createSchema(String schema) {
        return "CREATE SCHEMA IF NOT EXISTS " + Sql.quote(schema);
    }

    static boolean hasSchema(Connection connection, String schema) throws SQLException {
        return Sql.exists(connection, "SELECT 1 FROM pg_namespace WHERE nspname = ?::name", schema);
    }

    /**
     * The statements that add what the target lacks. Each must be committed on its own.
     *
     * @param create whether to create missing objects; otherwise only the enums that exist get their new labels
     */
    public List<String> additions(boolean create) {
        Set<String> statements = new LinkedHashSet<>();
        for (UserType type : wanted) {
            TargetType present = found.get(type.name());
            if (present != null) {
                statements.addAll(TypeEvolution.addLabels(type, present));
            } else if (create) {
                if (missingSchemas.contains(type.schema())) {
                    statements.add(createSchema(type.schema()));
                }
                statements.add(create(type));
            }
        }
        statements.remove("");
        return List.copyOf(statements);
    }

    /** The names of the types that cannot follow the source without changing the values that the target has of them. */
    public List<String> losingValues() {
        return wanted.stream()
                .filter(type -> !follow(type, true).equals(follow(type, false)))
                .map(UserType::name)
                .toList();
    }

    /** See {@link TypeEvolution#follow}. Takes the names of the types whose values a copy restores. */
    public List<String> alterations(Set<String> copied) {
        return wanted.stream()
                .flatMap(type -> follow(type, copied.contains(type.name())).stream())
                .toList();
    }

    /** Whether the target has another kind of type under one of the names, or one whose base is too narrow. */
    public boolean areMadeAnew() {
        return wanted.stream().anyMatch(type -> {
            TargetType present = found.get(type.name());
            return present != null && !TypeEvolution.isOfItsKind(type, present);
        });
    }

    /** Explains, with the fix, why one of the target's types would not keep the source's values as they are. */
    public Optional<String> conflict(Connection connection) throws SQLException {
        for (UserType type : wanted) {
            TargetType present = found.get(type.name());
            if (present != null
                    && (TypeEvolution.mustBeReplaced(type, present)
                            || (TypeEvolution.ordersOtherwise(type, present) && boundsRange(type)))) {
                return Optional.of(
                        moveAside(connection, type, "cannot hold the values of the source's type of that name")
                                .toString());
            }
            Optional<String> conflict = present == null ? Optional.empty() : TypeEvolution.conflict(type, present);
            if (conflict.isPresent()) {
                return conflict;
            }
        }
        return Optional.empty();
    }

    /**
     * Takes the target's functions for the source's where it would make the same of their definitions. A server prints a parsed body
     * or default otherwise than another version does, and even otherwise than it was given. The connection must be in a
     * transaction that can undo DDL, and is left as it was.
     */
    public UserTypes withoutRewordings(Connection connection) throws SQLException {
        Map<String, TargetType> alike = new HashMap<>(found);
        for (UserType type : wanted) {
            if (type instanceof UserType.Function source
                    && found.get(type.name()) instanceof TargetType.Function target
                    && !target.computesLike(source)
                    && target.isMadeOf(source, connection)) {
                alike.put(type.name(), new TargetType.Other());
            }
        }
        return new UserTypes(wanted, alike, missingSchemas);
    }

    /** Finds an object of the target that could give a table's generated columns other values than the source's have. */
    public Optional<Finding> miscomputation(Connection connection, Table table) throws SQLException {
        for (UserType type : wanted) {
            TargetType present = found.get(type.name());
            if (type instanceof UserType.Function source
                    && present instanceof TargetType.Function target
                    && !target.computesLike(source)) {
                return Optional.of(Finding.problem(
                        ("A generated column of %s is computed by %s, which differs between the source and the target."
                                        + " Rows that were written while it differed may hold other values, which copysync verify shows.")
                                .formatted(table.name(), type.name()),
                        FunctionRepair.sql(source, target)
                                .map(sql -> RUN + sql)
                                .orElse("Define it in the target as it is in the source.")));
            }
            if (TypeEvolution.ordersOtherwise(type, present) && GeneratedValues.mayOrder(table, type)) {
                return Optional.of(moveAside(
                        connection,
                        type,
                        "has its labels in another order than in the source, so a generated column of " + table.name()
                                + " could get other values"));
            }
        }
        return Optional.empty();
    }

    /** A multirange joins its ranges by the order of their bounds. */
    private boolean boundsRange(UserType type) {
        return wanted.stream()
                .anyMatch(other -> other instanceof UserType.Defined range
                        && range.statement().endsWith("(subtype = " + type.name() + ")"));
    }

    private static Finding moveAside(Connection connection, UserType type, String fault) throws SQLException {
        return Finding.problem(
                "The type %s in the target %s. Move it aside, and copysync creates the new one."
                        .formatted(type.name(), fault),
                RUN + ReplacedObjects.type(connection, type.name()).sql());
    }

    private List<String> follow(UserType type, boolean allRowsAreCopied) {
        TargetType present = found.get(type.name());
        return present == null ? List.of() : TypeEvolution.follow(type, present, allRowsAreCopied);
    }
}
