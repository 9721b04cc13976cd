package io.copysync.testing;

import io.copysync.config.ServerUrl;
import io.copysync.support.Threads;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A proxy on loopback, in front of a test server, that counts round trips. It counts the server's messages that a
 * client has to wait for, so the result does not depend on timing.
 */
public final class CountingProxy implements AutoCloseable {
    private static final byte READY_FOR_QUERY = 'Z';
    private static final byte READY_FOR_COPY = 'G';
    private static final byte COMMAND_COMPLETE = 'C';
    private static final byte EMPTY_QUERY = 'I';

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final String url;
    private final AtomicInteger roundTrips = new AtomicInteger();

    private final AtomicInteger statements = new AtomicInteger();

    public CountingProxy(String serverUrl) throws IOException {
        String hosts = ServerUrl.parse(serverUrl).hosts();
        url = serverUrl.replace(hosts, "127.0.0.1:" + listener.getLocalPort()) + "?sslmode=disable";
        Threads.start("counting-proxy", () -> accept(hosts.split(":", 2)));
    }

    public String url() {
        return url;
    }

    /** Returns the count since the last call. */
    public int takeRoundTrips() {
        return roundTrips.getAndSet(0);
    }

    /** Returns how many statements the server has completed since the last call, BEGIN and COMMIT included. */
    public int takeStatements() {
        return statements.getAndSet(0);
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void accept(String[] address) {
        try {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(address[0], Integer.parseInt(address[1]));
                client.setTcpNoDelay(true);
                server.setTcpNoDelay(true);
                Threads.start("counting-proxy-up", () -> forward(client, server));
                Threads.start("counting-proxy-down", () -> count(server, client));
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private static void forward(Socket client, Socket server) {
        try (server) {
            client.getInputStream().transferTo(server.getOutputStream());
        } catch (IOException closed) {
            // One side has hung up.
        }
    }

    private void count(Socket server, Socket client) {
        try (client) {
            DataInputStream in = new DataInputStream(new BufferedInputStream(server.getInputStream()));
            OutputStream out = client.getOutputStream();
            for (boolean afterBegin = false; ; ) {
                byte type = in.readByte();
                int length = in.readInt();
                byte[] body = in.readNBytes(length - Integer.BYTES);
                // The driver sends BEGIN ahead of a statement without waiting for its answer.
                if (type == READY_FOR_COPY || (type == READY_FOR_QUERY && !afterBegin)) {
                    roundTrips.incrementAndGet();
                }
                if (type == COMMAND_COMPLETE || type == EMPTY_QUERY) {
                    statements.incrementAndGet();
                }
                afterBegin = type == COMMAND_COMPLETE && body[0] == 'B';
                out.write(ByteBuffer.allocate(1 + length)
                        .put(type)
                        .putInt(length)
                        .put(body)
                        .array());
            }
        } catch (IOException closed) {
            // One side has hung up.
        }
    }
}
