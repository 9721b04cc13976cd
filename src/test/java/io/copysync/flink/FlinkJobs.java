package io.copysync.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.TableName;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.sql.DriverManager;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.apache.flink.util.ExceptionUtils;

/** The jobs of {@link FlinkIT}. They run on mini clusters in a {@link FlinkProcess}, which calls them by name. */
public final class FlinkJobs {
    static final int KEYS = 1000;

    /** The first round inserts each key, and the others update it. The last deletes every third key instead. */
    static final int ROUNDS = 6;

    private static final int PATIENCE_SECONDS = Integer.getInteger("copysync.test.patience", 180);
    private static final RowType TYPE = RowType.of(
            new LogicalType[] {new BigIntType(false), new BigIntType(), VarCharType.STRING_TYPE},
            new String[] {"id", "round", "note"});

    private static final AtomicLong REACHED = new AtomicLong();
    private static final Set<String> FAULTS_LEFT = ConcurrentHashMap.newKeySet();

    private FlinkJobs() {}

    public static void main(String[] unused) throws Exception {
        PrintStream answers = System.out;
        System.setOut(System.err);
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = commands.readLine(); line != null; line = commands.readLine()) {
            List<String> words = Stream.of(line.split(" ", -1))
                    .map(word -> URLDecoder.decode(word, UTF_8))
                    .toList();
            Method method = Stream.of(FlinkJobs.class.getDeclaredMethods())
                    .filter(each -> each.getName().equals(words.get(0)))
                    .findAny()
                    .orElseThrow();
            String answer;
            try {
                answer = "ok "
                        + method.invoke(null, words.subList(1, words.size()).toArray());
            } catch (ReflectiveOperationException e) {
                answer = "failed " + ExceptionUtils.stringifyException(e.getCause());
            }
            answers.println(URLEncoder.encode(answer, UTF_8));
        }
        System.exit(0);
    }

    /** Runs the changelog to its end, and returns those of the faults that did not happen. */
    static Set<String> changelog(String url, String tables, String options, String faults) throws Exception {
        FAULTS_LEFT.addAll(List.of(faults.split(",", 0)));
        FAULTS_LEFT.remove("");
        await(start(url, tables, options, ROUNDS * KEYS));
        return FAULTS_LEFT;
    }

    /** Takes a savepoint in the second round, stops with another some changes later, and returns both paths. */
    static String savepoints(String url, String tables, String options) throws Exception {
        String folder = Files.createTempDirectory("savepoints").toUri().toString();
        JobClient job = start(url, tables, options, KEYS);
        awaitChange(job, KEYS);
        String older =
                job.triggerSavepoint(folder, SavepointFormatType.CANONICAL).get();
        awaitChange(job, REACHED.get() + 10);
        String latest = job.stopWithSavepoint(false, folder, SavepointFormatType.CANONICAL)
                .get();
        return older + " " + latest;
    }

    /** Writes rows of 4,000 characters without any checkpoint. */
    static void wide(String url, String rows) throws Exception {
        StreamExecutionEnvironment env = environment("parallelism.default=2");
        DataStream<RowData> changes = env.fromSequence(1, Long.parseLong(rows))
                .map(n -> row(RowKind.INSERT, n, 0, "wide".repeat(1000)), rowData());
        new CopySyncSink(new TableName("public", "wide"), TYPE, List.of("id"), Map.of("target.url", url))
                .attachTo(changes);
        await(env.executeAsync());
    }

    /** Runs statements that each end with a semicolon and a line break. */
    static void sql(String options, String script) throws Exception {
        TableEnvironment tables = StreamTableEnvironment.create(environment(options));
        for (String statement : script.split(";\n", 0)) {
            // SET is a statement of Flink's SQL client, and not of its Java API.
            Matcher set = Pattern.compile("SET '(.*)' = '(.*)'").matcher(statement);
            if (set.matches()) {
                tables.getConfig().set(set.group(1), set.group(2));
            } else {
                tables.executeSql(statement).await(PATIENCE_SECONDS, TimeUnit.SECONDS);
            }
        }
    }

    static void example(String url) throws Exception {
        Class.forName("Example")
                .getMethod("run", StreamExecutionEnvironment.class, String.class)
                .invoke(null, environment("parallelism.default=2"), url);
    }

    static List<String> drivers() {
        return DriverManager.drivers()
                .map(driver -> driver.getClass().getName())
                .toList();
    }

    /** Writes one changelog to each of the tables. From the change {@code slowFrom} on, it only trickles. */
    private static JobClient start(String url, String tables, String options, long slowFrom) throws Exception {
        REACHED.set(0);
        StreamExecutionEnvironment env = environment(options);
        DataStream<RowData> changes = env.fromSequence(0, ROUNDS * KEYS - 1)
                .uid("numbers")
                .setParallelism(1)
                .flatMap(new Changes(!options.contains("BATCH"), slowFrom), rowData())
                .uid("changes")
                .setParallelism(1);
        for (String table : tables.split(",", 0)) {
            Map<String, String> settings = new HashMap<>(Map.of("target.url", url));
            if (table.equals("history")) {
                settings.put("table.*.keep", "history");
                settings.put("column.note.mask", "redact");
            }
            List<String> key = table.equals("keyless") ? List.of() : List.of("id");
            new CopySyncSink(new TableName("public", table), TYPE, key, settings).attachTo(changes);
        }
        return env.executeAsync();
    }

    private static StreamExecutionEnvironment environment(String options) {
        Map<String, String> given = new HashMap<>(Map.of(
                "restart-strategy.type",
                "none",
                "jobmanager.bind-host",
                "localhost",
                "taskmanager.bind-host",
                "localhost",
                "rest.bind-address",
                "localhost"));
        for (String option : options.split(" ", 0)) {
            given.put(option.substring(0, option.indexOf('=')), option.substring(option.indexOf('=') + 1));
        }
        return StreamExecutionEnvironment.getExecutionEnvironment(Configuration.fromMap(given));
    }

    private static void await(JobClient job) throws Exception {
        job.getJobExecutionResult().get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    }

    private static void awaitChange(JobClient job, long change) throws Exception {
        while (REACHED.get() < change) {
            if (job.getJobStatus().get().isTerminalState()) {
                await(job);
            }
            Thread.sleep(20);
        }
    }

    /** Flink's own description of these rows is in its runtime, which is not on the compiler's class path. */
    @SuppressWarnings("unchecked")
    private static TypeInformation<RowData> rowData() throws ReflectiveOperationException {
        return (TypeInformation<RowData>) Class.forName("org.apache.flink.table.runtime.typeutils.InternalTypeInfo")
                .getMethod("of", RowType.class)
                .invoke(null, TYPE);
    }

    private static RowData row(RowKind kind, long id, long round, String note) {
        return GenericRowData.ofKind(kind, id, round, StringData.fromString(note));
    }

    /** Slows down in each round until a checkpoint has completed in it, and fails once for each of the faults. */
    private static final class Changes
            implements FlatMapFunction<Long, RowData>, CheckpointedFunction, CheckpointListener {
        private static final long serialVersionUID = 1L;

        private final boolean checkpoints;
        private final long slowFrom;
        private long round;
        private long checkpointedRound = -1;

        Changes(boolean checkpoints, long slowFrom) {
            this.checkpoints = checkpoints;
            this.slowFrom = slowFrom;
        }

        @Override
        public void flatMap(Long n, Collector<RowData> out) throws InterruptedException {
            REACHED.set(n);
            round = n / KEYS;
            long id = n % KEYS;
            if (n >= slowFrom || (checkpoints && checkpointedRound < round)) {
                Thread.sleep(10);
            }
            failOnce("record", round == 1 && id == KEYS - 1);
            if (round == 0) {
                out.collect(row(RowKind.INSERT, id, 0, "secret"));
            } else if (round == ROUNDS - 1 && id % 3 == 0) {
                out.collect(row(RowKind.DELETE, id, round - 1, "secret"));
            } else {
                out.collect(row(RowKind.UPDATE_BEFORE, id, round - 1, "secret"));
                out.collect(row(RowKind.UPDATE_AFTER, id, round, "secret"));
            }
        }

        @Override
        public void initializeState(FunctionInitializationContext context) {}

        /** The barrier has been sent by now, so the sink hands its chunks over for a checkpoint that never completes. */
        @Override
        public void snapshotState(FunctionSnapshotContext context) throws InterruptedException {
            String fault = round == 2 ? "barrier" : REACHED.get() == ROUNDS * KEYS - 1 ? "last-barrier" : "";
            if (FAULTS_LEFT.contains(fault)) {
                Thread.sleep(300);
                failOnce(fault, true);
            }
        }

        @Override
        public void notifyCheckpointComplete(long checkpoint) {
            checkpointedRound = round;
            failOnce("completed", round == 3);
        }

        private static void failOnce(String fault, boolean due) {
            if (due && FAULTS_LEFT.remove(fault)) {
                throw new IllegalStateException("The injected fault " + fault);
            }
        }
    }
}
