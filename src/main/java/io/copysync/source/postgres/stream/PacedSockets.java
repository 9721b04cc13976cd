package io.copysync.source.postgres.stream;

import io.copysync.postgres.DriverSockets;
import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Sockets that pause when data trickles in. The source sends each change with a system call of its own, which costs it more
 * when it has to wake a waiting reader. The class is public only so that the driver can load it.
 */
public final class PacedSockets extends DriverSockets {
    private static final int SMALL_READ = 4096;
    private static final int SMALL_READS_BEFORE_PAUSE = 4;
    private static final long TRICKLE_NANOS = Duration.ofNanos(500_000).toNanos();
    private static final long PAUSE_NANOS = Duration.ofMillis(20).toNanos();

    @Override
    public Socket createSocket() {
        return new Socket() {
            private @Nullable InputStream paced;

            @Override
            public synchronized InputStream getInputStream() throws IOException {
                if (paced == null) {
                    paced = new BufferedInputStream(new Paced(super.getInputStream()), 256 * 1024) {
                        @Override
                        public synchronized int available() throws IOException {
                            return pos < count ? count - pos : super.available();
                        }
                    };
                }
                return paced;
            }
        };
    }

    private static final class Paced extends FilterInputStream {
        private int smallReads;
        private long readAt;

        Paced(InputStream in) {
            super(in);
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (smallReads >= SMALL_READS_BEFORE_PAUSE) {
                smallReads = 0;
                LockSupport.parkNanos(PAUSE_NANOS);
            }
            int count = in.read(into, offset, length);
            long now = System.nanoTime();
            smallReads = count < SMALL_READ && now - readAt < TRICKLE_NANOS ? smallReads + 1 : 0;
            readAt = now;
            return count;
        }
    }
}
