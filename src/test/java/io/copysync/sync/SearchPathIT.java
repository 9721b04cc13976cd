package io.copysync.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A user's functions find what they do in the application, and copysync's own SQL finds nothing of a user's. */
class SearchPathIT {
    private static final String NEEDS_PATH = """
            CREATE FUNCTION plain(s text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN lower(s); END';
            CREATE FUNCTION searchable(s text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT plain(s)';
            """;

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void aSourceWhoseIndexNeedsThePathIsCopiedAndVerified() {
        pair.source.execute(NEEDS_PATH + """
                CREATE TABLE t (id int PRIMARY KEY, name text); CREATE INDEX ON t (searchable(name));
                CREATE SCHEMA app; CREATE TABLE app.named (id int PRIMARY KEY, relation regclass);
                ALTER DATABASE %s SET search_path = app, public;
                INSERT INTO t VALUES (1, 'A'); INSERT INTO app.named VALUES (1, 'app.named')""".formatted(pair.source.name()));
        pair.sync();
        assertThat(pair.target.value("SELECT relation FROM app.named")).isEqualTo("app.named");
        pair.command("verify").assertExit(0);
    }
}
