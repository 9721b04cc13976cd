package io.copysync.admin;

import static java.util.stream.Collectors.joining;

import io.copysync.config.ValueType;
import io.copysync.event.Finding;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Gathers the SQL in the findings of a check into one script for a server. A fix has SQL if its first line says where to
 * run it, as in "Run on the target:", or "Have the provider run on the target:" for what needs a superuser.
 */
public final class FixScript {
    /** The server that a script is for. */
    public enum Server {
        SOURCE,
        TARGET
    }

    private static final String WHERE = "(?:[Rr]un on|make it in) the (source|target)[a-z ,]*:  ";
    private static final Pattern ANY_LEAD = Pattern.compile(WHERE);
    private static final Pattern LEAD = Pattern.compile("([\\w ,]*)" + WHERE);

    /** A semicolon or a line break inside quotes belongs to a name or a value. */
    private static final Pattern STATEMENT =
            Pattern.compile("\\G(?:\\n? +)?((?:\"[^\"]*+\"|'[^']*+'|`[^`]*+`|[^\"'`;\\n]++)++;)");

    /** These remove no data and rewrite no table. Any other statement is left to the reader's decision. */
    private static final Pattern ROUTINE = Pattern.compile("""
            (?s)(CREATE (ROLE|SCHEMA|EXTENSION)|GRANT|ALTER (ROLE|DATABASE|SYSTEM|PUBLICATION)|SET GLOBAL|CALL) .*\
            |ALTER TABLE .* REPLICA IDENTITY \\w+;""");

    private static final Pattern NEEDS_SUPERUSER = Pattern.compile(
            "(?s)(ALTER SYSTEM|SET GLOBAL|GRANT SET ON PARAMETER) .*|ALTER ROLE .* (REPLICATION|BYPASSRLS);");

    private enum Section {
        OWN("Run this as the server's administrator."),
        PROVIDER("Only the provider, or a superuser, can run this."),
        OPTIONAL("Read this first, and run what you want of it."),
        OTHER("These problems have no fix in SQL. copysync check tells what to do.");

        private final String heading;

        Section(String heading) {
            this.heading = heading;
        }
    }

    private final Server server;
    private final Map<Section, List<String>> sections = new EnumMap<>(Section.class);
    private final Set<String> seen = new HashSet<>();

    private FixScript(Server server) {
        this.server = server;
    }

    /** The script for one server. Whatever in it is not meant to be run as it stands is a comment. */
    public static String of(List<Finding> findings, Server server) {
        FixScript script = new FixScript(server);
        findings.forEach(script::add);
        StringBuilder text = new StringBuilder("-- ===== For the " + ValueType.word(server) + " =====\n");
        script.sections.forEach((section, entries) ->
                text.append("\n-- ## ").append(section.heading).append("\n\n").append(String.join("\n", entries)));
        return text + (script.sections.isEmpty() ? "\n-- Nothing to do.\n" : "");
    }

    /** Turns a fix for a sync in the opposite direction into one for this direction that holds under a condition. */
    public static String onOtherServer(String condition, String fix) {
        Matcher lead = LEAD.matcher(fix);
        if (!lead.lookingAt()) {
            return fix;
        }
        String other = lead.group(2).equals("source") ? "target" : "source";
        return condition + ", run on the " + other + fix.substring(lead.end(2));
    }

    private void add(Finding finding) {
        Matcher lead = LEAD.matcher(finding.fix());
        // A second lead would be part of a name.
        if (!lead.lookingAt() || ANY_LEAD.matcher(finding.toString()).results().count() > 1) {
            if (finding.blocking()) {
                entries(Section.OTHER).add(comment(finding.text()));
            }
            return;
        }
        if (!lead.group(2).equals(ValueType.word(server))) {
            return;
        }
        List<String> all = STATEMENT
                .matcher(finding.fix().substring(lead.end()))
                .results()
                .map(statement -> statement.group(1))
                .toList();
        List<String> fresh = all.stream().filter(seen::add).toList();
        if (fresh.isEmpty()) {
            return;
        }
        String reason = comment(finding.text()) + (lead.group().contains("restart") ? "-- It needs a restart.\n" : "");
        String sql = String.join("\n", fresh);
        // A mere warning is no reason to change a source that is in use, beyond a right for the sync's own user.
        if ((!finding.blocking()
                        && server == Server.SOURCE
                        && !all.stream().allMatch(each -> each.startsWith("GRANT ")))
                || lead.group(1).startsWith("If ")
                || !all.stream().allMatch(ROUTINE.asMatchPredicate())) {
            entries(Section.OPTIONAL).add(reason + comment(sql));
        } else if (lead.group(1).contains("provider") || all.stream().anyMatch(NEEDS_SUPERUSER.asMatchPredicate())) {
            entries(Section.PROVIDER).add(reason + sql + "\n");
        } else {
            entries(Section.OWN).add(reason + sql + "\n");
        }
    }

    private List<String> entries(Section section) {
        return sections.computeIfAbsent(section, any -> new ArrayList<>());
    }

    private static String comment(String text) {
        return text.lines().map(line -> "-- " + line + "\n").collect(joining());
    }
}
