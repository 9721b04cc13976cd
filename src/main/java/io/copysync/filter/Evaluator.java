package io.copysync.filter;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A server that tells which rows meet a condition. It connects when it is first asked. Not thread-safe. */
interface Evaluator extends AutoCloseable {
    /**
     * Returns a digit for each row, which is 1 if it meets the condition. No error quotes a row's value.
     *
     * @param rows at least one, each with PostgreSQL's text for the value of each of the condition's inputs
     */
    String evaluate(Condition condition, List<List<@Nullable String>> rows);

    /** How many rows one call of {@link #evaluate} should have at most. */
    int rowsPerQuery();

    @Override
    void close();
}
