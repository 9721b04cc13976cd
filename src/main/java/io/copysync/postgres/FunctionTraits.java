package io.copysync.postgres;

import static java.util.stream.Collectors.joining;

import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** What decides a function's results besides its body: its parameters' defaults, its result type, STRICT and its settings. */
public final class FunctionTraits {
    private static final Pattern BODY = Pattern.compile("\n(AS |RETURN |BEGIN ATOMIC)");

    /** The search path is left out, since a function that copysync creates is given one. */
    private static final Pattern TRAIT =
            Pattern.compile("(?m)^CREATE OR REPLACE FUNCTION .*|^ RETURNS .*|\\bSTRICT\\b|^ SET (?!search_path ).*");

    private FunctionTraits() {}

    /** Stands in for a body that must not leave the source, since it may hold a secret. */
    public static String digest(String body) {
        return "#" + Integer.toHexString(body.strip().hashCode());
    }

    /** Takes a definition as {@code pg_get_functiondef} prints it. Any other statement has none. */
    public static String of(String definition) {
        return definition.startsWith("CREATE OR REPLACE FUNCTION ")
                ? TRAIT.matcher(BODY.split(definition, 2)[0])
                        .results()
                        .map(MatchResult::group)
                        .collect(joining("\n"))
                : "";
    }
}
