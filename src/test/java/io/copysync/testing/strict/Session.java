package io.copysync.testing.strict;

import io.copysync.support.Threads;
import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;

/** One client's connection. Each of its statements is translated, checked and run before the next is looked at. */
final class Session implements Backend.Client, AutoCloseable {
    private static final int CANCEL_REQUEST = 80877102;
    private static final int AUTHENTICATED = 0;
    private static final int SASL_FINAL = 12;

    /** A statement as the client wrote it, and as PostgreSQL gets it. */
    private record Prepared(SqlText original, Translation translation) {}

    private interface Step {
        void run() throws IOException;
    }

    private final StrictEngine engine;
    private final int node;
    private final Wire client;
    private final Wire server;
    private final Backend backend;
    private final BlockingQueue<Message> requests = new ArrayBlockingQueue<>(64);
    private final Map<String, Prepared> statements = new HashMap<>();
    private final Map<String, Prepared> portals = new HashMap<>();
    private final ConnectionManager manager;
    private TransactionRules rules = TransactionRules.NONE;
    private String current = "";
    private volatile boolean closed;

    Session(StrictEngine engine, int node, Wire client, Wire server) {
        this.engine = engine;
        this.node = node;
        this.client = client;
        this.server = server;
        this.backend = new Backend(server, this);
        this.manager = engine.hasConnectionManager() ? new ConnectionManager() : null;
    }

    /** Serves the client until either side closes. */
    void serve() {
        try {
            if (logIn()) {
                Threads.start("rehearsal-reader", this::readAhead);
                for (Message request = next(); request.type != 'X'; request = next()) {
                    handle(request);
                }
            }
        } catch (IOException ended) {
            passOnLastWords();
        } finally {
            close();
            rules.idle();
        }
    }

    @Override
    public void close() {
        closed = true;
        client.close();
        server.close();
    }

    @Override
    public void answer(Message message) throws IOException {
        if (message.type == 'E') {
            engine.journal().failed(message.errorField('C'), message.errorField('M'), current);
        }
        client.send(message);
    }

    @Override
    public Message nextCopyMessage() throws IOException {
        client.flush();
        return next();
    }

    private boolean logIn() throws IOException {
        Message startup = client.readStartup();
        if (startup.firstInt() == CANCEL_REQUEST) {
            server.send(startup);
            server.flush();
            return false;
        }
        server.send(Message.of(
                Message.UNTYPED,
                Arrays.copyOf(startup.body, startup.body.length - 1),
                "default_transaction_isolation",
                engine.imitation().defaultIsolation(),
                ""));
        server.flush();
        Message answer = server.read();
        for (; answer.type != 'Z'; answer = server.read()) {
            boolean version = answer.type == 'S' && answer.string(0).equals("server_version");
            client.send(
                    version
                            ? Message.of(
                                    'S',
                                    "server_version",
                                    engine.imitation().settings().get("server_version"))
                            : answer);
            if (answer.type == 'R' && answer.firstInt() != AUTHENTICATED && answer.firstInt() != SASL_FINAL) {
                client.flush();
                server.send(client.read());
                server.flush();
            }
        }
        List<String> database = backend.runHidden("""
                SELECT pg_catalog.current_database()::text
                UNION ALL SELECT 'bare' WHERE pg_catalog.to_regnamespace('pg_rehearsal') IS NULL""");
        if (manager != null) {
            backend.runHidden("SET rehearsal.yb_is_client_ysqlconnmgr = on");
        }
        backend.sync();
        if (database.size() > 1) {
            engine.install(database.get(0));
        }
        rules = engine.imitation().transactionRules(database.get(0), backend);
        client.send(answer);
        client.flush();
        return true;
    }

    /** Reads on a thread of its own, so that a client's death also ends a statement that waits in the server. */
    private void readAhead() {
        try {
            while (!closed) {
                Message request = client.read();
                while (!closed && !requests.offer(request, 1, TimeUnit.SECONDS)) {
                    Thread.onSpinWait();
                }
            }
        } catch (IOException | InterruptedException ended) {
            close();
            requests.clear();
            requests.add(Message.of('X'));
        }
    }

    private Message next() throws IOException {
        try {
            while (!closed) {
                Message request = requests.poll(1, TimeUnit.SECONDS);
                if (request != null) {
                    return request;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw new EOFException();
    }

    private void handle(Message request) throws IOException {
        switch (request.type) {
            case 'Q' -> {
                simpleQuery(request.string(0));
                ready();
            }
            case 'P' -> unlessRefused(() -> parse(request));
            case 'B' -> {
                portals.put(request.string(0), statements.get(request.string(1)));
                backend.forward(request);
            }
            case 'E' -> unlessRefused(() -> execute(portals.get(request.string(0)), () -> backend.forward(request)));
            case 'D', 'C' -> backend.forward(request);
            case 'H' -> {
                backend.drain();
                client.flush();
            }
            case 'S' -> ready();
            case 'd', 'c', 'f' -> {}
            default -> {
                backend.raise(Refusal.unsupported("The rehearsal does not know the message " + request.type));
                ready();
            }
        }
    }

    private void simpleQuery(String text) throws IOException {
        List<SqlText> parts = new SqlText(text).statements();
        if (parts.isEmpty()) {
            backend.runSimple("");
        }
        for (SqlText part : parts) {
            unlessRefused(() -> {
                Prepared prepared = prepare(part);
                execute(
                        prepared,
                        () -> backend.runSimple(prepared.translation.sql().toString()));
            });
        }
    }

    private void parse(Message request) throws IOException {
        Prepared prepared = prepare(new SqlText(request.string(1)));
        statements.put(request.string(0), prepared);
        backend.forward(Message.of('P', request.string(0), prepared.translation.sql(), request.bytesAfter(2)));
    }

    private Prepared prepare(SqlText sql) {
        current = sql.toString();
        return new Prepared(sql, engine.imitation().translate(manager == null ? sql : manager.translate(sql)));
    }

    private void execute(Prepared prepared, Step send) throws IOException {
        backend.drain();
        if (backend.failed()) {
            return;
        }
        current = prepared.original.toString();
        engine.journal().starting(node, current);
        rules.before(prepared.original);
        for (String check : prepared.translation.before()) {
            backend.runHidden(check);
        }
        send.run();
        backend.drain();
        String tag = backend.tag();
        for (String note : prepared.translation.after()) {
            backend.runHidden(note);
        }
        rules.after(prepared.original, backend.failed() ? "" : tag);
    }

    private void unlessRefused(Step step) throws IOException {
        try {
            if (!backend.failed()) {
                step.run();
            }
        } catch (Refusal refusal) {
            backend.raise(refusal);
        }
    }

    private void ready() throws IOException {
        Message ready = backend.sync();
        if (ready.body[0] == 'I') {
            rules.idle();
            if (manager != null) {
                manager.transactionEnded();
            }
        }
        client.send(ready);
        client.flush();
    }

    /** A server that ends a session says why first. */
    private void passOnLastWords() {
        try {
            client.flush();
        } catch (IOException gone) {
            // It was the client that ended the session.
        }
    }
}
