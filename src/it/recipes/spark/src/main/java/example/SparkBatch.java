package example;

import static org.apache.spark.sql.functions.col;

import io.copysync.ChangeWriter;
import io.copysync.CopySync;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.util.List;
import java.util.Optional;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;

/** Takes the target's URL, and loads the same day twice. */
public final class SparkBatch {
    private SparkBatch() {}

    public static void main(String[] arguments) {
        try (SparkSession spark = SparkSession.builder()
                .master("local[2]")
                .config("spark.ui.enabled", false)
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.driver.bindAddress", "127.0.0.1")
                .config("spark.sql.datetime.java8API.enabled", true)
                .getOrCreate()) {
            Dataset<org.apache.spark.sql.Row> visits =
                    spark.range(1000).selectExpr("id AS user_id", "timestamp_seconds(id) AS seen_at");
            load(visits, arguments[0], "2024-02-01");
            load(visits, arguments[0], "2024-02-01");
        }
    }

    static void load(Dataset<org.apache.spark.sql.Row> visits, String targetUrl, String day) {
        Table table = new Table(
                new TableName("public", "visits"),
                List.of(Column.of("user_id", "bigint"), Column.of("seen_at", "timestamptz")),
                List.of());
        visits.repartition(4, col("user_id")).foreachPartition(rows -> {
            CopySync copySync = CopySync.builder().target(targetUrl).set("name", "visits").build();
            String stream = "part-" + TaskContext.getPartitionId();
            try (ChangeWriter writer = copySync.sharedWriter()) {
                if (!writer.position(stream).equals(Optional.of(day))) {
                    rows.forEachRemaining(row -> writer.insert(table, Row.of(row.get(0), row.get(1))));
                    writer.flush(new Position(stream, day));
                }
            }
        });
    }
}
