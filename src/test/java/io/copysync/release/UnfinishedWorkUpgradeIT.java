package io.copysync.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.Sql;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Goes on from what release 0.2.0 left when it was killed between its writers' commits, or in a large copy. */
class UnfinishedWorkUpgradeIT {
    private static final String RELEASE = "0.2.0";
    private static final String HEAD = "ranges/\"public\".\"pages\"/head";

    /** The text whose digest the release stored with the ranges. It holds the table's object id and its fingerprint. */
    private static final String SIGNED = """
            TableState[target=public.pages, source=public.pages, id=%s, fingerprint=%s, columns=Shape[all=[id, body], \
            required=[id], key=[id], generated={}, excluded=[], rules=null], phase=Copying[reason=first copy], \
            ownRows=REMOVE, lacksKey=true] [Column[name=id, type=integer, nullable=false, generation=null, fill=null, \
            standIn=null, collation=null, sourceType=null], Column[name=body, type=text, nullable=true, generation=null, \
            fill=null, standIn=null, collation=null, sourceType=null]]""";

    @Test
    void tablesThatHoldPartOfATransactionAreMadeEqualAgain() {
        Stored stored = new Stored(RELEASE, "writers");
        try (SyncPair pair = stored.pair()) {
            pair.source.execute(stored.input("1-copied.sql"));
            Restoration.publish(pair.source, stored.name(), "counters", "hits", "tags");
            String checkpoint = Restoration.createSlot(pair.source, stored.name());
            pair.source.execute(stored.input("2-half-applied.sql"));
            Restoration.behind(stored, pair, checkpoint);
            assertThat(pair.target.rows("SELECT DISTINCT n FROM counters")).containsExactlyInAnyOrder("0", "1");

            assertThat(pair.json(0, "status").get("consistent").asBoolean()).isFalse();
            pair.syncAndAssertEqual("INSERT INTO hits VALUES (3)");
            assertThat(pair.syncAndAssertEqual("INSERT INTO hits VALUES (4)"))
                    .as("rows copied by the next run")
                    .isZero();
        }
    }

    @Test
    void aCopyReadsOnlyItsUnfinishedRangeAndTheKeysThatHaveChanged() {
        Stored stored = new Stored(RELEASE, "ranges");
        try (SyncPair pair = stored.pair()) {
            pair.source.execute(stored.input("1-copying.sql"));
            Restoration.publish(pair.source, stored.name(), "pages");
            stored.restore(pair.target);
            assertThat(stored.state(pair.target, HEAD)).startsWith(signature(pair.target));
            Restoration.bind(stored, pair.source, pair.target, Restoration.createSlot(pair.source, stored.name()));
            bindDigests(stored, pair);

            assertThat(pair.syncAndAssertEqual(
                            "UPDATE pages SET body = 'new' WHERE id = 1000; DELETE FROM pages WHERE id = 2000"))
                    .as("rows copied")
                    .isEqualTo(5 + 1);
        }
    }

    /** Two lines of the ranges' head are digests of object ids, so they are computed again for this source. */
    private static void bindDigests(Stored stored, SyncPair pair) {
        String[] head = stored.state(pair.target, HEAD).split("\n", -1);
        head[0] = signature(pair.target);
        head[1] = pair.source.value(
                "SELECT '1 ' || encode(sha256((oid || ':' || relfilenode)::bytea), 'hex') FROM pg_class WHERE relname = 'pages'");
        pair.target.execute("UPDATE copysync.ranges SET value = %s WHERE key = %s"
                .formatted(Sql.literal(String.join("\n", head)), Sql.literal(HEAD)));
    }

    private static String signature(Database target) {
        List<String> parts = target.rows("""
                SELECT value::json ->> part FROM copysync.ranges, unnest('{id,fingerprint}'::text[]) AS part
                WHERE key ~ '^table/' ORDER BY part DESC""");
        return UUID.nameUUIDFromBytes(SIGNED.formatted(parts.toArray()).getBytes(UTF_8))
                .toString();
    }
}
