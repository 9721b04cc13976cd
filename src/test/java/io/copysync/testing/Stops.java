package io.copysync.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Does what a sync's stops tell a person to do. */
public final class Stops {
    private static final Logger LOG = LoggerFactory.getLogger(Stops.class);
    private static final int MOST = 20;

    private Stops() {}

    /** Returns how often the sync stopped. */
    public static int runSqlUntilCaughtUp(SyncPair pair) {
        int stops = 0;
        Cli.Result run = pair.catchUp();
        while (run.exit() == 3 && stops < MOST) {
            runSql(pair, run.err());
            stops++;
            run = pair.catchUp();
        }
        run.assertExit(0);
        return stops;
    }

    /** Runs the SQL of one stop. */
    public static void runSql(SyncPair pair, String stop) {
        LOG.info("Stop: {}", stop);
        assertThat(stop).contains("Run on the target");
        String fix = stop.contains("run this instead")
                ? "If a value does not convert[^:]*"
                : "Run on the target(?! too)[^:]*";
        for (String label : new String[] {"Run before it", fix, "and after it", "Run on the target too"}) {
            Pattern.compile(label + ":\\s+((?s:.*?);)$(?!\n +\\S)", Pattern.MULTILINE)
                    .matcher(stop)
                    .results()
                    .forEach(sql -> pair.target.execute(sql.group(1)));
        }
    }
}
