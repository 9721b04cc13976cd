package io.copysync.target.deadletter;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** Holds as many letters as fit a number of bytes. It writes the others to their table, and reads them when they are needed. */
final class LetterBuffer {
    /** Where letters are stored, in the caller's transaction. */
    interface Storage {
        DeadLetter read(long id);

        /** Removes the letters with these ids, and stores those of them that remain. */
        void replace(Collection<Long> ids, List<DeadLetter> remaining);
    }

    private final Storage storage;
    private final long capacity;
    private final Map<Long, DeadLetter> held = new HashMap<>();
    private final Set<Long> unwritten = new TreeSet<>();
    private long bytes;

    LetterBuffer(Storage storage, long capacity) {
        this.storage = storage;
        this.capacity = capacity;
    }

    DeadLetter get(long id) {
        DeadLetter letter = held.get(id);
        return letter != null ? letter : storage.read(id);
    }

    /** Keeps a letter that the storage has, if there is room. */
    void offer(DeadLetter letter) {
        if (bytes + letter.weight() <= capacity) {
            hold(letter);
        }
    }

    void put(DeadLetter letter) {
        remove(letter.id());
        hold(letter);
        if (bytes > capacity) {
            write();
            held.clear();
            bytes = 0;
        }
    }

    void remove(long id) {
        DeadLetter was = held.remove(id);
        bytes -= was == null ? 0 : was.weight();
        unwritten.add(id);
    }

    /** Brings the storage up to date. */
    void write() {
        if (!unwritten.isEmpty()) {
            storage.replace(
                    unwritten,
                    unwritten.stream().map(held::get).filter(Objects::nonNull).toList());
            unwritten.clear();
        }
    }

    private void hold(DeadLetter letter) {
        held.put(letter.id(), letter);
        bytes += letter.weight();
    }
}
