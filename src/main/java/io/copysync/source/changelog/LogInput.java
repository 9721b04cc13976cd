package io.copysync.source.changelog;

import io.copysync.SettingsException;
import io.copysync.postgres.Connections;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** The text of a log, decompressed if it is gzip. A file can be read again. A pipe can be only while its start is still in memory. */
public final class LogInput implements Closeable {
    private static final int REMEMBERED = 8 << 20;
    private static final int BUFFER = 1 << 16;

    private interface Opener {
        ReadableByteChannel open() throws IOException;
    }

    private final String name;
    private final long size;
    private final boolean reopens;
    private final Opener opener;
    private volatile @Nullable ReadableByteChannel channel;
    private volatile long bytesRead;
    private @Nullable InputStream pipe;
    private @Nullable InputStream unpacker;

    private LogInput(String name, long size, boolean reopens, Opener opener) {
        this.name = name;
        this.size = size;
        this.reopens = reopens;
        this.opener = opener;
    }

    public static LogInput of(Path file) {
        if (!Files.isReadable(file) || Files.isDirectory(file)) {
            String cause =
                    Files.isDirectory(file) ? "is a folder" : Files.exists(file) ? "is not readable" : "does not exist";
            throw new SettingsException("The log " + file + " " + cause + ". Check the path.");
        }
        boolean regular = Files.isRegularFile(file);
        return new LogInput(
                file.toString(), regular ? file.toFile().length() : -1, regular, () -> FileChannel.open(file));
    }

    public static LogInput of(String name, InputStream bytes) {
        return new LogInput(name, -1, false, () -> Channels.newChannel(bytes));
    }

    /** Standard input is read through a channel, so that {@link #interrupt} can end a blocked read. */
    public static LogInput standardInput() {
        return new LogInput("standard input", -1, false, () -> new FileInputStream(FileDescriptor.in).getChannel());
    }

    public String name() {
        return name;
    }

    /** The size in bytes, or -1 if it is unknown. */
    public long size() {
        return size;
    }

    /** How many bytes have been read. Any thread may call this. */
    public long bytesRead() {
        return bytesRead;
    }

    /** Makes every read fail, including one that is blocked. Any thread may call this. */
    public void interrupt() {
        Connections.discard(channel);
    }

    @Override
    public void close() {
        Connections.discard(unpacker);
        interrupt();
    }

    /** Opens the log at its start. Returns null for a pipe that has been read too far to start again. */
    @Nullable
    Reader open() throws IOException {
        InputStream bytes = pipe;
        if (bytes == null || reopens) {
            close();
            ReadableByteChannel opened = opener.open();
            channel = opened;
            bytesRead = 0;
            bytes = new BufferedInputStream(new Counted(opened), BUFFER);
            pipe = bytes;
        } else if (bytesRead > REMEMBERED) {
            return null;
        } else {
            bytes.reset();
        }
        bytes.mark(reopens ? Short.BYTES : REMEMBERED + BUFFER);
        boolean gzip = (bytes.read() | bytes.read() << Byte.SIZE) == GZIPInputStream.GZIP_MAGIC;
        bytes.reset();
        unpacker = gzip ? new GZIPInputStream(new AlwaysAvailable(bytes), BUFFER) : null;
        return new UnicodeReader(unpacker == null ? bytes : unpacker);
    }

    private final class Counted extends InputStream {
        private final ReadableByteChannel from;

        Counted(ReadableByteChannel from) {
            this.from = from;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes it.
        public int read(byte[] into, int offset, int length) throws IOException {
            int count = from.read(ByteBuffer.wrap(into, offset, Math.min(length, BUFFER)));
            bytesRead += Math.max(0, count);
            return count;
        }
    }

    /** GZIPInputStream drops the later members of a file unless its source says that bytes are available. */
    private static final class AlwaysAvailable extends FilterInputStream {
        AlwaysAvailable(InputStream in) {
            super(in);
        }

        @Override
        public int available() {
            return 1;
        }
    }
}
