package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.copysync.event.UserType;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The types, functions and extensions that a table needs, beside what the target has of them. */
public final class UserTypes {
    static final UserTypes NONE = new UserTypes(List.of(), Map.of(), Set.of());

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

    /** The statement that creates an object, in a schema that exists. */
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

    /**
     * Whether the target has another kind of type under one of the names, or a domain whose base is too narrow. Its ranges
     * do not count, since their names alone do not make way.
     */
    public boolean areMadeAnew() {
        return wanted.stream().anyMatch(type -> {
            TargetType present = found.get(type.name());
            return present != null
                    && !(present instanceof TargetType.Range)
                    && !TypeEvolution.isOfItsKind(type, present);
        });
    }

    /** Explains, with the fix, why one of the target's types would not keep the source's values as they are. */
    public Optional<String> conflict() {
        return wanted.stream()
                .flatMap(
                        type -> Optional.ofNullable(found.get(type.name()))
                                .flatMap(present -> TypeEvolution.conflict(type, present))
                                .stream())
                .findFirst();
    }

    private List<String> follow(UserType type, boolean allRowsAreCopied) {
        TargetType present = found.get(type.name());
        return present == null ? List.of() : TypeEvolution.follow(type, present, allRowsAreCopied);
    }
}
