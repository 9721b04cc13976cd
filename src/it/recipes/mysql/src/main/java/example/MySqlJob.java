package example;

import io.copysync.CopySync;
import io.copysync.Sync;
import java.time.Duration;

/** Takes the source's and the target's URL. */
public final class MySqlJob {
    private MySqlJob() {}

    public static void main(String[] arguments) throws InterruptedException {
        CopySync copySync = CopySync.builder().source(arguments[0]).target(arguments[1]).build();
        try (Sync sync = copySync.start()) {
            System.out.println(sync.awaitCaughtUp(Duration.ofMinutes(2)));
        }
    }
}
