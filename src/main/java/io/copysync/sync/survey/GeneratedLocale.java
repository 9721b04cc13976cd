package io.copysync.sync.survey;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.postgres.TypeSql;
import io.copysync.shape.TablePlan;
import io.copysync.target.TargetSession;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.schema.KeptValues;
import io.copysync.target.schema.ReplacedObjects;
import io.copysync.target.schema.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Refuses a generated column to which the target's locale or collations could give other values than the source's do. The
 * log does not carry such a column, so the target computes it.
 */
public final class GeneratedLocale {
    private record Generated(Table source, String sourceColumn, Table target, String column) {}

    /** A call of the source, with the collation under which the target makes it. */
    private record Counterpart(CollatedCall call, String collation) {}

    private final TargetSession session;
    private final boolean fitted;
    private Set<Generated> admitted = Set.of();

    private GeneratedLocale(TargetSession session, boolean fitted) {
        this.session = session;
        this.fitted = fitted;
    }

    /** For before the target is touched. It expects the columns that the sync makes to get collations of the source's names. */
    public static GeneratedLocale foreseeing(TargetSession session) {
        return new GeneratedLocale(session, false);
    }

    /** For tables that have been fitted, whose expressions show which collations they have got. A type may lack the source's. */
    static GeneratedLocale confirming(TargetSession session) {
        return new GeneratedLocale(session, true);
    }

    /** Asks the servers only about the columns of tables that are new or have changed. */
    public void admit(List<TablePlan> plans) {
        List<Generated> columns =
                plans.stream().flatMap(plan -> generated(plan).stream()).toList();
        if (!admitted.containsAll(columns)) {
            BothServers.compare(
                    session,
                    "Cannot compare the locales of the source and the target",
                    source -> check(source, columns));
            admitted = Set.copyOf(columns);
        }
    }

    private void check(Connection source, List<Generated> columns) throws SQLException {
        Set<Counterpart> compared = new HashSet<>();
        for (Generated column : columns) {
            for (Counterpart each : admitted.contains(column) ? List.<Counterpart>of() : counterparts(source, column)) {
                if (compared.add(each)) {
                    ServerCollation wanted =
                            ServerCollation.find(source, each.call.collation()).orElseThrow();
                    // One that the target lacks is created like the source's, or fails to be.
                    ServerCollation found = ServerCollation.find(session.connection(), each.collation)
                            .orElse(wanted);
                    if (!found.behavesLike(wanted, each.call.aspects())) {
                        throw refusal(column, wanted, found, columns);
                    }
                }
            }
        }
    }

    private List<Counterpart> counterparts(Connection source, Generated column) throws SQLException {
        List<CollatedCall> calls = CollatedCall.of(source, column.source.name(), column.sourceColumn);
        List<CollatedCall> own = new ArrayList<>(calls.isEmpty() ? List.of() : lastingCalls(column));
        List<Counterpart> counterparts = new ArrayList<>();
        for (CollatedCall call : calls) {
            Optional<CollatedCall> same = own.stream()
                    .filter(other -> other.function().equals(call.function()))
                    .findFirst();
            same.ifPresent(own::remove);
            counterparts.add(new Counterpart(call, same.orElse(call).collation()));
        }
        return counterparts;
    }

    /** The calls of the target's column, unless the sync may yet make it anew. */
    private List<CollatedCall> lastingCalls(Generated column) throws SQLException {
        TargetTable table = holding(column).orElse(null);
        return table != null
                        && (fitted
                                || !new Footprints(session, session.state()).hasMade(table, attribute(table, column)))
                ? CollatedCall.of(session.connection(), table.name(), column.column)
                : List.of();
    }

    private NeedsAttentionException refusal(
            Generated column, ServerCollation wanted, ServerCollation found, List<Generated> all) throws SQLException {
        String problem =
                "%s.%s is generated, and the target could compute other values for it: its %s is (%s), and the source's is (%s).\n"
                        .formatted(
                                column.source.name(),
                                column.sourceColumn,
                                found.name().equals(TypeSql.DEFAULT_COLLATION) ? "locale" : "collation " + found.name(),
                                found.definition(),
                                wanted.definition());
        String fix;
        if (found.name().equals(wanted.name()) && !found.name().startsWith("pg_catalog.")) {
            fix = "Move it aside, and copysync creates the source's.\nRun on the target:  " + replacing(found, all);
        } else {
            fix = (wanted.name().equals(found.name())
                            ? "Create the target's database with the source's locale. Or create"
                            : "Create")
                    + " the table there yourself, with a COLLATE clause like the source's on the columns that this one reads, or in their types.";
        }
        return new NeedsAttentionException(problem
                + fix
                + "\nOr leave the column out:  --set table.%s.exclude-columns=%s"
                        .formatted(column.source.name(), column.sourceColumn));
    }

    /** An expression keeps a collation that is renamed, so each column that has it must be added again. */
    private String replacing(ServerCollation found, List<Generated> columns) throws SQLException {
        StringBuilder sql = new StringBuilder("ALTER COLLATION %s RENAME TO %s;"
                .formatted(found.name(), ReplacedObjects.name(found.name() + found.definition())));
        for (Generated column : columns) {
            TargetTable table = holding(column).orElse(null);
            if (table != null
                    && CollatedCall.of(session.connection(), table.name(), column.column).stream()
                            .anyMatch(call -> call.collation().equals(found.name()))) {
                sql.append(' ').append(KeptValues.freeName(column.target, table, attribute(table, column)));
            }
        }
        return sql.toString();
    }

    /** The target's table, if it generates the column. */
    private Optional<TargetTable> holding(Generated column) throws SQLException {
        return session.table(column.target.name())
                .filter(table -> table.attributes().containsKey(column.column)
                        && attribute(table, column).generated());
    }

    private static TargetTable.Attribute attribute(TargetTable table, Generated column) {
        return requireNonNull(table.attributes().get(column.column));
    }

    /** A generated column may be renamed, but keeps its expression. */
    private static List<Generated> generated(TablePlan plan) {
        return plan.target().columns().stream()
                .filter(column -> column.generation() != null)
                .flatMap(column -> plan.source().columns().stream()
                        .filter(original -> Objects.equals(original.generation(), column.generation()))
                        .map(Column::name)
                        .sorted(Comparator.comparing(name -> !name.equals(column.name())))
                        .limit(1)
                        .map(name -> new Generated(plan.source(), name, plan.target(), column.name())))
                .toList();
    }
}
