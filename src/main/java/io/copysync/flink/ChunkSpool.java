package io.copysync.flink;

import io.copysync.NeedsAttentionException;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.SpoolTable;
import io.copysync.support.Wait;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.slf4j.LoggerFactory;

/**
 * A sink's table of chunks in the target, on one connection. A chunk holds values that no rule has masked or filtered
 * yet, so it is encrypted, with a key that only Flink's state has.
 */
final class ChunkSpool implements AutoCloseable {
    private static final String LOCK_KEY = "1668248697, pg_catalog.hashtext(?)";
    private static final int AES_BYTES = 16;

    /** The JVM uses its fast cipher only after thousands of calls, which whole chunks would take gigabytes to reach. */
    private static final int CIPHER_SLICE = 1024;

    private final Target target;
    private final TargetSession session;
    private final SpoolTable table;
    private final String doing;

    /** Creates the table if it is missing. */
    ChunkSpool(Target target) {
        this.target = target;
        this.table = new SpoolTable(target.state());
        this.doing = "Cannot use the spool " + table + " in the target";
        this.session = target.session();
        try {
            session.readCheckpoints();
            session.run(doing, this::create);
        } catch (RuntimeException e) {
            session.close();
            throw e;
        }
    }

    static String newSecret() {
        byte[] key = new byte[AES_BYTES];
        new SecureRandom().nextBytes(key);
        return Base64.getEncoder().encodeToString(key);
    }

    /** Returns once the chunk is durable. */
    void put(String writer, String secret, long number, byte[] chunk) {
        byte[] sealed = crypt(secret, number, chunk);
        session.run(
                doing,
                () -> Sql.update(
                        session.connection(), "INSERT INTO " + table + " VALUES (?, ?, ?)", writer, number, sealed));
    }

    byte[] get(SpoolPart part, long number) {
        List<byte[]> found = session.call(
                doing,
                () -> Sql.list(
                        session.connection(),
                        "SELECT data FROM " + table + " WHERE writer = ? AND number = ?",
                        row -> row.getBytes(1),
                        part.writer(),
                        number));
        if (found.isEmpty()) {
            throw new NeedsAttentionException("The spool " + table + " in the target lacks changes of a completed"
                    + " checkpoint. The target has lost commits, or another job has run under this name."
                    + "\nEmpty the table that the sink writes, and start the job without its state.");
        }
        return crypt(part.secret(), number, found.get(0));
    }

    /** The writers that have chunks. */
    List<String> writers() {
        return session.call(doing, () -> Sql.strings(session.connection(), "SELECT DISTINCT writer FROM " + table));
    }

    /** Removes a writer's chunks from the first number up to the end, which stays. Returns how many there were. */
    int remove(String writer, long first, long end) {
        return session.call(
                doing,
                () -> Sql.update(
                        session.connection(),
                        "DELETE FROM " + table + " WHERE writer = ? AND number >= ? AND number < ?",
                        writer,
                        first,
                        end));
    }

    /** Frees the room of removed chunks. Greenplum 6 never does that by itself. */
    void vacuum() {
        try (Connection connection = target.connect()) {
            Sql.execute(connection, "VACUUM " + table);
        } catch (SQLException e) {
            LoggerFactory.getLogger(ChunkSpool.class)
                    .warn("Cannot vacuum {} in the target: {}", table, SqlErrors.describe(e));
        }
    }

    /** Runs work, during which {@link #awaitCommitter} waits. */
    void asCommitter(Runnable work) {
        session.run(doing, () -> {
            if (target.dialect().has(Dialect.Trait.ADVISORY_LOCKS)) {
                Sql.exists(
                        session.connection(),
                        "SELECT pg_catalog.pg_advisory_xact_lock(" + LOCK_KEY + ")",
                        table.toString());
            }
            work.run();
        });
    }

    /** Waits while a checkpoint is being applied. It polls, since Flink cancels a task by interrupting it. */
    void awaitCommitter() {
        if (target.dialect().has(Dialect.Trait.ADVISORY_LOCKS)) {
            String query = "SELECT 1 WHERE pg_catalog.pg_try_advisory_xact_lock_shared(" + LOCK_KEY + ")";
            Wait.until(
                    Duration.ofMillis(50),
                    () -> session.call(doing, () -> Sql.exists(session.connection(), query, table.toString())));
        }
    }

    @Override
    public void close() {
        session.close();
    }

    private void create() throws SQLException {
        if (!table.exists(session.connection())) {
            session.lockSchema();
            String distribution =
                    target.dialect().heapStorage() + target.dialect().distribution(List.of("writer", "number"));
            session.schema().change(() -> table.create(session.connection(), distribution));
        }
    }

    /** Encrypts or decrypts, which is the same in counter mode. No writer uses a number twice. */
    private static byte[] crypt(String secret, long number, byte[] chunk) {
        try {
            Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
            cipher.init(
                    Cipher.ENCRYPT_MODE,
                    new SecretKeySpec(Base64.getDecoder().decode(secret), "AES"),
                    new IvParameterSpec(
                            ByteBuffer.allocate(AES_BYTES).putLong(number).array()));
            byte[] result = new byte[chunk.length];
            for (int at = 0; at < chunk.length; at += CIPHER_SLICE) {
                cipher.update(chunk, at, Math.min(CIPHER_SLICE, chunk.length - at), result, at);
            }
            return result;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
