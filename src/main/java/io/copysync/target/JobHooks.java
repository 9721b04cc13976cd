package io.copysync.target;

import io.copysync.config.Glob;
import io.copysync.event.Position;
import io.copysync.event.TableName;
import io.copysync.source.RowFunction;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The code that an embedding program runs inside a sync.
 *
 * @param functions by the pattern of the tables that each applies to, in the order in which they run
 * @param listener is told the positions of each batch once it is durable
 */
public record JobHooks(List<Map.Entry<String, RowFunction>> functions, Consumer<List<Position>> listener) {
    public static final JobHooks NONE = new JobHooks(List.of(), positions -> {});

    public JobHooks withFunction(String tables, RowFunction function) {
        return new JobHooks(
                Stream.concat(functions.stream(), Stream.of(Map.entry(tables, function)))
                        .toList(),
                listener);
    }

    public JobHooks withListener(Consumer<List<Position>> added) {
        return new JobHooks(functions, listener.andThen(added));
    }

    /** The patterns of the tables that have a function. */
    public List<String> patterns() {
        return functions.stream().map(Map.Entry::getKey).toList();
    }

    public List<RowFunction> functionsFor(TableName table) {
        return functions.stream()
                .filter(entry -> Glob.matches(entry.getKey(), table))
                .map(Map.Entry::getValue)
                .toList();
    }

    /** Tells the listener of a batch's offsets, by their streams. */
    public void committed(Map<String, String> offsets) {
        if (offsets.isEmpty()) {
            return;
        }
        listener.accept(offsets.entrySet().stream()
                .map(offset -> new Position(offset.getKey(), offset.getValue()))
                .toList());
    }
}
