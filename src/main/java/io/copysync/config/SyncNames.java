package io.copysync.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;
import java.util.zip.CRC32;

/** Names the sync of a sink whose user has not. The target's state is found by that name, so it must never change. */
public final class SyncNames {
    private static final int LONGEST = 50;

    private SyncNames() {}

    /** The text itself if that is a valid name, and otherwise a simplified form with a checksum that keeps it unique. */
    public static String from(String text) {
        String plain = text.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9_]", "_");
        if (plain.equals(text) && plain.length() <= LONGEST) {
            return plain;
        }
        CRC32 checksum = new CRC32();
        checksum.update(text.getBytes(UTF_8));
        String suffix = "_%08x".formatted(checksum.getValue());
        return plain.substring(0, Math.min(plain.length(), LONGEST - suffix.length())) + suffix;
    }
}
