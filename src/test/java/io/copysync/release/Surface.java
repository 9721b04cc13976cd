package io.copysync.release;

import io.copysync.cli.Main;
import io.copysync.config.Keys;
import io.copysync.config.Setting;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import picocli.CommandLine;

/**
 * Describes what programs and scripts can be written against, one fact per line: Java signatures, commands, flags and
 * settings. A later version is compatible with a release if it has every line that the release has.
 */
final class Surface {
    private static final String ALL = ".*";

    /** The public types of docs/embedding.md, each with a pattern that its public members' signatures must match. */
    private static final Map<String, String> TYPES = Map.ofEntries(
            Map.entry("CopySync", ALL),
            Map.entry("CopySync$Builder", ALL),
            Map.entry("Sync", ALL),
            Map.entry("Sync$State", ALL),
            Map.entry("Sync$TableState", ALL),
            Map.entry("source.RowFunction", ALL),
            Map.entry("ChangeWriter", ALL),
            Map.entry("Report", ALL),
            Map.entry("VerifyReport", ALL),
            Map.entry("CopySyncException", ALL),
            Map.entry("SettingsException", ALL),
            Map.entry("NeedsAttentionException", ALL),
            Map.entry("TransientException", ALL),
            Map.entry("source.Source", ALL),
            Map.entry("source.ChangeSink", ALL),
            Map.entry("event.Table", "(?!.*UserType).*"),
            Map.entry("event.TableName", ALL),
            Map.entry("event.Column", ".*\\.(of|notNull|name|type|nullable)\\(.*"),
            Map.entry("event.Row", ".*\\.((of|size|get)\\(.*|UNCHANGED)"),
            Map.entry("event.Position", ALL),
            Map.entry("junit.CopySyncExtension", ALL),
            Map.entry("junit.Replay", ALL));

    private Surface() {}

    public static void main(String[] arguments) throws ClassNotFoundException {
        describe().forEach(System.out::println);
    }

    static SortedSet<String> describe() throws ClassNotFoundException {
        SortedSet<String> facts = new TreeSet<>();
        for (Map.Entry<String, String> type : TYPES.entrySet()) {
            describe(Class.forName("io.copysync." + type.getKey()), type.getValue(), facts);
        }
        describe(new CommandLine(Main.class), facts);
        Keys.all().forEach(setting -> describe(setting, facts));
        return facts;
    }

    private static void describe(Class<?> type, String members, SortedSet<String> facts) {
        String name = "type " + type.getName();
        facts.add(name + (Modifier.isPublic(type.getModifiers()) ? " is public" : " is hidden"));
        Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .filter(parent -> parent != Object.class && parent != Record.class)
                .forEach(parent -> facts.add(name + " is a " + parent.getName()));
        if (type.isInterface()) {
            // One line for all of them, since a further abstract method would break an implementation.
            List<String> required = Stream.of(type.getMethods())
                    .filter(method -> Modifier.isAbstract(method.getModifiers()) && method.getDefaultValue() == null)
                    .map(Method::getName)
                    .sorted()
                    .toList();
            facts.add(name + " requires " + required);
        }
        Stream.of(
                        Stream.of(type.getConstructors()).map(Constructor::toGenericString),
                        Stream.of(type.getDeclaredMethods())
                                .filter(method -> !method.getName().matches("equals|hashCode|toString"))
                                .map(Method::toGenericString),
                        Stream.of(type.getDeclaredFields()).map(Field::toGenericString))
                .flatMap(signatures -> signatures)
                .filter(signature -> signature.startsWith("public ") && signature.matches(members))
                .map(signature -> signature.replaceAll("\\b(public|final|abstract|default|synchronized) ", ""))
                .forEach(signature -> facts.add("member " + signature));
    }

    private static void describe(CommandLine command, SortedSet<String> facts) {
        String name = "command " + command.getCommandSpec().qualifiedName();
        facts.add(name);
        command.getCommandSpec()
                .options()
                .forEach(option -> Stream.of(option.names())
                        .forEach(flag ->
                                facts.add(name + " " + flag + (option.arity().max() > 0 ? " VALUE" : ""))));
        command.getCommandSpec()
                .positionalParameters()
                .forEach(argument -> facts.add(name + " takes " + argument.arity() + " at " + argument.index()));
        command.getSubcommands().values().forEach(subcommand -> describe(subcommand, facts));
    }

    private static void describe(Setting<?> setting, SortedSet<String> facts) {
        String name = "setting " + setting.key();
        facts.add(setting.fallback() == null ? name : name + " defaults to '" + setting.fallback() + "'");
        facts.add(name);
        String expected = setting.type().expected();
        if (expected.startsWith("one of ")) {
            Stream.of(expected.substring("one of ".length()).split(", ", -1))
                    .forEach(choice -> facts.add(name + " takes " + choice));
        }
    }
}
