package io.copysync.testing.strict;

import io.copysync.postgres.Connections;
import io.copysync.support.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** One port of an engine, on loopback. All nodes lead to the same PostgreSQL. */
public final class Node {
    private final StrictEngine engine;
    private final int number;
    private final Set<Session> sessions = ConcurrentHashMap.newKeySet();
    private ServerSocket listener;
    private Thread acceptor;
    private int port;

    Node(StrictEngine engine, int number) {
        this.engine = engine;
        this.number = number;
        start();
    }

    public int port() {
        return port;
    }

    /** How many clients are connected. */
    public int sessions() {
        return sessions.size();
    }

    /** Listens again after {@link #stop}, on the same port. */
    public void start() {
        try {
            ServerSocket opened = new ServerSocket();
            opened.setReuseAddress(true);
            opened.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            port = opened.getLocalPort();
            listener = opened;
            acceptor = Threads.start("rehearsal-node", () -> accept(opened));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Cuts its connections and refuses new ones. The engine still lists it, as a real one does for a while. */
    public void stop() {
        Connections.discard(listener);
        Threads.join(acceptor);
        sessions.forEach(Session::close);
    }

    private void accept(ServerSocket opened) {
        while (!opened.isClosed()) {
            Socket client = null;
            try {
                client = opened.accept();
                Session session = new Session(engine, number, new Wire(client), new Wire(engine.connectToPostgres()));
                sessions.add(session);
                Threads.start("rehearsal-session", () -> {
                    session.serve();
                    sessions.remove(session);
                });
            } catch (IOException stoppedOrServerIsDown) {
                Connections.discard(client);
            }
        }
    }
}
