package io.copysync.source.changelog;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JacksonException;
import io.copysync.config.EnvelopeKeys;
import io.copysync.config.ReplayKeys;
import io.copysync.config.ReplayKeys.Format;
import io.copysync.config.Settings;
import io.copysync.config.ValueType;
import io.copysync.source.changelog.JsonValueStream.Value;
import io.copysync.source.changelog.format.DebeziumEnvelopes;
import io.copysync.source.changelog.format.DebeziumLog;
import io.copysync.source.changelog.format.FlattenedRows;
import io.copysync.source.changelog.format.KafkaMessage;
import io.copysync.source.changelog.format.KnownFields;
import io.copysync.source.changelog.format.MaxwellLog;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Digests;
import io.copysync.source.changelog.json.Fields;
import java.io.Closeable;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns a log's JSON values into messages. It pairs each record with the key that was printed before it, and detects the format from the first record. */
final class MessageReader implements Closeable {
    private static final Set<String> KCAT_FIELDS = KnownFields.names(
            "topic partition offset tstype ts broker headers key payload key_schema_id value_schema_id");

    private final JsonValueStream values;
    private final KnownFields known;

    /** Whether the user has named a table, so that an object which shows no sign of being a row may be one. */
    private final boolean tableGiven;

    private @Nullable Format format;
    private @Nullable Value ahead;
    private @Nullable Value firstLoneKey;
    private @Nullable Object lastKey;
    private @Nullable Object lastValue;
    private @Nullable Object lastInnerValue;
    private boolean sawRecord;
    private boolean keyed;
    private boolean sawEvent;
    private boolean flattened;
    private long firstLoneNull;
    private long line = 1;
    private long digest;
    private @Nullable KafkaPlace place;

    MessageReader(Reader text, Settings settings, long maxRecord) throws IOException {
        this.values = new JsonValueStream(text, maxRecord);
        this.known = new KnownFields(settings);
        this.tableGiven = settings.find(EnvelopeKeys.TABLE).isPresent();
        this.format = settings.find(ReplayKeys.FORMAT).orElse(tableGiven ? Format.DEBEZIUM : null);
    }

    /** The next record or tombstone, or null at the end. */
    @Nullable
    KafkaMessage next() throws IOException {
        place = null;
        Value first = take(keyed ? lastKey : lastValue);
        while (first != null && KafkaMessage.payload(first.json()) == null) {
            Value next = take(lastValue);
            // A null before a value on the same line is a missing key. Alone, it is a tombstone without its key.
            if (next == null || next.line() != first.endLine() || values.inArray()) {
                if (flattened) {
                    ahead = next;
                    line = first.line();
                    return message(null, null, null);
                }
                firstLoneNull = firstLoneNull == 0 ? first.line() : firstLoneNull;
            }
            first = next;
        }
        if (first == null) {
            if (!sawRecord && firstLoneKey != null) {
                throw notARecord(firstLoneKey);
            }
            return null;
        }
        line = first.line();
        if (first.json() instanceof Map<?, ?> wrapper
                && wrapper.containsKey("topic")
                && wrapper.containsKey("payload")
                && (wrapper.containsKey("offset") || !(tableGiven || isMarkedRow(wrapper)))) {
            lastValue = wrapper;
            place = KafkaPlace.in(Fields.asObject(wrapper));
            return unwrap(Fields.asObject(wrapper));
        }
        if (isRecord(first.json())) {
            if (!sawRecord && firstLoneKey != null) {
                throw notARecord(firstLoneKey);
            }
            lastValue = first.json();
            return message(null, null, first.json());
        }
        return afterKey(first);
    }

    /** The format, which is known after the first record. Only Debezium has tombstones, so one before that implies it. */
    Format format() {
        return format == null ? Format.DEBEZIUM : format;
    }

    /** The line on which the last record starts, or the one that could not be read. */
    long line() {
        return line;
    }

    /** The digest of the last record's key and value. */
    long digest() {
        return digest;
    }

    /** Where Kafka keeps the last record, if the log tells. */
    @Nullable
    KafkaPlace place() {
        return place;
    }

    @Override
    public void close() throws IOException {
        values.close();
    }

    private KafkaMessage afterKey(Value key) throws IOException {
        Value next = take(lastValue);
        line = key.line();
        boolean sameLine = next != null && next.line() == key.endLine();
        boolean pair = sameLine && !values.inArray();
        if (tableGiven
                && !keyed
                && !pair
                && isUnmarkedRow(key.json())
                && !(next != null && isRecord(next.json()) && isKeyOf(key.json(), next.json()))) {
            ahead = next;
            lastValue = key.json();
            return row(null, null, key.json());
        }
        if (next != null
                && pair
                && !isRecord(next.json())
                && isUnmarkedRow(next.json())
                && isKeyOf(key.json(), next.json())) {
            keyed = true;
            lastKey = key.json();
            lastValue = next.json();
            return row(null, key.json(), next.json());
        }
        if (next != null && isRecord(next.json())) {
            if (!sameLine && !isKeyOf(key.json(), next.json())) {
                throw notARecord(key);
            }
            keyed = true;
            lastKey = key.json();
            lastValue = next.json();
            return message(null, key.json(), next.json());
        }
        boolean hasNull = next != null && KafkaMessage.payload(next.json()) == null;
        if (sameLine && !hasNull) {
            throw notARecord(requireNonNull(next));
        }
        KafkaMessage tombstone = message(null, key.json(), null);
        boolean certain = sameLine || keyed || hasKeySchema(key.json());
        if (format() != Format.DEBEZIUM || !(tombstone.key() instanceof Map) || (!certain && sawRecord)) {
            throw notARecord(key);
        }
        firstLoneKey = firstLoneKey == null && !certain ? key : firstLoneKey;
        ahead = hasNull ? null : next;
        format = Format.DEBEZIUM;
        return tombstone;
    }

    /** Whether a value is the key of a record: the record's row must have its columns and values. */
    private boolean isKeyOf(@Nullable Object key, @Nullable Object value) {
        Object payload = KafkaMessage.payload(key);
        if (format == Format.MAXWELL) {
            return !MaxwellLog.keyNames(payload).isEmpty();
        }
        Map<String, ?> event = Fields.asObject(KafkaMessage.payload(value));
        if (mayHoldRows() && !DebeziumLog.fits(event)) {
            return FlattenedRows.hasKey(event, payload);
        }
        Object row = event.get("after") == null ? event.get("before") : event.get("after");
        return format == Format.DEBEZIUM
                && payload instanceof Map<?, ?> columns
                && !columns.isEmpty()
                && (row instanceof Map<?, ?> image ? image.entrySet().containsAll(columns.entrySet()) : keyed);
    }

    /** Reads the envelope that {@code kcat -J} prints, in which the key and the value are strings. */
    private KafkaMessage unwrap(Map<String, ?> wrapper) {
        known.check(wrapper, "", KCAT_FIELDS);
        Object key = wrapper.get("key");
        if (key instanceof String text) {
            key = text.startsWith("{") || text.startsWith("[") ? values.parse(text, lastKey) : null;
            lastKey = key;
        }
        Object value = wrapper.get("payload");
        if (value instanceof String text) {
            value = values.parse(text, lastInnerValue);
            lastInnerValue = value;
        }
        String topic = Fields.optionalText(wrapper, "topic");
        if (KafkaMessage.payload(value) == null || isRecord(value)) {
            return message(topic, key, value).withHeaders(headers(wrapper.get("headers")));
        }
        if (!isUnmarkedRow(value) || !(tableGiven || flattened || isKeyOf(key, value))) {
            throw notARecord(new Value(value, line, line));
        }
        return row(topic, key, value).withHeaders(headers(wrapper.get("headers")));
    }

    /** Depending on its version, kcat prints headers as an object, or as an array of names and values in turn. */
    private static Map<String, ?> headers(@Nullable Object printed) {
        if (!(printed instanceof List<?> items)) {
            return printed == null ? Map.of() : Fields.asObject(printed);
        }
        Map<String, @Nullable Object> headers = new HashMap<>();
        for (int i = 1; i < items.size(); i += 2) {
            headers.put(Fields.asText(items.get(i - 1)), items.get(i));
        }
        return headers;
    }

    private KafkaMessage row(@Nullable String topic, @Nullable Object key, @Nullable Object value) {
        startRows();
        return message(topic, key, value);
    }

    private void startRows() {
        if (firstLoneNull > 0) {
            line = firstLoneNull;
            throw BadRecord.keylessTombstone();
        }
        format = Format.DEBEZIUM;
        flattened = true;
    }

    /** In a log of events, an object without an envelope is a broken record and not a flattened row. */
    private boolean mayHoldRows() {
        return (format == null || format == Format.DEBEZIUM) && (flattened || !sawEvent);
    }

    private boolean isMarkedRow(@Nullable Object json) {
        return mayHoldRows()
                && KafkaMessage.payload(json) instanceof Map<?, ?> payload
                && !DebeziumEnvelopes.isEvent(Fields.asObject(payload))
                && FlattenedRows.isMarked(KafkaMessage.schema(json), Fields.asObject(payload));
    }

    private boolean isUnmarkedRow(@Nullable Object json) {
        return mayHoldRows() && KafkaMessage.payload(json) instanceof Map && !hasKeySchema(json);
    }

    private static boolean hasKeySchema(@Nullable Object json) {
        Map<String, ?> schema = KafkaMessage.schema(json);
        return schema != null && String.valueOf(schema.get("name")).endsWith("Key");
    }

    private KafkaMessage message(@Nullable String topic, @Nullable Object key, @Nullable Object value) {
        KafkaMessage message = KafkaMessage.of(topic, key, value);
        sawRecord |= message.value() != null;
        sawEvent = sawEvent || (message.value() != null && DebeziumEnvelopes.isEvent(message.value()));
        format = format();
        digest = Digests.next(Digests.of(key), Digests.of(value));
        return message;
    }

    private boolean isRecord(@Nullable Object json) {
        if (!(KafkaMessage.payload(json) instanceof Map<?, ?> payload)) {
            return false;
        }
        Map<String, ?> record = Fields.asObject(payload);
        if (isMarkedRow(json)) {
            startRows();
            return true;
        }
        if (flattened) {
            return DebeziumEnvelopes.isEvent(record) || FlattenedRows.isMetadata(record, null);
        }
        if (format == null) {
            format = LogFormats.detect(record);
            return format != null;
        }
        return LogFormats.fits(format, record);
    }

    private BadRecord notARecord(Value given) {
        Value value = !sawRecord && firstLoneKey != null ? firstLoneKey : given;
        line = value.line();
        Object payload = KafkaMessage.payload(value.json());
        Map<String, ?> record = payload instanceof Map ? Fields.asObject(payload) : Map.of();
        Format other = LogFormats.detect(record);
        String shown = BadRecord.show(payload);
        if (record.containsKey("encrypted")) {
            return new BadRecord("the record is encrypted. Run Maxwell with encrypt=none.");
        }
        if (other != null) {
            return new BadRecord("the record is in the format " + ValueType.word(other) + ", and the log is read as "
                    + ValueType.word(format()) + ". Correct --format, or keep each format in a file of its own.");
        }
        return new BadRecord(
                sawRecord
                        ? shown + " is not a " + ValueType.word(format()) + " record."
                        : shown
                                + " is not a record of Debezium (with its op, before and after), Canal, Maxwell, wal2json"
                                + " or copysync record. If it is a flattened Debezium row, give --set replay.table=SCHEMA.TABLE.");
    }

    private @Nullable Value take(@Nullable Object like) throws IOException {
        Value value = ahead;
        ahead = null;
        try {
            return value != null ? value : values.next(like);
        } catch (CharacterCodingException e) {
            line = values.failedLine();
            throw new BadRecord("not valid Unicode" + nearLine() + ". Save the log as UTF-8.");
        } catch (JacksonException e) {
            line = values.failedLine();
            String cause = String.valueOf(e.getOriginalMessage())
                    .replaceAll("(?s)\\s*\\((?:start marker|for \\w+ starting) at .*", "")
                    // The parser's advice to enable one of its features is of no use to the user.
                    .replaceAll("(?s): (?:enable `|maybe a \\(non-standard).*", "");
            throw new BadRecord("not valid JSON" + nearLine() + " (" + BadRecord.quote(cause) + ").");
        } catch (BadRecord | IOException e) {
            line = values.failedLine();
            throw e;
        }
    }

    private String nearLine() {
        return values.currentLine() == line ? "" : ", near line " + values.currentLine();
    }
}
