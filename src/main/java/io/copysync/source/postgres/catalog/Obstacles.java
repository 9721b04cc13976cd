package io.copysync.source.postgres.catalog;

import static java.util.stream.Collectors.joining;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Decides whether a table can be synced. A table with an obstacle is pending and is never published, because publishing
 * a table without a usable replica identity makes the application's own updates fail.
 */
final class Obstacles {
    private final PartitionTree tree;
    private final RelationRow root;
    private final TableName name;
    private final List<CatalogTable.Attribute> attributes;
    private final PublicationName publication;

    /** From PostgreSQL 18 on, a published table refuses updates if its identity has a column that the log lacks. */
    private final boolean identityMustBeLogged;

    Obstacles(PartitionTree tree, List<CatalogTable.Attribute> attributes, PublicationName publication, int version) {
        this.tree = tree;
        this.root = tree.root();
        this.name = root.name();
        this.attributes = attributes;
        this.publication = publication;
        this.identityMustBeLogged = version >= 18;
    }

    /** The first reason why the table cannot be synced, with the fix. */
    Optional<String> first() {
        return unloggedPartitions()
                .or(this::generatedIdentity)
                .or(this::missingIdentity)
                .or(this::missingRights)
                .or(this::unpublished);
    }

    private Optional<String> unloggedPartitions() {
        List<RelationRow> foreign = leaves(RelationRow::foreign);
        if (!foreign.isEmpty()) {
            return Optional.of("%s has foreign tables as partitions, whose rows are not in the source's log: %s."
                            .formatted(name, names(foreign))
                    + "\nDetach them, or leave it out:  --set tables.exclude=" + name);
        }
        List<RelationRow> unlogged = leaves(leaf -> !leaf.storage().logged());
        return unlogged.isEmpty()
                ? Optional.empty()
                : fix(
                        "%s has unlogged partitions, whose rows are not in the source's log: %s."
                                .formatted(name, names(unlogged)),
                        alterEach(unlogged, "SET LOGGED"));
    }

    private Optional<String> generatedIdentity() {
        List<String> key = root.identity().key();
        List<String> unlogged = attributes.stream()
                .filter(attribute -> !attribute.carried())
                .map(attribute -> attribute.column().name())
                .toList();
        boolean inKey = unlogged.stream().anyMatch(key::contains);
        List<RelationRow> keyed = leaves(leaf -> !leaf.identity().isFull());
        if (!identityMustBeLogged) {
            return inKey && !keyed.isEmpty()
                    ? fix(
                            "The key of " + name + " has a generated column, whose values the log lacks.",
                            alterEach(keyed, "REPLICA IDENTITY FULL"))
                    : Optional.empty();
        }
        List<RelationRow> full = leaves(leaf -> leaf.identity().isFull());
        if (unlogged.isEmpty() || (!inKey && !key.isEmpty() && full.isEmpty())) {
            return Optional.empty();
        }
        String cause = ("PostgreSQL refuses to update a published table whose replica identity has a column that the"
                        + " log lacks. That of %s would have the generated column %s.")
                .formatted(name, String.join(", ", unlogged));
        if (!inKey && !key.isEmpty()) {
            return fix(cause, alterEach(full, "REPLICA IDENTITY DEFAULT"));
        }
        if (attributes.stream().noneMatch(attribute -> attribute.computed() == CatalogTable.Computed.VIRTUAL)) {
            return fix(cause, publication.alter() + "SET (publish_generated_columns = stored)");
        }
        return Optional.of(cause + "\nGive it a primary key and the default replica identity, make that column STORED,"
                + "\nor leave it out:  --set tables.exclude=" + name);
    }

    private Optional<String> missingIdentity() {
        Set<String> key = Set.copyOf(root.identity().key());
        List<RelationRow> keyless = leaves(leaf -> !leaf.identity().isFull()
                && (key.isEmpty()
                        || leaf.identity().mode().equals("n")
                        || !key.equals(Set.copyOf(leaf.identity().key()))));
        if (keyless.isEmpty()) {
            return Optional.empty();
        }
        String cause = keyless.size() == 1
                ? " has no primary key that serves as its replica identity, so PostgreSQL cannot publish its updates and deletes."
                : " have no primary key that serves as their replica identity, so PostgreSQL cannot publish their updates and deletes.";
        return fix(names(keyless) + cause, alterEach(keyless, "REPLICA IDENTITY FULL"));
    }

    private Optional<String> missingRights() {
        RelationRow.Access access = root.access();
        // Joining the owner, which publishing needs anyway, gives every other right.
        if (publication.own()
                && !access.owned()
                && access.owner() != null
                && root.membership().stamp().isEmpty()) {
            return fix(notOwned(), "GRANT " + access.owner() + " TO " + access.role());
        }
        if (!access.readable()) {
            return fix(
                    "The source's role may not read " + name + ".",
                    "GRANT USAGE ON SCHEMA %s TO %s; GRANT SELECT ON %s TO %2$s"
                            .formatted(Sql.quote(name.schema()), access.role(), Sql.quote(name)));
        }
        return access.rowSecurity()
                ? fix(
                        "Row-level security would hide rows of " + name + " from the source's role.",
                        "ALTER ROLE " + access.role() + " BYPASSRLS")
                : Optional.empty();
    }

    private Optional<String> unpublished() {
        if (!root.membership().stamp().isEmpty()) {
            return Optional.empty();
        }
        if (publication.own()) {
            return root.access().owned()
                    ? Optional.empty()
                    : fix(
                            notOwned(),
                            alterEach(List.of(root), "OWNER TO " + root.access().role()));
        }
        if (root.membership().excepted()) {
            return Optional.of(name + " is in the EXCEPT list of the publication " + publication.name() + "."
                    + "\nTake it off that list with " + publication.alter() + "SET ALL TABLES,"
                    + "\nor leave it out:  --set tables.exclude=" + name);
        }
        String viaRoot = publication.alter() + "SET (publish_via_partition_root)";
        if (root.partitioned() && root.membership().covered()) {
            return fix(
                    "The publication " + publication.name() + " does not publish " + name + " as one table.", viaRoot);
        }
        return fix(
                name + " is not in the publication " + publication.name() + ".",
                publication.add(name) + (root.partitioned() ? "; " + viaRoot : ""));
    }

    private String notOwned() {
        return "The source's role does not own " + name + ", so it cannot publish it. A ready publication"
                + " in source.publication needs no ownership.";
    }

    private List<RelationRow> leaves(Predicate<RelationRow> condition) {
        return tree.leaves().stream().filter(condition).toList();
    }

    private Optional<String> fix(String cause, String sql) {
        return Optional.of(
                cause + "\nRun on the source:  " + sql + ";\nor leave it out:    --set tables.exclude=" + name);
    }

    private static String names(List<RelationRow> relations) {
        return relations.stream()
                .map(each -> each.name().toString().replace('\n', ' '))
                .collect(joining(", "));
    }

    private static String alterEach(List<RelationRow> relations, String action) {
        return relations.stream()
                .map(each -> "ALTER TABLE " + Sql.quote(each.name()) + " " + action)
                .collect(joining("; "));
    }
}
