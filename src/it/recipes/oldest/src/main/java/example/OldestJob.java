package example;

import io.copysync.CopySync;
import io.copysync.Sync;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;

/** Takes a settings file. It logs, publishes meters, pools connections, and stores and reads its state. */
public final class OldestJob {
    private OldestJob() {}

    public static void main(String[] arguments) throws InterruptedException {
        CopySync copySync = CopySync.builder()
                .settingsFile(Path.of(arguments[0]))
                .meterRegistry(new SimpleMeterRegistry())
                .build();
        try (Sync sync = copySync.start()) {
            sync.awaitCaughtUp(Duration.ofMinutes(2));
            System.out.println(copySync.verify());
        }
    }
}
