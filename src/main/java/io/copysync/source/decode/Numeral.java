package io.copysync.source.decode;

/** A JSON number that is no {@code long}, with the digits that the log has. */
public record Numeral(String text) {
    @Override
    public String toString() {
        return text;
    }
}
