package io.copysync.source.changelog.format;

import static java.util.stream.Collectors.joining;

import io.copysync.event.TableName;
import io.copysync.source.changelog.infer.LogTable;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.BitString;
import io.copysync.source.changelog.json.Numbers;
import io.copysync.source.changelog.json.Numeral;
import io.copysync.source.mysql.sql.Clause;
import io.copysync.source.mysql.sql.ColumnSpec;
import io.copysync.source.mysql.sql.DdlParser;
import io.copysync.source.mysql.sql.Effect;
import io.copysync.source.mysql.sql.Lexer;
import io.copysync.source.mysql.sql.MySqlType;
import io.copysync.source.mysql.sql.Names;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Applies a MySQL statement from a change log to the log's tables. A log has no source to copy a table from, so a
 * statement that may have changed rows in an unknown way stops the replay.
 */
final class MysqlDdl {
    /** Where a log's column types come from. */
    enum Types {
        /** The statement itself, whose types Canal's rows repeat. */
        FROM_DDL,
        /** A table definition that comes with the statement. */
        FROM_DEFINITION,
        /** The rows that follow, whose encoding depends on settings that the statement does not show. */
        FROM_ROWS
    }

    private static final Pattern KEEPS_ROWS = Pattern.compile("innodb|myisam|aria|rocksdb|tokudb");
    private static final int LONGEST_TABLE_NAME = 64;

    private final LogTables tables;
    private final Types types;
    private final List<Effect> effects;

    MysqlDdl(LogTables tables, @Nullable String database, Types types, String statement) {
        this.tables = tables;
        this.types = types;
        this.effects =
                DdlParser.effects(Lexer.split(statement), new Names(Objects.toString(database, ""), name -> name));
    }

    void apply() {
        for (Effect effect : effects) {
            if (effect instanceof Effect.Truncated truncated) {
                table(truncated.table()).truncate();
            } else if (effect instanceof Effect.Created created) {
                create(table(created.table()), created);
            } else if (effect instanceof Effect.Dropped dropped) {
                table(dropped.table()).drop();
            } else if (effect instanceof Effect.DroppedDatabase database) {
                tables.dropSchema(database.name());
            } else if (effect instanceof Effect.Renamed renamed) {
                tables.rename(table(renamed.from()).name(), table(renamed.to()).name());
            } else if (effect instanceof Effect.Altered altered) {
                alter(table(altered.table()), altered.clauses());
            } else if (effect instanceof Effect.Unknown unknown) {
                refuseAny(unknown.tables(), unknown.why());
            } else if (effect instanceof Effect.Written written) {
                refuseAny(written.targets(), "the log holds a statement in place of its rows");
            }
        }
    }

    /** For a log that tells by itself which table a statement alters, and what that table is called afterwards. */
    void applyToColumns(LogTable table) {
        Effect first = effects.isEmpty() ? null : effects.get(0);
        if (first instanceof Effect.Altered altered) {
            alter(table, altered.clauses());
        } else if (first instanceof Effect.Unknown unknown) {
            refuse(table, unknown.why());
        }
    }

    /** Takes only the foreign keys of a {@code CREATE TABLE}, which a log's own table definitions lack. */
    void noteCascades(LogTable table) {
        for (Effect effect : effects) {
            for (Clause clause : effect instanceof Effect.Created created ? created.definition() : List.<Clause>of()) {
                if (clause instanceof Clause.AddCascade action) {
                    tables.cascade(table, action.database(), action.parent(), action.onDelete());
                }
            }
        }
    }

    private void create(LogTable table, Effect.Created created) {
        // MySQL also logs a CREATE TABLE IF NOT EXISTS that did nothing, whose columns may not be the table's.
        if (created.ifNotExists() && (!table.columnNames().isEmpty() || table.skipping() || table.exists())) {
            return;
        }
        for (Clause clause : created.definition()) {
            if (clause instanceof Clause.AddColumn add) {
                define(table, add.column());
            } else if (clause instanceof Clause.AddPrimaryKey key) {
                table.key(key.columns());
            }
        }
        noteCascades(table);
        if (types == Types.FROM_DDL && !created.definition().isEmpty()) {
            table.announce();
        }
    }

    private void alter(LogTable table, List<Clause> clauses) {
        for (Clause clause : clauses) {
            if (clause instanceof Clause.ChangeRows change) {
                refuse(table, "the source ran " + change.what().toLowerCase(Locale.ROOT));
            } else if (clause instanceof Clause.SetEngine set
                    && !KEEPS_ROWS.matcher(set.engine()).matches()) {
                refuse(table, "the source changed its engine to " + set.engine());
            } else if (clause instanceof Clause.AddColumn add
                    && !(add.ifNotExists() && has(table, add.column().name()))) {
                table.fill(add.column().name(), fill(table, add.column()));
                define(table, add.column());
            } else if (clause instanceof Clause.ChangeColumn change
                    && (!change.ifExists() || has(table, change.name()))) {
                if (!change.name().equals(change.column().name())) {
                    table.renameColumn(change.name(), change.column().name());
                }
                define(table, change.column());
            } else if (clause instanceof Clause.RenameColumn rename) {
                table.renameColumn(rename.name(), rename.newName());
            } else if (clause instanceof Clause.DropColumn drop) {
                table.dropColumn(drop.name());
            } else if (clause instanceof Clause.AddCascade action) {
                tables.cascade(table, action.database(), action.parent(), action.onDelete());
            } else if (clause instanceof Clause.AddPrimaryKey key && types != Types.FROM_DDL) {
                table.key(key.columns());
            }
        }
        if (types == Types.FROM_DDL && !table.skipping() && table.exists()) {
            table.announce();
        }
    }

    private static boolean has(LogTable table, String column) {
        return table.columnNames().stream().anyMatch(column::equalsIgnoreCase);
    }

    private void define(LogTable table, ColumnSpec column) {
        if (types == Types.FROM_DDL) {
            table.column(column.name(), MysqlTypes.ofCanal(column.type()));
        }
    }

    /** The value that MySQL gives existing rows in a new column: its default, or else NULL or the type's zero. */
    private @Nullable Object fill(LogTable table, ColumnSpec column) {
        if (!column.computed() && column.constant() == null && !column.notNull()) {
            return null;
        }
        MySqlType type = column.type();
        String literal = column.computed() ? null : column.constant() == null ? zero(type) : column.constant();
        Object value = literal == null ? null : stored(type, literal);
        // NULL stands for a zero date, which PostgreSQL does not have.
        if (value == null && (literal == null || !isZeroDate(type, literal))) {
            table.refuseUnknownFill(column.name());
        }
        return value;
    }

    /** What a column of this type holds when it is given a literal, or null if that is unknown or has no equal in the target. */
    private @Nullable Object stored(MySqlType type, String literal) {
        boolean typed = types != Types.FROM_ROWS;
        return switch (type.kind()) {
            case INTEGER, YEAR ->
                Objects.<Object>requireNonNullElse(Numbers.wholeOrNull(literal), new Numeral(literal));
            case TEXT -> type.name().equals("char") ? literal.replaceFirst(" +$", "") : literal;
            case ENUM -> label(type, literal);
            case SET -> {
                List<@Nullable String> members = Pattern.compile(",")
                        .splitAsStream(literal)
                        .filter(member -> !member.isEmpty())
                        .map(member -> label(type, member))
                        .toList();
                yield members.contains(null)
                        ? null
                        : type.labels().stream().filter(members::contains).collect(joining(","));
            }
            case DECIMAL, FLOAT, DOUBLE, TIME -> typed ? literal : null;
            case DATE, DATETIME, TIMESTAMP -> typed && !isZeroDate(type, literal) ? literal : null;
            case BIT ->
                types == Types.FROM_DDL
                        ? BitString.ofNumber(literal, MysqlTypes.bitsOf(type)).toString()
                        : typed ? literal : null;
            default -> null;
        };
    }

    private static boolean isZeroDate(MySqlType type, String literal) {
        return type.name().matches("date|datetime|timestamp") && literal.matches("0|0000-.*|\\d+-(\\d+-)?00\\b.*");
    }

    /** MySQL also finds a label that is written in another case. */
    private static @Nullable String label(MySqlType type, String literal) {
        return type.labels().contains(literal)
                ? literal
                : type.labels().stream()
                        .filter(literal::equalsIgnoreCase)
                        .findFirst()
                        .orElse(null);
    }

    private static @Nullable String zero(MySqlType type) {
        return switch (type.kind()) {
            case INTEGER, YEAR, DECIMAL, FLOAT, DOUBLE, BIT -> "0";
            case TEXT, SET -> "";
            case ENUM -> type.labels().stream().findFirst().orElse(null);
            default -> null;
        };
    }

    private void refuseAny(Set<TableName> candidates, String why) {
        candidates.stream()
                .filter(name -> !name.name().isEmpty() && name.name().length() <= LONGEST_TABLE_NAME)
                .forEach(name -> refuse(table(name), why));
    }

    private static void refuse(LogTable table, String why) {
        if (!table.skipping() && table.exists()) {
            throw new BadRecord(why + ", so " + table.name() + " may have changed in a way that the log does not show."
                    + " Do the same in the target, remove this record, and replay again.");
        }
    }

    private LogTable table(TableName name) {
        return tables.table(name.schema(), name.name());
    }
}
