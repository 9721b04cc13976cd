package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;

import io.copysync.event.UserType;
import io.copysync.postgres.TextSearchSql;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Words the SQL that makes a function, a text search configuration or a dictionary compute what the source's does. */
final class FunctionRepair {
    private static final String VALUE = " = E?'(?:''|[^'])*+'";

    private FunctionRepair() {}

    /** Empty for a function that copysync does not create. */
    static Optional<String> sql(UserType.Function source, TargetType.Function target) {
        if (source.name().startsWith(TextSearchSql.PREFIX + "DICTIONARY ")) {
            return Optional.of(dictionary(source, target) + ";");
        }
        if (source.name().startsWith(TextSearchSql.PREFIX)) {
            return Optional.of(source.body());
        }
        return source.statement().isEmpty() ? Optional.empty() : Optional.of(source.statement() + ";");
    }

    /** An option is removed by naming it without a value. A template cannot be changed, so the name is freed instead. */
    private static String dictionary(UserType.Function source, TargetType.Function target) {
        List<String> wanted = List.of(source.body().split(", ", 2));
        List<String> found = List.of(target.body().replaceAll(VALUE, "").split(", ", 2));
        String alter = "ALTER " + source.name();
        return wanted.get(0).equals(found.get(0))
                ? Stream.concat(found.stream().skip(1), wanted.stream().skip(1))
                        .collect(joining(", ", alter + " (", ")"))
                : alter + " RENAME TO " + ReplacedObjects.name(source.name() + target.body());
    }
}
