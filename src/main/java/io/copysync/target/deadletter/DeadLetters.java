package io.copysync.target.deadletter;

import io.copysync.SettingsException;
import io.copysync.event.TableShare;
import io.copysync.target.TargetSession;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Lists and discards a sync's dead letters, also while the sync runs. Each method is one transaction, or joins the one
 * that is open.
 */
public final class DeadLetters {
    static final String DOING = "Cannot use the dead letters in the target";

    private final TargetSession session;
    private final DeadLetterTable table;

    public DeadLetters(TargetSession session) {
        this.session = session;
        this.table = new DeadLetterTable(session.state());
    }

    /** The letters with these ids, or all if there are none, oldest first. Each is read when its turn comes. */
    public Stream<DeadLetter> list(Collection<Long> ids) {
        return session.call(DOING, () -> table.ids(session.connection())).stream()
                .filter(id -> ids.isEmpty() || ids.contains(id))
                .map(id -> session.call(DOING, () -> table.read(session.connection(), id, id)))
                .flatMap(List::stream);
    }

    /** How many letters each table has, for those that have any. */
    public Map<TableShare, Long> counts() {
        return session.call(DOING, () -> table.counts(session.connection()));
    }

    /** Removes the letters with these ids, or all if there are none, and returns their ids. */
    public List<Long> discard(Collection<Long> ids) {
        return session.callAmongOthers(DOING, () -> {
            DeadLetterCache letters = new DeadLetterCache(session);
            DeadLetterFold fold = letters.current();
            List<Long> chosen = choose(fold, ids);
            chosen.forEach(fold::remove);
            letters.store();
            return chosen;
        });
    }

    /** Removes the letters of tables that are about to be copied, since the copy has newer rows. */
    public void supersede(Collection<TableShare> tables) {
        boolean unused = session.callAmongOthers(DOING, () -> {
            DeadLetterCache letters = new DeadLetterCache(session);
            for (TableShare name : tables) {
                letters.supersede(name);
            }
            letters.store();
            return true;
        });
    }

    /** Drops their table, and returns its name if there was one. */
    public Optional<String> drop() {
        return session.call(DOING, () -> {
            boolean made = table.counter(session.connection()) > 0;
            session.schema().change(() -> table.drop(session.connection()));
            return made ? Optional.of(table.toString()) : Optional.empty();
        });
    }

    /** These ids, which must all be letters', or those of all letters if none is given. */
    public static List<Long> choose(DeadLetterFold letters, Collection<Long> ids) {
        Set<Long> unknown = new TreeSet<>(ids);
        List<Long> chosen = ids.isEmpty() ? letters.ids() : List.copyOf(unknown);
        letters.ids().forEach(unknown::remove);
        if (!unknown.isEmpty()) {
            throw new SettingsException(
                    "There is no dead letter " + unknown.iterator().next() + ", so nothing was done."
                            + " A later change may have superseded it.\nSee them all:  copysync dead-letters list");
        }
        return chosen;
    }
}
