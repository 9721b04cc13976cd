package io.copysync.testing;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.support.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** A TCP proxy on loopback, in front of a test server, that breaks connections on demand. */
public final class Proxy implements AutoCloseable {
    private final ServerSocket listener;
    private final String url;
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean loseCommitAnswer = new AtomicBoolean();
    private volatile String[] server;

    public Proxy(String serverUrl) throws IOException {
        String hosts = ServerUrl.parse(serverUrl).hosts();
        server = hosts.split(":", 2);
        listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        // Without prepared statements, every COMMIT can be seen on its way.
        url = serverUrl.replace(hosts, host()) + "?sslmode=disable&prepareThreshold=0";
        Threads.start("proxy", () -> accept());
    }

    public String url() {
        return url;
    }

    public String host() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    /** Closes every open connection, and leads new ones to another server, as an endpoint does in a failover. */
    public void redirect(String host, int port) {
        server = new String[] {host, Integer.toString(port)};
        cut();
    }

    /** Closes every open connection. */
    public void cut() {
        links.forEach(Link::close);
    }

    /** Makes every open connection swallow all data for ever, and tell neither end when the other closes. */
    public void silence() {
        links.forEach(link -> link.silent = true);
    }

    /** Makes every open connection stop reading, so that a sender blocks once the buffers are full. */
    public void stall() {
        links.forEach(link -> link.stalled = true);
    }

    /** Lets the server commit the next transaction that has written rows, and cuts the connection before it answers. */
    public void loseNextCommitAnswer() {
        loseCommitAnswer.set(true);
    }

    public boolean isWaitingForCommit() {
        return loseCommitAnswer.get();
    }

    @Override
    public void close() {
        Connections.discard(listener);
        cut();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Socket client = listener.accept();
                String[] address = server;
                try {
                    links.add(new Link(client, new Socket(address[0], Integer.parseInt(address[1]))));
                } catch (IOException refused) {
                    client.close();
                }
            } catch (IOException closed) {
                return;
            }
        }
    }

    private final class Link {
        final Socket client;
        final Socket server;
        volatile boolean silent;
        volatile boolean stalled;
        volatile boolean cutAtAnswer;
        boolean copied;

        Link(Socket client, Socket server) throws IOException {
            this.client = client;
            this.server = server;
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            Threads.start("proxy-up", () -> pump(true));
            Threads.start("proxy-down", () -> pump(false));
        }

        void pump(boolean up) {
            byte[] buffer = new byte[65536];
            try {
                InputStream in = (up ? client : server).getInputStream();
                OutputStream out = (up ? server : client).getOutputStream();
                for (int count = in.read(buffer); count >= 0 && (up || !cutAtAnswer); count = in.read(buffer)) {
                    if (up && loseCommitAnswer.get()) {
                        String text = new String(buffer, 0, count, StandardCharsets.ISO_8859_1);
                        copied |= text.contains("COPY ") || text.contains("unnest($1)");
                        cutAtAnswer |= copied && text.contains("\0COMMIT\0") && loseCommitAnswer.getAndSet(false);
                    }
                    if (stalled) {
                        return;
                    }
                    if (!silent) {
                        out.write(buffer, 0, count);
                    }
                }
            } catch (IOException broken) {
                // The link ends below, as it does at the end of the data.
            }
            if (!silent) {
                close();
            }
        }

        void close() {
            Connections.discard(client);
            Connections.discard(server);
            links.remove(this);
        }
    }
}
