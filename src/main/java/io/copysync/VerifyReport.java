package io.copysync;

import io.copysync.event.TableName;
import io.copysync.verify.Verdict;
import io.copysync.verify.Verification;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;

/** What {@link CopySync#verify} found. Its text is for people, and may change. Immutable. */
public final class VerifyReport {
    private final Map<TableName, String> differences = new LinkedHashMap<>();
    private final String text;

    VerifyReport(Verification.Report found) {
        StringJoiner lines = new StringJoiner("\n");
        for (Verdict table : found.tables()) {
            String problem = table.problem();
            String difference = problem == null ? table.counts() : "not compared. " + problem;
            if (!table.isEqual()) {
                differences.put(table.table(), difference);
            }
            lines.add(table.table() + ": " + (table.isEqual() ? "equal" : difference));
        }
        found.notes().forEach(lines::add);
        this.text = lines.toString();
    }

    /** Whether every table was compared, and is equal. */
    public boolean isEqual() {
        return differences.isEmpty();
    }

    /** Each table that differs or could not be compared, by its name in the source, with what is wrong in words. */
    public Map<TableName, String> differences() {
        return Collections.unmodifiableMap(differences);
    }

    @Override
    public String toString() {
        return text;
    }
}
