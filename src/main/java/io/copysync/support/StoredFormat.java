package io.copysync.support;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.copysync.NeedsAttentionException;
import java.io.UncheckedIOException;
import java.util.Optional;

/**
 * Stores a record as a JSON object with a version. The names of the record's components are the stored format. A
 * component that the JSON lacks is null or zero, and JSON with an unknown field or of another version is refused.
 */
public final class StoredFormat<T> {
    /** Holds Jackson, so that it is loaded only by a run that stores or finds something. */
    private static final class Json {
        static final ObjectMapper MAPPER = new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
    }

    private static final String FIELD = "version";
    private static final int UNNUMBERED = 0;

    private final Class<T> type;
    private final int version;
    private final String versionField;

    private StoredFormat(Class<T> type, int version, String versionField) {
        this.type = type;
        this.version = version;
        this.versionField = versionField;
    }

    public static <T> StoredFormat<T> of(Class<T> type, int version) {
        return new StoredFormat<>(type, version, FIELD);
    }

    /** For JSON that was released with its version in the field {@code format}. */
    public static <T> StoredFormat<T> numberedAsFormat(Class<T> type, int version) {
        return new StoredFormat<>(type, version, "format");
    }

    /** For JSON that was released without a version of its own, and so has that of the state table. */
    public static <T> StoredFormat<T> unnumbered(Class<T> type) {
        return of(type, UNNUMBERED);
    }

    public String write(T value) {
        return write(Json.MAPPER.writer(), value);
    }

    /** Writes only ASCII, for a value that may hold a character which the target's encoding lacks. */
    public String writeAscii(T value) {
        return write(Json.MAPPER.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII), value);
    }

    /**
     * Reads what {@link #write} wrote.
     *
     * @param place where the text is stored, as the subject of a sentence
     * @throws NeedsAttentionException if it is anything else
     */
    public T read(String text, String place) {
        return parse(text).orElseThrow(() -> unreadable(place));
    }

    /** Is empty where {@link #read} would refuse the text, for a caller that knows a better fix. */
    public Optional<T> parse(String text) {
        try {
            if (version == UNNUMBERED) {
                return Optional.ofNullable(Json.MAPPER.readValue(text, type));
            }
            if (Json.MAPPER.readTree(text) instanceof ObjectNode fields) {
                JsonNode found = fields.remove(versionField);
                if (found != null && found.asInt(-1) == version) {
                    return Optional.of(Json.MAPPER.treeToValue(fields, type));
                }
            }
            return Optional.empty();
        } catch (JsonProcessingException e) {
            // Its message may quote a row's value, so it is not passed on.
            return Optional.empty();
        }
    }

    public static NeedsAttentionException unreadable(String place) {
        return unreadable(place, "Restore it, run the release that wrote it, or start over with:  copysync drop");
    }

    public static NeedsAttentionException unreadable(String place, String fix) {
        return new NeedsAttentionException(place + " was edited, or written by a later release.\n" + fix);
    }

    private String write(ObjectWriter writer, T value) {
        try {
            return writer.writeValueAsString(version == UNNUMBERED ? value : numbered(value));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private ObjectNode numbered(T value) {
        return Json.MAPPER
                .createObjectNode()
                .put(versionField, version)
                .setAll(Json.MAPPER.<ObjectNode>valueToTree(value));
    }
}
