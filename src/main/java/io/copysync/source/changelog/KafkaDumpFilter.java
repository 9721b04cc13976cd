package io.copysync.source.changelog;

import io.copysync.source.changelog.json.BadRecord;
import java.io.IOException;
import java.io.Reader;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Feeds a log's text to the JSON parser. Between values, it skips the offsets, headers and separators that {@code kcat} and {@code kafka-console-consumer} print. It also limits the size of a record. */
final class KafkaDumpFilter extends Reader {
    private static final String SEPARATOR = "[-|:;,=#@~^>/]{1,4}";
    /** Files that were joined have U+FEFF where each of them began. */
    private static final String ALSO_SKIPPED = "|\\uFEFF|NULL\\b";

    private static final Pattern AT_LINE_START = Pattern.compile(
            "(?:(?:CreateTime|LogAppendTime|Partition|Offset|Epoch|Delivery):(?:-?\\d+|NOT_PRESENT)|NO_TIMESTAMP|NO_HEADERS)"
                    + "(?: ?" + SEPARATOR + ")?"
                    + "|[A-Za-z_][\\w.-]*+:[^\\t]*+\\t(?=[{\\t]|null)"
                    + "|% (?:Reached end of topic|Auto-selecting Consumer mode).*|Processed a total of \\d+ messages\\s*$"
                    + "|" + SEPARATOR + "(?=\\s*\\{)" + ALSO_SKIPPED);
    private static final Pattern AFTER_VALUE =
            Pattern.compile(SEPARATOR + "(?=\\s*(?:\\{|null|NULL|$))" + ALSO_SKIPPED);

    /** After each value the parser returns the characters that it has not used, so it is fed in small pieces. */
    private static final int SERVING = 2048;

    private static final int KEPT = 4 * SERVING;
    private static final int LONGEST_PREFIX = 32 << 10;

    private final Reader in;
    private final long maxRecord;
    private final char[] buffer = new char[128 << 10];
    private int position;
    private int end;
    private long served;
    private long lines;
    private boolean lineStart = true;
    private @Nullable IOException failure;

    KafkaDumpFilter(Reader in, long maxRecord) {
        this.in = in;
        this.maxRecord = maxRecord;
    }

    @Override
    public int read(char[] into, int offset, int length) throws IOException {
        if (served > maxRecord + KEPT) {
            throw new BadRecord("the record is larger than " + maxRecord + " bytes. Raise replay.max-record-size, and"
                    + " give Java a heap of 16 times as much.");
        }
        if (position == end && !fill()) {
            return -1;
        }
        int count = Math.min(Math.min(length, SERVING), end - position);
        System.arraycopy(buffer, position, into, offset, count);
        position += count;
        served += count;
        return count;
    }

    /** The log's input is closed by its owner, since a pipe may be read again. */
    @Override
    public void close() {}

    void startRecord() {
        served = 0;
    }

    /** How many line ends were skipped here, and are therefore missing from the parser's line number. */
    long lines() {
        return lines;
    }

    /** Takes back the characters that the parser has not used, and moves to the start of the next value. */
    void skip(int unused) throws IOException {
        position -= unused;
        char previous = 0;
        while (position < end || fill()) {
            char next = buffer[position];
            if (next == '\n' || next == '\r') {
                lines += next == '\n' && previous == '\r' ? 0 : 1;
                lineStart = true;
                position++;
            } else if (next == ' ' || next == '\t') {
                position++;
            } else if (next == '{' || !skipDecoration()) {
                break;
            }
            previous = next;
        }
        lineStart = false;
    }

    private boolean skipDecoration() throws IOException {
        int length = 0;
        while (length < LONGEST_PREFIX
                && (position + length < end || fill())
                && buffer[position + length] != '\n'
                && buffer[position + length] != '\r') {
            length++;
        }
        Matcher decoration = (lineStart ? AT_LINE_START : AFTER_VALUE).matcher(new String(buffer, position, length));
        boolean found = decoration.lookingAt();
        position += found ? decoration.end() : 0;
        return found;
    }

    private boolean fill() throws IOException {
        if (failure != null) {
            throw failure;
        }
        int dropped = position - KEPT;
        if (dropped > 0) {
            System.arraycopy(buffer, dropped, buffer, 0, end - dropped);
            position -= dropped;
            end -= dropped;
        }
        int start = end;
        int limit = Math.min(buffer.length, end + KEPT);
        Arrays.fill(buffer, start, limit, '\0');
        try {
            end += Math.max(0, in.read(buffer, start, limit - start));
        } catch (IOException e) {
            // A reader that fails does not say how much it has delivered. That text is parsed first, so that the
            // records before the damage are applied and the error names the right line.
            while (end < limit && buffer[end] != 0) {
                end++;
            }
            failure = e;
            return end > start || fill();
        }
        return end > start;
    }
}
