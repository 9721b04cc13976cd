package io.copysync.shape;

import static java.util.stream.Collectors.toSet;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.UserType;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What can be told from the text of a filter's condition, without a server. */
public record ConditionText(String sql) {
    private static final String QUOTED_NAME = "\"(?:[^\"]++|\"\")*+\"";
    private static final Pattern NAME = Pattern.compile("(?U)" + QUOTED_NAME + "|[\\w$]+");

    /** A quoted name, which is the first group, or else a text in any of its three forms, or a comment. */
    private static final Pattern QUOTED = Pattern.compile("(?s)(" + QUOTED_NAME + ")"
            + "|\\b[eE]'(?:[^'\\\\]++|\\\\.|'')*+'|'[^']*+'|(?<!\\w)(\\$\\w*\\$).*?\\2|--[^\\n]*|/\\*.*?\\*/");

    private static final Pattern WORD = Pattern.compile("(?U)\\w+");
    private static final String HIDDEN = "***";
    private static final Pattern MYSQL_COLLATION = Pattern.compile(" collate (\\w+)$");
    private static final Pattern CALCULATION = Pattern.compile("[/^]|\\w\\(");

    /** One expression that holds if all these do. Each may end in a comment. */
    public static ConditionText allOf(List<String> conditions) {
        return new ConditionText("((" + String.join("\n) AND (", conditions) + "\n))");
    }

    /** The collation of a MySQL column of text. */
    public static Optional<String> mySqlCollation(Column column) {
        return Optional.ofNullable(column.sourceType())
                .map(MYSQL_COLLATION::matcher)
                .filter(Matcher::find)
                .map(found -> found.group(1));
    }

    /** The condition without its texts and comments. */
    public String code() {
        return QUOTED.matcher(sql).replaceAll("$1 ");
    }

    /** A message without this condition, and without the words and numbers of its literals and comments. */
    public String hiddenIn(String message) {
        Set<String> words = Stream.concat(
                        QUOTED.matcher(sql)
                                .results()
                                .filter(quoted -> quoted.group(1) == null)
                                .flatMap(quoted -> WORD.matcher(quoted.group()).results())
                                .map(MatchResult::group),
                        WORD.matcher(code())
                                .results()
                                .map(MatchResult::group)
                                .filter(word -> Character.isDigit(word.charAt(0))))
                .collect(toSet());
        return WORD.matcher(message.replace(sql, HIDDEN))
                .replaceAll(word -> words.contains(word.group()) ? HIDDEN : "$0");
    }

    /** Every word outside its texts and comments that may be the name of a column, a function or a type. */
    Set<String> names() {
        return NAME.matcher(code())
                .results()
                .map(MatchResult::group)
                .flatMap(name -> name.startsWith("\"")
                        ? Stream.of(name.substring(1, name.length() - 1).replace("\"\"", "\""))
                        : Stream.of(name, name.toLowerCase(Locale.ROOT)))
                .collect(toSet());
    }

    /** The columns that it names. One that is called like a function or a type in it counts too. */
    public List<Column> columnsOf(Table table) {
        Set<String> names = names();
        return table.columns().stream()
                .filter(column -> names.contains(column.name()))
                .toList();
    }

    /**
     * What else decides which rows it keeps, where that is not PostgreSQL's built-in behaviour. If this list changes, the
     * rows in the target may be the wrong ones, though neither the condition nor a value has changed.
     */
    List<String> dependencies(Table table) {
        boolean hasExtension = table.types().stream().anyMatch(UserType.FromExtension.class::isInstance);
        boolean calculates = CALCULATION.matcher(code()).find();
        return columnsOf(table).stream()
                .flatMap(column -> mySqlCollation(column)
                        .or(() -> Optional.ofNullable(column.collation()))
                        .or(() -> Optional.of(column.type()).filter(type -> hasExtension && type.contains(".")))
                        .or(() -> Optional.of("MySQL's arithmetic")
                                .filter(same -> calculates && column.sourceType() != null))
                        .stream())
                .toList();
    }
}
