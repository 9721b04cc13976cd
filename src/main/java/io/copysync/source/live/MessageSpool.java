package io.copysync.source.live;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.copysync.postgres.Connections;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.zip.CRC32C;
import javax.crypto.Cipher;
import javax.crypto.KeyGenerator;
import javax.crypto.SecretKey;
import javax.crypto.spec.IvParameterSpec;
import org.jspecify.annotations.Nullable;

/**
 * Keeps messages until they are read back in order. One block is in memory, and the others are in a temporary
 * file. The messages hold values that no rule has masked yet, so the file is encrypted with a key that exists only in this
 * object. The system removes the file when it is closed or the process dies.
 */
public final class MessageSpool implements AutoCloseable {
    public static final int BLOCK = 64 * 1024;

    /** A block in the file ends with its checksum. */
    private static final int PAYLOAD = BLOCK - Integer.BYTES;

    /** The disk that several spools share. They stay within a limit, and never take more than they leave free. */
    public static final class Disk {
        private final Path folder;
        private final long limit;
        private long used;

        public Disk(Path folder, long limit) {
            this.folder = folder;
            this.limit = limit;
        }

        private void takeBlock() throws IOException {
            if (used + BLOCK > limit) {
                throw new IOException("it does not fit within source.max-spool");
            }
            if (used + BLOCK > folder.toFile().getUsableSpace()) {
                throw new IOException(folder + " has too little free space");
            }
            used += BLOCK;
        }
    }

    private final Disk disk;
    private final ByteBuffer last = ByteBuffer.allocate(BLOCK).limit(PAYLOAD);
    private @Nullable EncryptedFile file;
    private long blocks;

    private ByteBuffer reading = ByteBuffer.allocate(0);
    private long blocksRead;
    private long added;
    private long unread;

    public MessageSpool(Disk disk) {
        this.disk = disk;
    }

    /** Adds what remains in the buffer. After a failure, the spool can only be closed. */
    public void add(ByteBuffer message) throws IOException {
        if (last.remaining() < Integer.BYTES) {
            writeBlock();
        }
        last.putInt(message.remaining());
        int end = message.arrayOffset() + message.limit();
        for (int at = end - message.remaining(); at < end; ) {
            if (!last.hasRemaining()) {
                writeBlock();
            }
            int length = Math.min(last.remaining(), end - at);
            last.put(message.array(), at, length);
            at += length;
        }
        added++;
        unread++;
    }

    /** Returns the next message in an array of its own, or null after the last. No more can be added afterwards. */
    public byte @Nullable [] next() throws IOException {
        if (unread == 0) {
            return null;
        }
        unread--;
        if (reading.remaining() < Integer.BYTES) {
            readBlock();
        }
        byte[] message = new byte[reading.getInt()];
        for (int at = 0; at < message.length; ) {
            if (!reading.hasRemaining()) {
                readBlock();
            }
            int length = Math.min(reading.remaining(), message.length - at);
            reading.get(message, at, length);
            at += length;
        }
        return message;
    }

    /** Makes {@link #next} start again from the first message. */
    public void rewind() {
        unread = added;
        blocksRead = 0;
        reading = ByteBuffer.allocate(0);
    }

    /** Returns the size of the next message, or 0 after the last. */
    public int nextSize() throws IOException {
        if (unread > 0 && reading.remaining() < Integer.BYTES) {
            readBlock();
        }
        return unread == 0 ? 0 : reading.getInt(reading.position());
    }

    @Override
    public void close() {
        Connections.discard(file);
        disk.used -= blocks * BLOCK;
        blocks = 0;
    }

    private void writeBlock() throws IOException {
        if (file == null) {
            file = new EncryptedFile(disk.folder);
        }
        disk.takeBlock();
        blocks++;
        file.write(last.clear().putInt(PAYLOAD, checksum(last)).array());
        last.limit(PAYLOAD);
    }

    private void readBlock() throws IOException {
        if (blocksRead == blocks) {
            reading = last.duplicate().flip();
            return;
        }
        reading = requireNonNull(file).read(blocksRead++);
        if (reading.getInt(PAYLOAD) != checksum(reading)) {
            throw new IOException("a temporary file in " + disk.folder + " is damaged");
        }
        reading.limit(PAYLOAD);
    }

    private static int checksum(ByteBuffer block) {
        CRC32C checksum = new CRC32C();
        checksum.update(block.slice(0, PAYLOAD));
        return (int) checksum.getValue();
    }

    /** Blocks that are all written in order, and then read in order. */
    private static final class EncryptedFile implements AutoCloseable {
        private final SecretKey key;
        private final Cipher writing;
        private Cipher reading;
        private final FileChannel channel;
        private final ByteBuffer encrypted = ByteBuffer.allocate(BLOCK);
        private @Nullable ByteBuffer decrypted;

        EncryptedFile(Path folder) throws IOException {
            try {
                key = KeyGenerator.getInstance("AES").generateKey();
            } catch (GeneralSecurityException e) {
                throw new IOException(e);
            }
            writing = cipher(Cipher.ENCRYPT_MODE, key);
            reading = cipher(Cipher.DECRYPT_MODE, key);
            channel = FileChannel.open(Files.createTempFile(folder, "copysync", null), READ, WRITE, DELETE_ON_CLOSE);
        }

        void write(byte[] block) throws IOException {
            transform(writing, block, encrypted.clear().array());
            while (encrypted.hasRemaining()) {
                channel.write(encrypted);
            }
        }

        /** Returns a buffer that is valid until the next call. */
        ByteBuffer read(long block) throws IOException {
            if (block == 0 && decrypted != null) {
                reading = cipher(Cipher.DECRYPT_MODE, key);
            }
            for (encrypted.clear(); encrypted.hasRemaining(); ) {
                if (channel.read(encrypted, block * BLOCK + encrypted.position()) < 0) {
                    throw new EOFException("a temporary file ends too early");
                }
            }
            if (decrypted == null) {
                decrypted = ByteBuffer.allocate(BLOCK);
            }
            transform(reading, encrypted.array(), decrypted.array());
            return decrypted.clear();
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }

        /** A key encrypts only one file, so the counter may start at zero. */
        private static Cipher cipher(int mode, SecretKey key) throws IOException {
            try {
                Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
                cipher.init(mode, key, new IvParameterSpec(new byte[cipher.getBlockSize()]));
                return cipher;
            } catch (GeneralSecurityException e) {
                throw new IOException(e);
            }
        }

        private static void transform(Cipher cipher, byte[] in, byte[] out) throws IOException {
            try {
                cipher.update(in, 0, BLOCK, out);
            } catch (GeneralSecurityException e) {
                throw new IOException(e);
            }
        }
    }
}
