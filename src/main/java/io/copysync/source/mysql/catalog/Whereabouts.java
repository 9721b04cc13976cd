package io.copysync.source.mysql.catalog;

import io.copysync.event.TableName;
import io.copysync.source.mysql.server.BinlogPosition;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What statements have made of a table that the target does not follow for now. The server has no ids for tables or columns,
 * and the sync moves on past those statements, so nothing else could tell of a rename later. The components' names are stored.
 *
 * @param asOf all DDL up to here is accounted for
 * @param name null if the table was dropped
 * @param origins the stored name of each column that has one, by its present name
 */
public record Whereabouts(
        BinlogPosition asOf, @Nullable TableName name, List<String> columns, Map<String, String> origins) {}
