package io.copysync.target.deadletter.apply;

import io.copysync.merge.ApplyMode;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetterFold;
import io.copysync.target.deadletter.DeadLetters;
import io.copysync.target.tables.TargetTables;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * The outcome of trying dead letters again.
 *
 * @param written the ids of those that the target took
 * @param rejected the ids of those that it rejected again
 */
public record DeadLetterRetry(List<Long> written, List<Long> rejected) {
    /** Tries the letters with these ids, or all of them if no id is given, in one transaction. */
    public static DeadLetterRetry run(TargetSession session, Collection<Long> ids) {
        return session.callAmongOthers("Cannot retry the dead letters in the target", () -> {
            TargetTables tables = new TargetTables(session);
            DeadLetterFold letters = tables.letters().current();
            Set<Long> chosen = new TreeSet<>(DeadLetters.choose(letters, ids));
            new DeadLetteringApplier(session, tables, ApplyMode.UPSERT).retry(letters, chosen, folded -> {});
            tables.letters().store();
            List<Long> rejected =
                    letters.ids().stream().filter(chosen::contains).toList();
            rejected.forEach(chosen::remove);
            return new DeadLetterRetry(List.copyOf(chosen), rejected);
        });
    }
}
