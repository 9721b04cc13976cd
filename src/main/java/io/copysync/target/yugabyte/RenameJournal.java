package io.copysync.target.yugabyte;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.state.StateSession;
import io.copysync.target.Rename;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Notes each rename before it is made, since it outlives a rollback. After a crash the same renames come again, and the
 * notes tell which of them were made. Every method works in the session's transaction.
 */
final class RenameJournal {
    private static final String PREFIX = "renaming/";
    private static final String VERSION = "1 ";

    private final TargetSession session;

    /** The notes before this one belong to renames that have come again. */
    private int next;

    RenameJournal(TargetSession session) {
        this.session = session;
    }

    /** See {@link SchemaStrategy#rename}. Call this once for each rename, in the source's order. */
    boolean rename(Rename rename, StateSession.Action follow) throws SQLException {
        List<String> notes =
                List.copyOf(session.state().under(session.connection(), PREFIX).values());
        int found = notes.subList(Math.min(next, notes.size()), notes.size()).indexOf(note(rename));
        if (found >= 0) {
            next += found + 1;
            // Only the last rename that was noted can be unfinished.
            return next < notes.size() || finish(rename, follow);
        }
        List<String> statements = rename.statements(session);
        if (statements.isEmpty()) {
            return false;
        }
        // The DDL commits the note before it runs.
        session.state().put(session.connection(), PREFIX + "%09d".formatted(notes.size()), note(rename));
        next = notes.size() + 1;
        session.schema().run(statements);
        follow.run();
        return true;
    }

    /** See {@link SchemaStrategy#renamedAhead}. */
    Map<String, String> renamedColumns(TableName table) throws SQLException {
        Pattern ofColumn =
                Pattern.compile(Pattern.quote(VERSION + Sql.quote(table)) + " \"((?:[^\"]|\"\")+)\"".repeat(2));
        Map<String, String> renamed = new HashMap<>();
        for (String note : session.state().under(session.connection(), PREFIX).values()) {
            Matcher names = ofColumn.matcher(note);
            if (names.matches()) {
                renamed.put(names.group(1).replace("\"\"", "\""), names.group(2).replace("\"\"", "\""));
            }
        }
        return renamed;
    }

    /** Belongs in the transaction after which the renames cannot come again. */
    void clear() throws SQLException {
        for (String number : session.state().under(session.connection(), PREFIX).keySet()) {
            session.state().put(session.connection(), PREFIX + number, null);
        }
        next = 0;
    }

    /** Makes what a crash has left undone of a rename. */
    private boolean finish(Rename rename, StateSession.Action follow) throws SQLException {
        Rename rest = rename instanceof Rename.OfTable table
                        && session.table(table.from()).isEmpty()
                ? new Rename.OfTable(table.halfway(), table.to())
                : rename;
        session.schema().run(rest.statements(session));
        if (!hasNewName(rename)) {
            return false;
        }
        follow.run();
        return true;
    }

    private boolean hasNewName(Rename rename) throws SQLException {
        if (rename instanceof Rename.OfColumn column) {
            return session.table(column.table())
                    .filter(found -> found.attributes().containsKey(column.to()))
                    .isPresent();
        }
        return session.table(((Rename.OfTable) rename).to()).isPresent();
    }

    private static String note(Rename rename) {
        if (rename instanceof Rename.OfColumn column) {
            return VERSION + Sql.quote(column.table()) + " " + Sql.quote(column.from()) + " " + Sql.quote(column.to());
        }
        Rename.OfTable table = (Rename.OfTable) rename;
        return VERSION + Sql.quote(table.from()) + " " + Sql.quote(table.to());
    }
}
