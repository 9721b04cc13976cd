package io.copysync.source.changelog.infer;

import static java.util.Objects.requireNonNull;

import io.copysync.config.ReplayKeys.Format;
import io.copysync.event.Column;
import io.copysync.event.TableName;
import io.copysync.source.LogIntake;
import io.copysync.source.changelog.infer.ValueEncodings.Place;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Numbers;
import io.copysync.source.changelog.json.Numeral;
import io.copysync.source.changelog.json.Texts;
import java.time.DateTimeException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One column of a log's table. Its type is the target's, else the one that the log states, else inferred. */
final class LogColumn {
    /** Where the type of a target column that a replay created came from. A later log may widen it only with a type of the same origin. */
    enum Made {
        STATED,
        INFERRED,
        /** The source dropped it, and the target still has its old values. */
        DROPPED
    }

    String name;

    @Nullable
    LogType stated;

    /** The value that existing rows get when this column is added. */
    @Nullable
    Object fill;

    /** The index of its value in a {@link LogColumns#gather gathered} image. */
    int position;

    boolean lookedUp;
    boolean sawNull;
    private boolean wasKey;
    private @Nullable String targetType;
    private @Nullable Made made;
    private @Nullable String inferred;

    /** The type in which values are passed on because a type rule applies, whatever the target has; otherwise null. */
    private @Nullable String ruled;

    private UnaryOperator<Object> decoder = UnaryOperator.identity();
    private UnaryOperator<Object> fit = UnaryOperator.identity();

    LogColumn(String name, int position) {
        this.name = name;
        this.position = position;
    }

    void foundInTarget(@Nullable String type, @Nullable Made by) {
        lookedUp = true;
        targetType = type;
        made = by;
        inferred = by == Made.INFERRED ? type : null;
    }

    /** Call it whenever the column's name or stated type may have changed. */
    void findRule(TableName table, LogIntake intake) {
        Column described =
                stated == null ? null : Column.of(name, stated.type()).withSourceType(stated.sourceType());
        ruled = intake.inputType(table, name, described).orElse(null);
    }

    /** Where the type comes from if this log may create or widen the target's column, or null if it must use the column as it is. */
    @Nullable
    Made making() {
        if (ruled != null) {
            return stated == null ? null : Made.STATED;
        }
        // Earlier releases made a boolean of MySQL's BIT(1), and that still holds its values.
        if ("boolean".equals(targetType) && stated != null && stated.type().equals("bit(1)")) {
            return null;
        }
        Made now = stated == null ? Made.INFERRED : Made.STATED;
        return targetType == null || made == now ? now : null;
    }

    /** The column's type. It is null while the log states none and every value has been NULL. */
    @Nullable
    String type() {
        if (ruled != null) {
            return ruled;
        }
        return making() == null ? targetType : stated != null ? stated.type() : inferred;
    }

    /** Widens an inferred type to hold a value, and tells whether it changed. */
    boolean observe(Object value, Format format) {
        if (making() != Made.INFERRED) {
            return false;
        }
        String old = inferred;
        String kind = kindOf(value, format);
        if (old == null || (old.equals("bigint") && kind.equals("numeric"))) {
            inferred = kind;
        } else if (!old.equals(kind) && !(old.equals("numeric") && kind.equals("bigint"))) {
            inferred = "text";
        }
        return !Objects.equals(old, inferred);
    }

    /** Chooses the conversion for the present type, and describes the column to the pipeline. */
    Column prepare(TableName table, LogTables log, boolean isKey) {
        String type = requireNonNull(type());
        boolean included = log.intake.includes(table, name);
        decoder = stated == null || !included ? UnaryOperator.identity() : stated.decoder();
        fit = included
                ? new ValueConverter(log.encodings, new Place(table, name), stated == null && making() == null)
                        .into(type)
                : Texts::of;
        // Only key columns are NOT NULL. A former key column stays so, or the pipeline would drop the constraint.
        wasKey |= isKey;
        Column column = Column.of(name, type)
                .withFill(targetType == null && fill != null ? Texts.of(fill) : null)
                .withSourceType(stated != null && making() != null ? stated.sourceType() : null);
        return wasKey ? column.notNull() : column;
    }

    Object convert(Object value, TableName table) {
        try {
            return fit.apply(decoder.apply(value));
        } catch (BadRecord e) {
            throw e.within("column " + name + " of " + table);
        } catch (DateTimeException | ArithmeticException e) {
            throw new BadRecord("column " + name + " of " + table + ": " + BadRecord.show(value)
                    + " is out of range for " + type() + ".");
        }
    }

    private static String kindOf(Object value, Format format) {
        if (value instanceof String) {
            return "text";
        } else if (value instanceof Long || value instanceof Integer || value instanceof Short) {
            return "bigint";
        } else if (value instanceof Numeral || value instanceof Number) {
            return "numeric";
        } else if (value instanceof Boolean) {
            return "boolean";
        } else if (value instanceof Map<?, ?> object) {
            return format == Format.DEBEZIUM && Numbers.isScaled(object) ? "numeric" : "jsonb";
        }
        return value instanceof List ? "jsonb" : value instanceof byte[] ? "bytea" : "text";
    }
}
