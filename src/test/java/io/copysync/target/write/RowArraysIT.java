package io.copysync.target.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.merge.ApplyMode;
import io.copysync.postgres.Sql;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.Step;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.Database;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** A value must have the same fate in an array parameter as in a COPY. */
class RowArraysIT {
    private static final String REJECTED = "rejected";

    private record Case(String type, Object value, String stored) {}

    private static final List<Case> CASES = List.of(
            same("text", ""),
            same("text", "NULL"),
            same("text", "\\N"),
            same("text", " \"a\\\",(b)\t{c}\r\n\\. é😀 $1 ? "),
            same("text[]", "{\"a,\\\"b\",NULL,\"\",\"\\\\\"}"),
            same("integer[]", "[0:1][2:2]={{1},{NULL}}"),
            same("box[]", "{(1,1),(0,0);(3,3),(2,2)}"),
            same("public.pair", "(1,\"a \"\"b\"\"\")"),
            same("public.pair", "(,)"),
            same("public.pair[]", "{\"(1,x)\",NULL}"),
            same("json", "{\"a\":  1, \"a\": \"\\\\\"}"),
            same("public.short", "abc"),
            same("bit(3)", "101"),
            new Case("bytea", new byte[] {0, '\\', '"', -1}, "\\x005c22ff"),
            new Case("numeric(6,2)", new BigDecimal("1.5"), "1.50"),
            new Case("character(3)", "a", "a  "),
            new Case("interval minute to second", "1:30", "00:01:30"),
            new Case("numeric(6,2)", "1.005", REJECTED),
            new Case("timestamp(0) without time zone", "2026-01-01 00:00:00.5", REJECTED),
            new Case("character varying(3)", "abcd", REJECTED),
            new Case("character varying(3)[]", "{abcd}", REJECTED),
            new Case("bit(3)", "1010", REJECTED),
            new Case("public.short", "abcd", REJECTED),
            new Case("public.short", "bad", REJECTED),
            new Case("text", "a\0b", REJECTED));

    @Test
    void valuesAreStoredExactlyOrRejected() throws SQLException {
        try (Database database = Database.target();
                Target target = Target.open(Settings.of(Map.of("target.url", database.url())), Engines.newResources());
                TargetSession session = target.session()) {
            database.execute("""
                    CREATE TYPE pair AS (n int, t text);
                    CREATE DOMAIN short AS varchar(3) NOT NULL CHECK (VALUE <> 'bad')""");
            for (Case each : CASES) {
                // An id given as text makes the whole row go in the text form.
                for (Object id : List.of(1, "1")) {
                    assertThat(outcomes(session, each, id))
                            .as("%s with the id as a %s", each, id.getClass().getSimpleName())
                            .containsExactly(each.stored, each.stored);
                }
            }
        }
    }

    /** What the table holds after a COPY, and after an INSERT from an array. */
    private static List<String> outcomes(TargetSession session, Case each, Object id) throws SQLException {
        Table table = new Table(
                new TableName("public", "t"),
                List.of(Column.of("id", "integer"), Column.of("v", each.type), Column.of("nothing", "text")),
                List.of("id"));
        Row row = Row.of(id, each.value, null);
        session.execute("CREATE TABLE public.t (id int PRIMARY KEY, v " + each.type + ", nothing text)");
        TableSql sql = new TargetTables(session).destination(table);
        List<String> outcomes = new ArrayList<>();
        outcomes.add(stored(session, session.attempt(() -> RowSender.copy(sql.copyToTable(session), List.of(row)))));
        outcomes.add(stored(session, session.attempt(() -> {
            var folded = new Step.Piece(List.of(new Change.Insert(table, row))).folded(ApplyMode.EXACT);
            TableWriter.writeAll(
                    List.of(new TableWriter(
                            session, sql, folded.get(0), ApplyMode.EXACT, TableWriter.Expectation.USUAL)),
                    new RowSender(session));
            assertThat(Sql.exists(
                            session.connection(),
                            "SELECT 1 FROM pg_prepared_statements WHERE statement LIKE 'INSERT%unnest%'"))
                    .isTrue();
        })));
        session.rollback();
        return outcomes;
    }

    private static String stored(TargetSession session, Optional<SQLException> failure) throws SQLException {
        return failure.isPresent()
                ? REJECTED
                : Sql.text(
                        session.connection(), "DELETE FROM public.t WHERE nothing IS NULL RETURNING format('%s', v)");
    }

    private static Case same(String type, String text) {
        return new Case(type, text, text);
    }
}
