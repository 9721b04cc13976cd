package io.copysync.source.mysql.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One part of an {@code ALTER TABLE} or {@code CREATE TABLE} that bears on rows, columns or keys. */
public sealed interface Clause {
    /** {@code after} is null for the last place, and empty for the first. */
    record AddColumn(ColumnSpec column, @Nullable String after, boolean ifNotExists) implements Clause {}

    /** {@code CHANGE} or {@code MODIFY}. {@code after} is null if the column stays, and empty for the first place. */
    record ChangeColumn(
            String name, ColumnSpec column, @Nullable String after, boolean ifExists) implements Clause {}

    record RenameColumn(String name, String newName, boolean ifExists) implements Clause {}

    record DropColumn(String name, boolean ifExists) implements Clause {}

    record ChangeDefault(String column) implements Clause {}

    record AddPrimaryKey(List<String> columns) implements Clause {}

    /**
     * A foreign key with {@code CASCADE} or {@code SET NULL} was added, for the deletes or else the updates of its parent.
     * {@code database} is null for the child's own.
     */
    record AddCascade(@Nullable String database, String parent, boolean onDelete) implements Clause {}

    /** No index or constraint has this name any longer. */
    record DropConstraint(String name) implements Clause {}

    /** {@code engine} is in lower case. */
    record SetEngine(String engine) implements Clause {}

    /** {@code CONVERT TO CHARACTER SET}, with the name in lower case. */
    record ConvertText(String charset) implements Clause {}

    /** Rows may have come or gone without the log showing which. {@code what} names the operation. */
    record ChangeRows(String what) implements Clause {}
}
