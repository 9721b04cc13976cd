package io.copysync.cutover;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.SettingsException;
import io.copysync.admin.Preflight;
import io.copysync.admin.SyncRemoval;
import io.copysync.config.Affects;
import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableShare;
import io.copysync.migrate.CutoverState;
import io.copysync.migrate.MigrationCheck;
import io.copysync.state.TableStateStore;
import io.copysync.sync.FinalSync;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.wiring.Engines;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The sync in the opposite direction, from the new primary into the old one, under the same name. */
final class ReverseSync {
    private final Settings forward;
    private final Settings reverse;

    /** @throws SettingsException if the sync cannot be reversed */
    ReverseSync(Settings forward, Dialect dialect) {
        if (!forward.get(Keys.SOURCE_URL).isPostgres() || !MigrationCheck.isPostgres(dialect)) {
            throw new SettingsException("--fall-back needs PostgreSQL as both the source and the target.");
        }
        List<String> conflicts = new ArrayList<>(forward.keysAffecting(Affects.ANYTHING));
        forward.find(Keys.SOURCE_PUBLICATION).ifPresent(name -> conflicts.add(Keys.SOURCE_PUBLICATION.key()));
        if (!conflicts.isEmpty()) {
            throw new SettingsException(
                    "--fall-back cannot reverse a sync that has " + String.join(", ", conflicts) + ".");
        }
        this.forward = forward;
        this.reverse = forward.with(Keys.SOURCE_URL.key(), text(forward.get(Keys.TARGET_URL)))
                .with(Keys.TARGET_URL.key(), text(forward.get(Keys.SOURCE_URL)))
                .with(Keys.EXISTING_ROWS.key(), "replace")
                .with(MigrationKeys.OBJECTS.key(), "keys");
    }

    /** What would keep the opposite direction from starting. Changes nothing. */
    List<String> problems() {
        List<String> problems = new ArrayList<>();
        Preflight.checkAsIfNew(reverse).findings().stream()
                .filter(Finding::blocking)
                .forEach(finding -> problems.add("For --fall-back, in which source and target are swapped: "
                        + finding.toString().strip()));
        if (problems.isEmpty()
                && inOldPrimary(session -> session.call(TableStateStore.READING, new TableStateStore(session)::exists)
                        && new CutoverState(session).mark().isEmpty())) {
            problems.add("The source is itself the target of a sync named '" + forward.get(Keys.NAME)
                    + "', so --fall-back cannot use that name.\nRemove that sync with copysync drop.");
        }
        return problems;
    }

    /** @param equal the tables that need no copy */
    void prepare(Set<TableShare> equal) {
        if (inOldPrimary(session -> new CutoverState(session).mark().isPresent())) {
            SyncRemoval.drop(reverse);
        }
        try (FinalSync sync = new FinalSync(reverse)) {
            sync.startFromEqual(equal);
        }
        inOldPrimary(session -> {
            new CutoverState(session).claim(CutoverState.EVERYTHING);
            return true;
        });
    }

    /** The URL with its user, password and parameters, which its own text leaves out. */
    private static String text(ServerUrl url) {
        Map<String, @Nullable String> parameters = new LinkedHashMap<>(url.parameters());
        parameters.put("user", url.user());
        parameters.put("password", url.password());
        StringJoiner query = new StringJoiner("&");
        parameters.forEach((name, value) -> {
            if (value != null) {
                query.add(encode(name) + "=" + encode(value));
            }
        });
        return url.scheme() + "://" + url.hosts() + "/" + encode(url.database()) + "?" + query;
    }

    private static String encode(String part) {
        return URLEncoder.encode(part, UTF_8).replace("+", "%20");
    }

    private boolean inOldPrimary(Predicate<TargetSession> work) {
        try (Target old = Target.open(reverse, Engines.newResources());
                TargetSession session = old.session()) {
            return work.test(session);
        }
    }
}
