package io.copysync.state;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.copysync.event.TableShare;
import io.copysync.support.StoredFormat;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the audit last found for one table. Times are seconds since the epoch. The components' names are the stored JSON.
 *
 * @param equalAt when the table was last proved equal; null if never
 * @param differingRows how many rows differed at the last comparison
 * @param finding what was wrong at the last comparison that found anything; it outlasts a repair
 * @param foundAt when that was
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public record AuditResult(
        long comparedAt,
        Outcome outcome,
        @Nullable Long equalAt,
        long differingRows,
        @Nullable String finding,
        long foundAt) {
    private static final StoredFormat<AuditResult> FORMAT = StoredFormat.unnumbered(AuditResult.class);
    private static final String PREFIX = "audit/";

    /** The result before a table's first comparison. */
    public static final AuditResult NONE = new AuditResult(0, Outcome.NOT_COMPARED, null, 0, null, 0);

    public enum Outcome {
        EQUAL,
        DIFFERS,
        /** It differed, and a new copy has been asked for. */
        REPAIRING,
        NOT_COMPARED
    }

    /** The stored results, by the quoted name of each target table. */
    public static Map<String, AuditResult> readAll(StateSession session) {
        return session.call(TableStateStore.READING, () -> session.state().under(session.connection(), PREFIX, FORMAT));
    }

    public void store(StateSession session, TableShare table) {
        String text = FORMAT.write(this);
        session.run(
                TableStateStore.STORING,
                () -> session.state().put(session.connection(), PREFIX + StateTable.key(table), text));
    }

    public AuditResult provedEqual(long now) {
        return new AuditResult(now, Outcome.EQUAL, now, 0, finding, foundAt);
    }

    public AuditResult found(long now, Outcome newOutcome, long rows, String what) {
        return new AuditResult(now, newOutcome, equalAt, rows, what, now);
    }

    /** One line for people. */
    public String describe() {
        String equal = equalAt == null ? "never proved equal" : "proved equal at " + Instant.ofEpochSecond(equalAt);
        if (finding == null) {
            return equal;
        }
        String found = finding + " at " + Instant.ofEpochSecond(foundAt);
        String last = equalAt == null ? equal : "last " + equal;
        return switch (outcome) {
            case EQUAL -> equal + "; earlier: " + found;
            case REPAIRING -> found + ", being repaired; " + last;
            case DIFFERS, NOT_COMPARED -> found + "; " + last;
        };
    }
}
