package io.copysync.source.changelog;

import io.copysync.config.ReplayKeys.Format;
import io.copysync.source.LogIntake;
import io.copysync.source.changelog.format.CanalLog;
import io.copysync.source.changelog.format.DebeziumLog;
import io.copysync.source.changelog.format.LogFormat;
import io.copysync.source.changelog.format.MaxwellLog;
import io.copysync.source.changelog.format.Wal2jsonLog;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.record.RecordedLog;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells a record's format, and makes the reader of each. */
final class LogFormats {
    private LogFormats() {}

    static LogFormat create(Format format, LogTables tables, LogIntake intake) {
        return switch (format) {
            case DEBEZIUM -> new DebeziumLog(tables);
            case CANAL -> new CanalLog(tables);
            case MAXWELL -> new MaxwellLog(tables);
            case WAL2JSON -> new Wal2jsonLog(tables);
            case COPYSYNC -> new RecordedLog(tables, intake);
        };
    }

    static @Nullable Format detect(Map<String, ?> record) {
        return Stream.of(Format.values())
                .filter(format -> fits(format, record))
                .findFirst()
                .orElse(null);
    }

    static boolean fits(Format format, Map<String, ?> record) {
        return switch (format) {
            case DEBEZIUM -> DebeziumLog.fits(record);
            case CANAL -> CanalLog.fits(record);
            case MAXWELL -> MaxwellLog.fits(record);
            case WAL2JSON -> Wal2jsonLog.fits(record);
            case COPYSYNC -> record.get(RecordedLog.KIND) instanceof String;
        };
    }
}
