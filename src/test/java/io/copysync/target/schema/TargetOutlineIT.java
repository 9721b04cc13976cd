package io.copysync.target.schema;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.TableName;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.SyncPair;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TargetOutlineIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "ANALYZE t | f",
                "ALTER TABLE t ALTER a TYPE numeric(8, 1) | t",
                "ALTER TABLE t DROP a | t",
                "ALTER TABLE t RENAME TO old; CREATE TABLE t (LIKE old) | t"
            })
    void aChangeBetweenTheSurveyAndTheOutlineIsNoticed(String change, String noticed) throws SQLException {
        pair.target.execute("CREATE TYPE mood AS ENUM (); CREATE TABLE t (a numeric(8, 3), m mood, v varchar(3)[])");
        try (Target target = Target.open(pair.settings(), Engines.newResources());
                TargetSession session = target.session()) {
            TargetTable surveyed = session.table(new TableName("public", "t")).orElseThrow();
            session.commit();
            pair.target.execute(change);

            TargetOutline outline = TargetOutline.read(session.connection(), List.of(surveyed));

            assertThat(pair.target.value("SELECT " + outline.hasChanged())).isEqualTo(noticed);
        }
    }
}
