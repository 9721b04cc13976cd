package io.copysync.state;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/** The table in which a Flink sink's changes wait for their checkpoint. Every method works in the caller's transaction. */
public final class SpoolTable {
    private final TableName name;

    public SpoolTable(StateTable state) {
        this.name = new TableName(state.schema(), state.syncName() + "$spool");
    }

    public boolean exists(Connection connection) throws SQLException {
        return Sql.exists(
                connection,
                "SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = ?",
                name.schema(),
                name.name());
    }

    /** Takes what follows the columns on an engine that spreads the rows by {@code writer} and {@code number}. */
    public void create(Connection connection, String distribution) throws SQLException {
        Sql.execute(connection, """
                CREATE TABLE IF NOT EXISTS %s (
                  writer text, number bigint, data bytea NOT NULL, PRIMARY KEY (writer, number)) %s""".formatted(this, distribution));
    }

    public void drop(Connection connection) throws SQLException {
        Sql.execute(connection, "DROP TABLE IF EXISTS " + this);
    }

    /** The table's quoted name. */
    @Override
    public String toString() {
        return Sql.quote(name);
    }
}
