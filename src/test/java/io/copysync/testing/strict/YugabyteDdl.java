package io.copysync.testing.strict;

import static io.copysync.testing.strict.SqlText.NAME;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * When one session may run DDL on YugabyteDB, and what a rollback leaves of it. Where the real engine would go on and
 * might lose rows, this refuses.
 */
final class YugabyteDdl implements TransactionRules {
    /** A DO block counts, since it may hold any statement. */
    private static final String DDL =
            "(create|alter|drop|truncate|analy[sz]e|comment|grant|revoke|reindex|refresh|do|select\\b.*\\binto)\\b";

    static final String CREATE_TEMPORARY =
            "^\\s*create (?:temp(?:orary)? table|table(?= (?:if not exists )?pg_temp\\.)) (?:if not exists )?(" + NAME
                    + ")";

    /** Real DDL takes far longer than PostgreSQL's. This is long enough for careless threads to collide. */
    private static final Duration DDL_TIME = Duration.ofMillis(10);

    private final boolean transactional;
    private final String database;
    private final Map<String, YugabyteDdl> ddlByDatabase;
    private final Backend backend;
    private final List<String> savepoints = new ArrayList<>();
    private final List<String> constraintModes = new ArrayList<>();
    private final Set<String> temporary = new HashSet<>();
    private final Set<String> uncommittedTemporary = new HashSet<>();

    /** Temp tables whose creation was rolled back. The catalog keeps them, and their files are gone. */
    private final Set<String> broken = new HashSet<>();

    private boolean inBlock;
    private boolean wrote;
    private boolean ranDdl;

    /** The map is shared by all sessions, and holds the one that is running DDL in each database. */
    YugabyteDdl(boolean transactional, String database, Map<String, YugabyteDdl> ddlByDatabase, Backend backend) {
        this.transactional = transactional;
        this.database = database;
        this.ddlByDatabase = ddlByDatabase;
        this.backend = backend;
    }

    @Override
    public void before(SqlText statement) {
        if (transactional && ranDdl && statement.startsWith("savepoint\\b")) {
            throw interleaved();
        }
        if (statement.startsWith("drop\\b")) {
            broken.removeIf(name -> statement.toString().contains(name));
        } else if (broken.stream().anyMatch(name -> statement.toString().contains(name))) {
            throw new Refusal("58P01", "could not open the file of a temporary table whose creation was rolled back");
        }
        if (!isDdl(statement)) {
            return;
        }
        if (!savepoints.isEmpty()) {
            throw interleaved();
        }
        if (wrote) {
            throw Refusal.unsupported("DDL in a transaction that has written rows can miss them or outlive them");
        }
        if (!transactional && inBlock) {
            statement.refuse(
                    "^\\s*alter type " + NAME + " add value", "25001", "%s cannot run inside a transaction block");
        }
        if (!isPrivate(statement)) {
            if (!equals(ddlByDatabase.computeIfAbsent(database, free -> this))) {
                throw new Refusal("40001", "could not serialize access: another session is running DDL or ANALYZE");
            }
            LockSupport.parkNanos(DDL_TIME.toNanos());
        }
    }

    @Override
    public void after(SqlText statement, String tag) throws IOException {
        if (tag.isEmpty()) {
            ddlByDatabase.remove(database, this);
        } else if (isDdl(statement)) {
            afterDdl(statement);
        } else if (tag.equals("BEGIN") || tag.equals("START TRANSACTION")) {
            inBlock = true;
        } else if (statement.startsWith("savepoint|release|rollback (\\w+ )?to\\b")) {
            followSavepoint(statement, tag);
        } else if (tag.equals("COMMIT") || tag.equals("ROLLBACK")) {
            if (tag.equals("ROLLBACK") && !transactional) {
                broken.addAll(uncommittedTemporary);
            }
            idle();
        } else if (tag.equals("SET CONSTRAINTS")) {
            constraintModes.add(statement.toString());
        } else {
            wrote |= tag.matches("(INSERT 0|UPDATE|DELETE) [1-9]\\d*")
                    || (statement.startsWith("copy\\b.*\\bfrom stdin") && !tag.equals("COPY 0"))
                    || statement.startsWith("with\\b.*\\(\\s*(insert|update|delete)\\b");
        }
    }

    @Override
    public void idle() {
        inBlock = false;
        wrote = false;
        ranDdl = false;
        savepoints.clear();
        constraintModes.clear();
        uncommittedTemporary.clear();
        ddlByDatabase.remove(database, this);
    }

    private void afterDdl(SqlText statement) throws IOException {
        ranDdl = true;
        statement.find(CREATE_TEMPORARY).map(created -> created.group(1)).ifPresent(name -> {
            if (temporary.add(name)) {
                uncommittedTemporary.add(name);
            }
        });
        if (transactional || isPrivate(statement)) {
            return;
        }
        if (inBlock) {
            commitAndGoOn();
        } else {
            backend.sync();
        }
        uncommittedTemporary.clear();
        ddlByDatabase.remove(database, this);
    }

    /** The transaction has written no rows, so this commits only its DDL. The next one takes its settings over. */
    private void commitAndGoOn() throws IOException {
        List<String> settings = backend.runHidden("SELECT pg_rehearsal.session_settings()");
        backend.runHidden("COMMIT AND CHAIN");
        for (String restore : settings) {
            backend.runHidden(restore);
        }
        for (String restore : constraintModes) {
            backend.runHidden(restore);
        }
    }

    private void followSavepoint(SqlText statement, String tag) {
        String name = statement.find(NAME + "(?=\\s*$)").orElseThrow().word(0);
        if (!tag.equals("SAVEPOINT")) {
            savepoints.subList(savepoints.lastIndexOf(name), savepoints.size()).clear();
        }
        if (!tag.equals("RELEASE")) {
            savepoints.add(name);
        }
    }

    private static boolean isDdl(SqlText statement) {
        return statement.startsWith(DDL) && !statement.startsWith("(create|drop) database\\b");
    }

    /** Whether DDL is about the session's temp tables, which other sessions need not hear of. */
    private boolean isPrivate(SqlText statement) {
        return statement.has(CREATE_TEMPORARY)
                || statement
                        .find("^\\s*(?:drop table(?: if exists)?|truncate(?: table)?|create index on) (" + NAME + ")")
                        .filter(table -> table.group(1).startsWith("pg_temp.") || temporary.contains(table.group(1)))
                        .isPresent();
    }

    private static Refusal interleaved() {
        return Refusal.unsupported("interleaving SAVEPOINT & DDL in a transaction is not supported");
    }
}
