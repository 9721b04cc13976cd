package io.copysync.shape.mask;

import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The masks whose results one column of the target holds. Masks are given by their labels, and null stands for no mask.
 * The names of these components are the stored format.
 *
 * @param latest the mask of the rule that was followed last
 * @param all every mask that some of the values may have
 * @param complete whether the latest mask has reached every value
 * @param stale whether current rows may lack the values that the latest rule gives, until a copy brings them
 */
public record HeldMasks(@Nullable String latest, Set<String> all, boolean complete, boolean stale) {
    public static final HeldMasks NONE = only(null);

    /** The form of a hash, as a regular expression for both Java and PostgreSQL. */
    public static final String HASH_FORM = "^[0-9a-f]{64}$";

    private static final Pattern HASH = Pattern.compile(HASH_FORM);

    /** A column in which every value was written under one rule. */
    public static HeldMasks only(@Nullable String label) {
        return new HeldMasks(label, label == null ? Set.of() : Set.of(label), true, false);
    }

    /** Whether nothing is left to do for this mask. */
    public boolean hasFollowed(@Nullable String label) {
        return complete && Objects.equals(latest, label);
    }

    /** Whether this mask has been {@linkplain #leftToCopy left to a copy}. */
    public boolean awaitsCopyFor(String label) {
        return !complete && stale && label.equals(latest);
    }

    /** Whether the column may hold hashes that this mask would not give. */
    public boolean hasHashesOtherThan(@Nullable String label) {
        return all.stream().anyMatch(held -> Mask.isHash(held) && !held.equals(label));
    }

    /** Adds masks that some of the values may have too. */
    public HeldMasks orAnyOf(Set<String> labels) {
        Set<String> more = new TreeSet<>(all);
        more.addAll(labels);
        return new HeldMasks(latest, more, complete, stale);
    }

    /** What the column holds once {@link #remask} has been applied to all its values. */
    public HeldMasks remasked(@Nullable String label) {
        // Even a clear value may be stored in another spelling than the source's, as JSON is.
        boolean needsSource = stale || !Objects.equals(latest, label);
        if (label == null) {
            return new HeldMasks(null, all, true, needsSource);
        }
        Set<String> left = new TreeSet<>(Set.of(label));
        if (!Mask.hidesAll(label)) {
            all.stream().filter(held -> !Mask.isHash(held)).forEach(left::add);
        }
        return new HeldMasks(label, left, true, needsSource);
    }

    /** What the column holds while its values wait for a copy that replaces them all. */
    public HeldMasks leftToCopy(String label) {
        return new HeldMasks(label, all, false, true).orAnyOf(Set.of(label));
    }

    /** What the column holds once a copy has brought the current rows' values. */
    public HeldMasks refreshed() {
        return new HeldMasks(latest, all, complete, false);
    }

    /**
     * Masks a value that the target holds. The result of another mask is no clear value, so it is never hashed, and no part
     * of a hash is shown. Such a value is redacted, unless it is a hash and may stay one.
     */
    public @Nullable String remask(String stored, Mask mask) {
        boolean hashes = Mask.isHash(mask.label());
        if (!Mask.hidesAll(mask.label())) {
            if (all.stream().anyMatch(Mask::isHash) && HASH.matcher(stored).matches()) {
                return hashes ? stored : Mask.REDACTED;
            }
            if (hashes && stored.startsWith("*") && all.stream().anyMatch(Mask::givesStars)) {
                return Mask.REDACTED;
            }
        }
        return (String) mask.function().apply(stored);
    }
}
