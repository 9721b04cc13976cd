package io.copysync.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.state.StateSession;
import io.copysync.support.StoredFormat;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a sync has stored about the objects that it gave the target. Each entry is written in the transaction that builds
 * its object, so a crash loses only the builds that were running.
 */
public final class ObjectLedger {
    private static final StoredFormat<Entry> ENTRY_FORMAT = StoredFormat.of(Entry.class, 1);
    private static final StoredFormat<Summary> SUMMARY_FORMAT = StoredFormat.of(Summary.class, 1);
    private static final String OBJECT = "object/";
    private static final String SUMMARY = "objects";

    /**
     * One object. The names of these components are stored.
     *
     * @param digest of the DDL that the source gave for it
     * @param seen how the target's catalog printed it afterwards; null until that has been read
     * @param adopted whether the target had it before the sync
     */
    record Entry(
            String id,
            Kind kind,
            @Nullable TableName table,
            @Nullable String parent,
            String digest,
            String drop,
            @Nullable String seen,
            boolean adopted) {
        static Entry of(SchemaObject object, @Nullable String seen, boolean adopted) {
            return new Entry(
                    object.id(),
                    object.kind(),
                    object.table(),
                    object.parent(),
                    hash(object.create()),
                    object.drop(),
                    seen,
                    adopted);
        }

        Entry renamed(String from, String to) {
            return new Entry(id.replace(from, to), kind, table, parent, digest, drop.replace(from, to), seen, adopted);
        }

        boolean isFor(SchemaObject object) {
            return digest.equals(hash(object.create()));
        }
    }

    /**
     * Where the schema stands as a whole. The names of these components are stored.
     *
     * @param mode the value of {@code target.objects}
     * @param built whether the first build has ended
     * @param toBuild how many objects the sync has yet to build by itself
     * @param drift each difference that waits for the cutover or for a person
     */
    public record Summary(String mode, boolean built, int toBuild, List<String> drift) {}

    private final StateSession session;

    /** Works in the session's transaction. */
    public ObjectLedger(StateSession session) {
        this.session = session;
    }

    public Optional<Summary> summary() throws SQLException {
        return session.state().get(session.connection(), SUMMARY, SUMMARY_FORMAT);
    }

    void store(Summary summary) throws SQLException {
        session.state().put(session.connection(), SUMMARY, SUMMARY_FORMAT.write(summary));
    }

    /** By id. */
    Map<String, Entry> entries() throws SQLException {
        Map<String, Entry> entries = new TreeMap<>();
        for (Entry entry : session.state()
                .under(session.connection(), OBJECT, ENTRY_FORMAT)
                .values()) {
            entries.put(entry.id(), entry);
        }
        return entries;
    }

    void put(Entry entry) throws SQLException {
        session.state().put(session.connection(), OBJECT + hash(entry.id()), ENTRY_FORMAT.write(entry));
    }

    void putAll(List<Entry> entries) throws SQLException {
        Map<String, String> rows = new LinkedHashMap<>();
        entries.forEach(entry -> rows.put(OBJECT + hash(entry.id()), ENTRY_FORMAT.write(entry)));
        session.state().putAll(session.connection(), rows);
    }

    void remove(String id) throws SQLException {
        session.state().put(session.connection(), OBJECT + hash(id), null);
    }

    private static String hash(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
    }
}
