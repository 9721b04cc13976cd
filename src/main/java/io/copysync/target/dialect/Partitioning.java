package io.copysync.target.dialect;

import io.copysync.config.Settings;
import io.copysync.config.StorageKeys;
import io.copysync.event.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How a table is split, in the user's own SQL.
 *
 * @param clause what follows {@code PARTITION BY}
 * @param bounds per partition, what follows its parent's name
 */
record Partitioning(String clause, List<String> bounds) {
    private static final int MOST_PARTITIONS = 1000;
    private static final String QUOTED = "'[^'\\\\]*'|\"[^\"]*\"";
    private static final Pattern BOUND = Pattern.compile("(?:" + QUOTED + "|[^;])++");
    private static final Pattern PLAIN_COLUMNS = Pattern.compile("(?is)(?:range|list|hash)\\s*\\(([^()]*)\\)");

    private static final Pattern ONE_COLUMN =
            Pattern.compile("(?is)(?:range|list)\\s*\\((?:" + QUOTED + "|[^(),])++\\)");
    private static final Pattern LIST_BOUND = Pattern.compile("(?is)FOR VALUES IN\\s*(\\(.*\\))");
    private static final Pattern RANGE_BOUND =
            Pattern.compile("(?is)FOR VALUES FROM\\s*\\(((?:" + QUOTED + "|[^()'\"])++)\\)\\s*TO\\s*\\((.*)\\)");

    static Optional<Partitioning> of(Settings settings, TableName source) {
        Optional<String> partitions = settings.forTable(StorageKeys.PARTITIONS, source);
        Optional<String> clause = settings.forTable(StorageKeys.PARTITION_BY, source);
        if (clause.isEmpty() && partitions.isPresent()) {
            throw Layout.mistake(source, "partitions", "needs partition-by as well.");
        }
        return clause.map(text -> checked(source, "partition-by", text))
                .map(text -> new Partitioning(
                        text, bounds(source, text, partitions.orElse("").strip())));
    }

    /** Whether the clause holds Greenplum's own list of partitions, after the columns. */
    boolean listsPartitions() {
        return clause.matches("(?is).*\\)\\s*\\(.*");
    }

    /** Writes these partitions as Greenplum's own list, for engines that have no {@code PARTITION OF}. */
    Partitioning asList(TableName source) {
        if (listsPartitions()) {
            return this;
        }
        if (!ONE_COLUMN.matcher(clause).matches()) {
            throw Layout.mistake(
                    source,
                    "partition-by",
                    "must be RANGE or LIST of one column on this engine, or list its own partitions.");
        }
        StringJoiner list = new StringJoiner(",\n  ", " (\n  ", "\n)");
        for (int i = 0; i < bounds.size() - 1; i++) {
            list.add("PARTITION p" + i + listed(source, bounds.get(i)));
        }
        return new Partitioning(clause + list.add("DEFAULT PARTITION rest"), List.of());
    }

    private static String listed(TableName source, String bound) {
        Matcher values = LIST_BOUND.matcher(bound);
        if (values.matches()) {
            return " VALUES " + values.group(1);
        }
        Matcher range = RANGE_BOUND.matcher(bound);
        if (!range.matches()) {
            throw Layout.mistake(source, "partitions", "must give each partition as FROM (…) TO (…) or as IN (…).");
        }
        return (range.group(1).strip().equalsIgnoreCase("minvalue") ? "" : " START (" + range.group(1) + ")")
                + (range.group(2).strip().equalsIgnoreCase("maxvalue") ? "" : " END (" + range.group(2) + ")");
    }

    boolean usesOnly(List<String> columns) {
        List<String> used = PLAIN_COLUMNS
                .matcher(clause)
                .results()
                .flatMap(level -> Stream.of(level.group(1).split(",")))
                .map(String::strip)
                .map(name -> name.startsWith("\"") ? name.replace("\"", "") : name.toLowerCase(Locale.ROOT))
                .toList();
        return !used.isEmpty() && columns.containsAll(used);
    }

    private static List<String> bounds(TableName source, String clause, String partitions) {
        if (clause.matches("(?is)hash\\b.*")) {
            int count = partitions.matches("\\d{1,4}") ? Integer.parseInt(partitions) : 0;
            if (count < 1 || count > MOST_PARTITIONS) {
                throw Layout.mistake(
                        source,
                        "partitions",
                        "must be a number from 1 to " + MOST_PARTITIONS + " for hash partitions.");
            }
            return IntStream.range(0, count)
                    .mapToObj(i -> "FOR VALUES WITH (MODULUS %s, REMAINDER %s)".formatted(count, i))
                    .toList();
        }
        Stream<String> listed = BOUND.matcher(partitions)
                .results()
                .map(bound -> checked(source, "partitions", bound.group()))
                .filter(bound -> !bound.isEmpty())
                .map(bound -> "FOR VALUES " + bound);
        // Without a default partition, the first row outside the bounds would stop the sync.
        return Stream.concat(listed, Stream.of("DEFAULT")).toList();
    }

    /** Refuses SQL that could end the statement that it is put in, or hide the rest of it. */
    private static String checked(TableName source, String setting, String sql) {
        if (sql.replaceAll(QUOTED, " ").matches("(?s).*([;'\"$]|--|/\\*).*")) {
            throw Layout.mistake(
                    source, setting, "must be one clause, with no semicolon, comment, backslash or open quote.");
        }
        return sql.strip();
    }
}
