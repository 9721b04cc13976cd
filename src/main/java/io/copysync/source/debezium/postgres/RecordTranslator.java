package io.copysync.source.debezium.postgres;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.event.Row;
import io.copysync.source.live.Ending;
import io.copysync.source.postgres.pgoutput.PgOutputDecoder;
import io.copysync.source.postgres.stream.LogReader;
import io.copysync.source.postgres.table.LogListener;
import io.copysync.source.postgres.table.Route;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.List;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Translates the records that Debezium makes of an {@link AnnotatedStream} into calls to the listener. */
final class RecordTranslator {
    private final LogListener listener;
    private final PgOutputDecoder messages;
    private final InFlightLimit inFlight;
    private long changes;
    private long idleAt;

    RecordTranslator(LogListener listener, LogReader.CommitObserver commits, InFlightLimit inFlight) {
        this.inFlight = inFlight;
        this.listener = listener;
        this.messages = new PgOutputDecoder(listener, commits);
    }

    /** Reads as many of the records as the listener takes, and returns its ending, if it has one. */
    @Nullable
    Ending read(List<SourceRecord> records) throws SQLException {
        for (SourceRecord record : records) {
            // Heartbeats and Debezium's own transaction markers have no operation.
            if (record.value() instanceof Struct event && event.schema().field("op") != null) {
                read(event);
            }
            Ending ending = listener.ending();
            if (ending != null) {
                return ending;
            }
        }
        inFlight.taken(changes);
        listener.idle(idleAt);
        return listener.ending();
    }

    private void read(Struct event) throws SQLException {
        String op = event.getString("op");
        if (op.equals("m")) {
            readNote(event.getStruct("message"));
            return;
        }
        changes++;
        Route route = listener.route(Long.parseLong(event.getStruct("source").getString("table")));
        if (route != null) {
            Struct before = event.getStruct("before");
            listener.change(
                    switch (op) {
                        case "c" -> route.insert(row(event.getStruct("after")));
                        case "u" -> route.update(before == null ? null : row(before), row(event.getStruct("after")));
                        case "d" -> route.delete(row(before));
                        case "t" -> route.truncate();
                        default -> throw new TransientException("Debezium sent the unknown operation " + op + ".");
                    });
        }
    }

    private void readNote(Struct note) throws SQLException {
        ByteBuffer content = ByteBuffer.wrap(note.getBytes("content"));
        switch (note.getString("prefix")) {
            case AnnotatedStream.IDLE -> idleAt = content.getLong();
            case AnnotatedStream.COMMIT -> {
                long logged = content.getLong();
                if (logged != changes) {
                    throw new NeedsAttentionException("Debezium delivered " + changes + " of the log's " + logged
                            + " changes, so the last transaction was not applied.\nRemove the source.debezium.*"
                            + " setting that drops records, or use --set source.engine=pgoutput.");
                }
                messages.decode(content);
            }
            default -> messages.decode(content);
        }
    }

    private static Row row(Struct image) {
        List<Field> fields = image.schema().fields();
        @Nullable Object[] values = new Object[fields.size()];
        for (int i = 0; i < values.length; i++) {
            Object text = image.get(fields.get(i));
            values[i] = PostgresConnectorSettings.UNCHANGED.equals(text) ? Row.UNCHANGED : text;
        }
        return Row.of(values);
    }
}
