package io.copysync.ledger;

import io.copysync.ledger.stored.RuleLedger;
import io.copysync.state.Checkpoints;
import io.copysync.state.StateSession;
import io.copysync.state.StateTable;
import io.copysync.state.TableStateStore;
import io.copysync.upgrade.LedgerUpgrade;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads and writes the ledger in a sync's state table. */
final class LedgerStore {
    private static final String PREFIX = Checkpoints.NOTE + Checkpoints.RULES;

    private final StateSession session;
    private final StateTable state;
    private boolean upgraded;

    LedgerStore(StateSession session) {
        this.session = session;
        this.state = session.state();
    }

    /** The ledger of a sync that has not run is empty. */
    RuleLedger read() {
        return session.call(TableStateStore.READING, () -> {
            if (!state.exists(session.connection())) {
                return new RuleLedger(Map.of());
            }
            Map<String, String> notes = new HashMap<>();
            state.under(session.connection(), PREFIX).forEach((key, note) -> notes.put(Checkpoints.RULES + key, note));
            RuleLedger ledger = new RuleLedger(notes);
            upgraded = !ledger.isKept() && new LedgerUpgrade(session).fill(ledger);
            return ledger;
        });
    }

    /** Whether the ledger that was read was made from an earlier release's state, and is yet to be stored. */
    boolean isUpgrading() {
        return upgraded;
    }

    /** Stores what has changed. The state table exists, unless there is nothing to store. */
    void write(RuleGuard guard) {
        Map<String, @Nullable String> changes = new HashMap<>();
        guard.save(changes::put);
        if (changes.isEmpty() && !upgraded) {
            return;
        }
        session.run(TableStateStore.STORING, () -> {
            for (Map.Entry<String, @Nullable String> change : changes.entrySet()) {
                state.put(session.connection(), Checkpoints.NOTE + change.getKey(), change.getValue());
            }
            if (upgraded) {
                new LedgerUpgrade(session).removeOriginals();
            }
        });
        upgraded = false;
    }
}
