package io.copysync.migrate.mysql;

import io.copysync.event.Table;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Knows the tables in which applications record which of their migrations have run in a database. */
public final class Frameworks {
    /** By the table's name in lower case. A name that any table could have is followed by its columns. */
    private static final Map<String, String> BY_TABLE = Map.ofEntries(
            Map.entry("django_migrations", "Django"),
            Map.entry("schema_migrations", "Rails or a similar tool"),
            Map.entry("ar_internal_metadata", "Rails"),
            Map.entry("alembic_version", "Alembic"),
            Map.entry("flyway_schema_history", "Flyway"),
            Map.entry("databasechangelog", "Liquibase"),
            Map.entry("_prisma_migrations", "Prisma"),
            Map.entry("__efmigrationshistory", "Entity Framework"),
            Map.entry("doctrine_migration_versions", "Doctrine"),
            Map.entry("knex_migrations", "Knex"),
            Map.entry("sequelizemeta", "Sequelize"),
            Map.entry("migrations[id, migration, batch]", "Laravel"),
            Map.entry("version[id, version]", "Gitea or a similar application"));

    private Frameworks() {}

    /** The framework whose record of migrations this table is. */
    public static Optional<String> keeping(Table table) {
        String name = table.name().name().toLowerCase(Locale.ROOT);
        return Optional.ofNullable(BY_TABLE.getOrDefault(name, BY_TABLE.get(name + table.columnNames())));
    }
}
