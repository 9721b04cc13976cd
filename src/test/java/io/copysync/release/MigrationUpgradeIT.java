package io.copysync.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.migrate.Dumps;
import io.copysync.testing.SyncPair;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Goes on with a move of a database that release 0.2.0 began, or ended. */
class MigrationUpgradeIT {
    private static final String RELEASE = "0.2.0";
    private static final String OBJECT_IDS = """
            SELECT 'orders_by_customer'::regclass::oid UNION ALL SELECT 'sales'::regclass::oid
            UNION ALL SELECT oid FROM pg_constraint WHERE conrelid = 'orders'::regclass ORDER BY 1""";

    @Test
    void theObjectsThatItBuiltStayAndAreFollowedUpToTheCutover() {
        Stored stored = new Stored(RELEASE, "objects");
        try (SyncPair pair = Dumps.pair().set("name", stored.name())) {
            pair.source.execute(stored.input("1-copied.sql"));
            Restoration.publish(pair.source, stored.name(), "customers", "orders");
            Restoration.caughtUp(stored, pair);
            List<String> ids = pair.target.rows(OBJECT_IDS);

            long copied = pair.syncAndAssertEqual("""
                    DROP INDEX orders_by_total; CREATE INDEX orders_by_both ON orders (customer, total);
                    INSERT INTO customers (name) VALUES ('Bo')""");
            pair.command("cutover").assertExit(0);

            assertThat(copied).isZero();
            assertThat(pair.target.rows(OBJECT_IDS)).isEqualTo(ids);
            Dumps.assertSameSchema(pair);
        }
    }

    @Test
    void aSyncThatWasCutOverStaysEndedAndItsOppositeStreamsWithoutACopy() {
        Stored stored = new Stored(RELEASE, "cutover");
        try (SyncPair forward = stored.pair()) {
            forward.source.execute(stored.text("source.sql"));
            stored.restore(forward.target);
            Restoration.bind(
                    stored, forward.target, forward.source, Restoration.createSlot(forward.target, stored.name()));

            assertThat(forward.catchUp().assertExit(3).err()).contains("was cut over");
            SyncPair back = new SyncPair(forward.target, forward.source).set("name", stored.name());
            assertThat(back.syncAndAssertEqual(
                            "UPDATE orders SET total = 11 WHERE id = 1; INSERT INTO orders VALUES (3, 30)"))
                    .as("rows copied")
                    .isZero();
        }
    }
}
