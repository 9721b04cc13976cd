package io.copysync.migrate.postgres;

import io.copysync.postgres.DdlTrial;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Tells a difference of wording from one of meaning. A server prints an expression or a query otherwise than another
 * version does, and even otherwise than it was given. Two texts mean the same if the target parses them alike.
 */
final class Rewordings {
    private static final String EXPRESSIONS = Inventory.resource("expressions.sql");

    /**
     * One expression, query, rule, function body or locale.
     *
     * @param probe makes the server parse the text
     * @param print then prints what the server has made of it
     */
    private record Wording(String text, String probe, String print) {}

    private record Pair(Wording source, Wording target) {}

    private final Connection target;
    private final List<Pair> pairs = new ArrayList<>();
    private final Map<Pair, Boolean> verdicts = new HashMap<>();

    /** The target's connection must be in a transaction, which is left as it was. */
    Rewordings(Connection source, Connection target) throws SQLException {
        this.target = target;
        Map<String, Wording> inTarget = read(target);
        read(source).forEach((id, wording) -> {
            Wording other = inTarget.get(id);
            if (other != null && !other.text().equals(wording.text())) {
                pairs.add(new Pair(wording, other));
            }
        });
        // A short text may be a part of a longer one.
        pairs.sort(Comparator.comparingInt(pair -> -pair.source().text().length()));
    }

    /** Whether two pieces of DDL differ only in the wording of their expressions. */
    boolean explain(String inSource, String inTarget) throws SQLException {
        String reworded = inSource;
        for (Pair pair : pairs) {
            if (reworded.contains(pair.source().text())
                    && inTarget.contains(pair.target().text())
                    && meanTheSame(pair)) {
                reworded = reworded.replace(pair.source().text(), pair.target().text());
            }
        }
        return reworded.equals(inTarget);
    }

    private boolean meanTheSame(Pair pair) throws SQLException {
        Boolean same = verdicts.get(pair);
        if (same == null) {
            Optional<String> parsed = reprint(pair.source());
            same = parsed.isPresent()
                    && (parsed.get().equals(pair.target().text() + ";") || parsed.equals(reprint(pair.target())));
            verdicts.put(pair, same);
        }
        return same;
    }

    /** Empty if the target refuses the text. */
    private Optional<String> reprint(Wording wording) throws SQLException {
        return DdlTrial.run(target, wording.probe(), () -> NewKeywords.quoted(Sql.text(target, wording.print())));
    }

    private static Map<String, Wording> read(Connection connection) throws SQLException {
        return Sql.map(
                connection,
                EXPRESSIONS,
                row -> Map.entry(
                        NewKeywords.inName(row.getString(1)),
                        new Wording(
                                NewKeywords.quoted(row.getString(2)),
                                NewKeywords.quoted(row.getString(3)),
                                row.getString(4))));
    }
}
