package io.copysync.source.mysql.sql;

import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Parses one column, index or constraint, as {@code CREATE TABLE} and {@code ALTER TABLE} define them. */
final class DefinitionParser {
    private static final String[] CONSTRAINTS = {"PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK"};

    private final Tokens sql;
    private final List<Clause> clauses;

    private boolean notNull;
    private boolean computed;
    private boolean binary;
    private @Nullable String constant;

    /** Reads one definition from {@code sql}, and adds the keys that it finds to {@code clauses}. */
    DefinitionParser(Tokens sql, List<Clause> clauses) {
        this.sql = sql;
        this.clauses = clauses;
    }

    /** Reads a column or a key that is added to a table. */
    void element(boolean ifNotExists) {
        if (sql.at(CONSTRAINTS)
                || sql.at("CONSTRAINT", "INDEX", "KEY", "FULLTEXT", "SPATIAL", "VECTOR INDEX", "VECTOR KEY")) {
            key();
        } else {
            int place = clauses.size();
            clauses.add(place, new Clause.AddColumn(column(sql.columnName()), position(), ifNotExists));
        }
    }

    /** Reads a column's type and attributes. */
    ColumnSpec column(String name) {
        computed = sql.at("SERIAL");
        MySqlType type = MySqlType.read(sql);
        while (attribute(name)) {
            // Each call reads one attribute.
        }
        if (type.kind() == ColumnKind.BIT && type.length() == 0) {
            type = new MySqlType("bit", false, 1, 0, List.of());
        }
        return new ColumnSpec(name, binary ? type.asBinary() : type, notNull, computed, constant);
    }

    /** Reads {@code FIRST}, which it returns as empty, or {@code AFTER} and a name. */
    @Nullable
    String position() {
        if (sql.take("AFTER")) {
            return sql.name();
        }
        return sql.take("FIRST") ? "" : null;
    }

    /** Reads an index's columns and options, and returns the columns. */
    List<String> indexBody() {
        List<String> columns =
                sql.group().items().stream().map(part -> part.next().text()).toList();
        while (true) {
            if (sql.take("USING", "TYPE", "COMMENT", "KEY_BLOCK_SIZE", "WITH PARSER", "M", "DISTANCE")) {
                sql.value();
            } else if (!sql.take("VISIBLE", "INVISIBLE", "IGNORED", "NOT IGNORED")) {
                return columns;
            }
        }
    }

    private void key() {
        if (sql.take("CONSTRAINT IF NOT EXISTS", "CONSTRAINT") && !sql.at(CONSTRAINTS)) {
            sql.name();
        }
        if (sql.take("CHECK")) {
            check();
            return;
        }
        boolean primary = sql.at("PRIMARY");
        boolean foreign = sql.at("FOREIGN");
        sql.skip("PRIMARY", "FOREIGN", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR");
        sql.skip("KEY", "INDEX");
        sql.skip("IF NOT EXISTS");
        if (!sql.at("(", "USING")) {
            sql.name();
        }
        if (sql.take("USING", "TYPE")) {
            sql.value();
        }
        List<String> columns = indexBody();
        if (primary) {
            clauses.add(new Clause.AddPrimaryKey(columns));
        } else if (foreign) {
            sql.expect("REFERENCES");
            reference();
        }
    }

    private void check() {
        sql.group();
        sql.skip("ENFORCED", "NOT ENFORCED");
    }

    private void reference() {
        sql.skip(".");
        String first = sql.name();
        boolean qualified = sql.take(".");
        String parent = qualified ? sql.name() : first;
        if (sql.at("(")) {
            sql.group();
        }
        sql.skip("MATCH FULL", "MATCH PARTIAL", "MATCH SIMPLE");
        while (sql.at("ON DELETE", "ON UPDATE")) {
            boolean onDelete = sql.at("ON DELETE");
            sql.expect("ON DELETE", "ON UPDATE");
            if (sql.take("CASCADE", "SET NULL")) {
                clauses.add(new Clause.AddCascade(qualified ? first : null, parent, onDelete));
            } else {
                sql.expect("RESTRICT", "NO ACTION", "SET DEFAULT");
            }
        }
    }

    private boolean attribute(String column) {
        if (sql.take("NOT NULL")) {
            notNull = true;
        } else if (sql.take("AUTO_INCREMENT", "SERIAL DEFAULT VALUE")) {
            computed = true;
        } else if (sql.take("GENERATED ALWAYS AS", "AS")) {
            computed = true;
            if (!sql.take("ROW START", "ROW END")) {
                sql.group();
            }
        } else if (sql.take("DEFAULT")) {
            boolean isNull = sql.take("NULL");
            constant = isNull ? null : expression();
            computed |= !isNull && constant == null;
        } else if (sql.take("ON UPDATE")) {
            expression();
        } else if (sql.take("PRIMARY KEY", "KEY")) {
            clauses.add(new Clause.AddPrimaryKey(List.of(column)));
        } else if (sql.take("CHARACTER SET", "CHAR SET", "CHARSET")) {
            binary = sql.value().equalsIgnoreCase("binary");
        } else if (sql.take(
                "COLLATE", "COMMENT", "COLUMN_FORMAT", "STORAGE", "SRID", "REF_SYSTEM_ID", "COMPRESSED =")) {
            sql.value();
        } else if (sql.take("CONSTRAINT") || sql.at("CHECK")) {
            if (!sql.at("CHECK")) {
                sql.name();
            }
            sql.expect("CHECK");
            check();
        } else if (sql.take("REFERENCES")) {
            reference();
        } else {
            return sql.take("NULL", "UNIQUE KEY", "UNIQUE", "BINARY", "ASCII", "UNICODE", "COMPRESSED")
                    || sql.take("VIRTUAL", "STORED", "PERSISTENT", "VISIBLE", "INVISIBLE");
        }
        return true;
    }

    /** Reads a default: a literal, whose value it returns, or else a function call or an expression in parentheses. */
    @Nullable
    String expression() {
        if (sql.at("(")) {
            sql.group();
            return null;
        }
        if (sql.at("TRUE", "FALSE")) {
            return sql.next().is("TRUE") ? "1" : "0";
        }
        String sign = sql.at("-") ? "-" : "";
        sql.skip("-", "+");
        if (sql.peek().kind() == Token.Kind.NUMBER) {
            return sign + sql.next().text();
        }
        String prefix = sql.peek().isString() ? "" : sql.name();
        if (sql.at("(")) {
            sql.group();
            return null;
        }
        String text = null;
        while (sql.peek().isString()) {
            text = Objects.toString(text, "") + sql.next().text();
        }
        if (text != null && prefix.equalsIgnoreCase("b") && text.matches("[01]{1,64}")) {
            return new BigInteger(text, 2).toString();
        }
        return prefix.matches("(?i)|n|_\\w+|date|time|timestamp") ? text : null;
    }
}
