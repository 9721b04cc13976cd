package io.copysync.source.changelog;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.copysync.source.changelog.format.Wal2jsonLog;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Fields;
import io.copysync.source.changelog.json.JsonReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads a log's top-level JSON values, whether they follow each other or are the items of one array. A transaction of wal2json version 1 can be of any size, so it is returned in parts: its header, each change, and {@link Wal2jsonLog#COMMIT}. */
final class JsonValueStream implements Closeable {
    /** A value, with the lines on which it starts and ends. */
    record Value(@Nullable Object json, long line, long endLine) {}

    /** Each value takes at least this much heap, whatever its length. */
    private static final int VALUE_WEIGHT = 8;

    private final KafkaDumpFilter filter;
    private final JsonParser parser;
    private final JsonReader reader;
    private final long maxValues;
    private final Writer nowhere = Writer.nullWriter();
    private boolean inArray;
    private boolean inTransaction;
    private boolean inValue;
    private long line = 1;
    private @Nullable Object lastChange;

    JsonValueStream(Reader text, long maxRecord) throws IOException {
        this.filter = new KafkaDumpFilter(text, maxRecord);
        this.parser = JsonReader.FACTORY.createParser(filter);
        this.maxValues = maxRecord / VALUE_WEIGHT;
        this.reader = new JsonReader(parser, maxValues);
    }

    /** The next value, or null at the end. Parts that equal those of {@code like} share its instances. */
    @Nullable
    Value next(@Nullable Object like) throws IOException {
        filter.startRecord();
        inValue = false;
        if (inTransaction) {
            return nextChange();
        }
        JsonToken token = inArray ? parser.nextToken() : nextAtRoot();
        while (token == JsonToken.END_ARRAY || (token == JsonToken.START_ARRAY && !inArray)) {
            inArray = token == JsonToken.START_ARRAY;
            token = inArray ? parser.nextToken() : nextAtRoot();
            if (inArray && token == JsonToken.VALUE_STRING) {
                return restOfArray();
            }
        }
        if (token == null) {
            return null;
        }
        start();
        if (token != JsonToken.START_OBJECT) {
            // The parser has consumed the line end after a number, so its current line would be one too far.
            return token.isScalarValue() ? new Value(reader.read(like), line, line) : value(reader.read(like));
        }
        Map<String, ?> object = reader.readUpTo("change", like);
        inTransaction = parser.currentToken() == JsonToken.START_ARRAY;
        return value(object);
    }

    /** Whether the last value was an item of an array. */
    boolean inArray() {
        return inArray;
    }

    /** Parses JSON that is embedded in a string of the log. */
    @Nullable
    Object parse(String json, @Nullable Object like) {
        return JsonReader.parse(json, like, maxValues);
    }

    /** The line on which the value that could not be read starts. */
    long failedLine() {
        return inValue ? line : currentLine();
    }

    long currentLine() {
        return parser.currentLocation().getLineNr() + filter.lines();
    }

    @Override
    public void close() throws IOException {
        parser.close();
    }

    /** Skips what Kafka tools print between values.  */
    private @Nullable JsonToken nextAtRoot() throws IOException {
        filter.skip(parser.releaseBuffered(nowhere));
        return parser.nextToken();
    }

    private Value nextChange() throws IOException {
        boolean more = parser.nextToken() != JsonToken.END_ARRAY;
        start();
        if (more) {
            lastChange = reader.read(lastChange);
            return value(lastChange);
        }
        // Unknown fields after the changes go with the commit, so that the format can refuse them.
        Map<String, @Nullable Object> unknown = new TreeMap<>();
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            parser.nextToken();
            unknown.put(name, reader.read(null));
        }
        inTransaction = false;
        unknown.keySet().removeAll(Wal2jsonLog.TRANSACTION_FIELDS);
        if (unknown.isEmpty()) {
            return value(Wal2jsonLog.COMMIT);
        }
        unknown.putAll(Fields.asObject(Wal2jsonLog.COMMIT));
        return value(unknown);
    }

    /** An array that starts with a string is one of Maxwell's keys. */
    private Value restOfArray() throws IOException {
        start();
        List<@Nullable Object> items = new ArrayList<>();
        do {
            items.add(reader.read(null));
        } while (parser.nextToken() != JsonToken.END_ARRAY && items.size() <= 3);
        if (parser.currentToken() != JsonToken.END_ARRAY) {
            throw BadRecord.expected("a record", items);
        }
        inArray = false;
        return value(items);
    }

    private void start() {
        line = parser.currentTokenLocation().getLineNr() + filter.lines();
        inValue = true;
    }

    private Value value(@Nullable Object json) {
        return new Value(json, line, currentLine());
    }
}
