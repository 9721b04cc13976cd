package io.copysync.pipeline.overlap;

/** A set of well-mixed hashes that boxes none of them. It cannot grow, and takes 0 for 1. */
final class LongSet {
    private final long[] cells;
    private final int shift;

    LongSet(int capacity) {
        this.cells = new long[Integer.highestOneBit(Math.max(1, capacity)) * 4];
        this.shift = Long.SIZE - Integer.numberOfTrailingZeros(cells.length);
    }

    void add(long hash) {
        long stored = hash == 0 ? 1 : hash;
        cells[cellOf(stored)] = stored;
    }

    boolean contains(long hash) {
        return cells[cellOf(hash == 0 ? 1 : hash)] != 0;
    }

    private int cellOf(long stored) {
        int cell = (int) (stored >>> shift);
        while (cells[cell] != 0 && cells[cell] != stored) {
            cell = (cell + 1) & (cells.length - 1);
        }
        return cell;
    }
}
