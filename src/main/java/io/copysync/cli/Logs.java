package io.copysync.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.encoder.EncoderBase;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.copysync.config.OperationKeys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.support.MessageWithFields;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends the process's log to standard error. It is set up in code, since parsing a file would slow every start. */
final class Logs {
    private static final String OWN_FILE = "logback.configurationFile";
    private static final DateTimeFormatter CLOCK =
            DateTimeFormatter.ofPattern("HH:mm:ss").withZone(ZoneId.systemDefault());

    private static volatile boolean installed;
    private static volatile boolean json;
    private static volatile Invocation invocation = Invocation.NONE;

    private Logs() {}

    /** Yields to a Logback file that the user names. */
    static void install() {
        String own = System.getProperty(OWN_FILE);
        if ((own != null && Files.exists(Path.of(own)))
                || !(LoggerFactory.getILoggerFactory() instanceof LoggerContext context)) {
            return;
        }
        context.reset();
        ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
        console.setContext(context);
        console.setTarget("System.err");
        console.setEncoder(new Lines());
        console.start();
        context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.OFF);
        context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(console);
        context.getLogger("io.copysync").setLevel(Level.INFO);
        installed = true;
    }

    static void follow(Settings settings, Invocation given) {
        invocation = installed ? given : Invocation.NONE;
        json = installed && settings.get(OperationKeys.LOG_FORMAT) == OperationKeys.LogFormat.JSON;
    }

    static void onlyWarnings() {
        if (installed && LoggerFactory.getILoggerFactory() instanceof LoggerContext context) {
            context.getLogger("io.copysync").setLevel(Level.WARN);
        }
    }

    /** Tells why a command ends, in the log's format. */
    static void failure(PrintWriter err, String message, Invocation given) {
        if (json) {
            LoggerFactory.getLogger(Main.class).error(message);
        } else {
            err.println(given.complete(message));
        }
    }

    private static final class Lines extends EncoderBase<ILoggingEvent> {
        @Override
        public byte[] encode(ILoggingEvent event) {
            String trace = event.getThrowableProxy() == null
                    ? ""
                    : "\n" + ThrowableProxyUtil.asString(event.getThrowableProxy());
            String message = invocation.complete(ServerUrl.hidePasswords(event.getFormattedMessage() + trace));
            String line = json
                    ? JsonLine.of(event, message)
                    : "%s %-5s %s".formatted(CLOCK.format(event.getInstant()), event.getLevel(), message);
            return (line + "\n").getBytes(UTF_8);
        }

        @Override
        public byte[] headerBytes() {
            return new byte[0];
        }

        @Override
        public byte[] footerBytes() {
            return new byte[0];
        }
    }

    /** A class of its own, so that a text log loads nothing for it. */
    private static final class JsonLine {
        static String of(ILoggingEvent event, String message) {
            ObjectNode line = JsonNodeFactory.instance
                    .objectNode()
                    .put("time", event.getInstant().toString())
                    .put("level", event.getLevel().toString())
                    .put("message", message);
            Object[] arguments = event.getArgumentArray();
            if (arguments != null && arguments.length == 1 && arguments[0] instanceof MessageWithFields fielded) {
                fielded.fields().forEach(field -> line.putPOJO(field.getKey(), field.getValue()));
            }
            return line.toString();
        }
    }
}
