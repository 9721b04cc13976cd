package example;

import io.copysync.CopySync;
import java.nio.file.Path;

/** Takes the target's URL and a log. */
public final class ReplayJob {
    private ReplayJob() {}

    public static void main(String[] arguments) {
        System.out.println(CopySync.builder().target(arguments[0]).build().replay(Path.of(arguments[1])));
    }
}
