package io.copysync.sync.context;

import io.copysync.event.Finding;
import java.util.HashSet;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each warning once, although every survey and every retry finds it again. Only the sync's thread uses it. */
public final class Warnings {
    private static final Logger LOG = LoggerFactory.getLogger(Warnings.class);

    private final Set<Finding> logged = new HashSet<>();

    public void log(Finding warning) {
        if (logged.add(warning)) {
            LOG.warn("{}", warning.toString().strip());
        }
    }
}
