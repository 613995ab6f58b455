package dev.sherd.internal.backend.sqlite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** SQLite's tables, read from its pragmas and from the DDL text that it keeps. */
final class SqliteStorage implements Storage {
  private final Syntax syntax;

  SqliteStorage(Syntax syntax) {
    this.syntax = syntax;
  }

  @Override
  public void createInternalTable(Connection connection, String table, String columns)
      throws SQLException {
    Jdbc.execute(
        connection,
        "CREATE TABLE IF NOT EXISTS "
            + table
            + " ("
            + columns.replaceAll("KEYTEXT|LONGTEXT", "text")
            + ")");
  }

  @Override
  public List<ObjectName> tables(Connection connection) throws SQLException {
    String sql =
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND substr(name, 1, 7) <>"
            + " 'sqlite_'";
    return Jdbc.list(connection, row -> new ObjectName("", row.getString(1)), sql);
  }

  @Override
  public @Nullable Table describe(Connection connection, ObjectName name) throws SQLException {
    String table = name.name();
    boolean strict =
        Boolean.TRUE.equals(
            Jdbc.first(
                connection,
                row -> row.getBoolean(1),
                "SELECT strict FROM pragma_table_list(?)",
                table));
    List<Column> columns =
        Jdbc.list(
            connection,
            row -> column(connection, table, row, strict),
            "SELECT name, type, \"notnull\", dflt_value, hidden FROM pragma_table_xinfo(?) WHERE"
                + " hidden <> 1",
            table);
    return columns.isEmpty()
        ? null
        : Table.unlisted(name, columns, indexes(connection, table, columns));
  }

  private Column column(Connection connection, String table, ResultSet row, boolean strict)
      throws SQLException {
    String name = row.getString(1);
    // In a STRICT table ANY means no affinity; elsewhere it would mean NUMERIC.
    String type = strict && row.getString(2).equalsIgnoreCase("any") ? "" : row.getString(2);
    return new Column(
        name,
        type,
        collation(connection, table, name),
        !row.getBoolean(3),
        row.getString(4),
        row.getInt(5) > 1,
        false,
        null,
        null);
  }

  /** No pragma tells a column's collation, but a compound query takes it from its first arm. */
  private String collation(Connection connection, String table, String column) throws SQLException {
    String sql =
        "SELECT count(*) FROM (SELECT "
            + syntax.quoteName(column)
            + " FROM "
            + syntax.quoteName(table)
            + " WHERE 0 UNION VALUES ('a'), ('A'), ('b'), ('B'), ('a '))";
    return switch (requireNonNull(Jdbc.first(connection, row -> row.getInt(1), sql))) {
      case 5 -> "";
      case 4 -> "rtrim";
      case 3 -> "nocase";
      default -> "unknown";
    };
  }

  private static List<Index> indexes(Connection connection, String table, List<Column> columns)
      throws SQLException {
    List<Index> indexes = new ArrayList<>();
    List<String> key =
        Jdbc.list(
            connection,
            row -> row.getString(1),
            "SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk",
            table);
    if (!key.isEmpty()) {
      indexes.add(new Index("", Index.Kind.PRIMARY, key));
    }
    indexes.addAll(
        Jdbc.list(
            connection,
            row ->
                new Index(
                    row.getString(3).equals("c") ? row.getString(1) : "",
                    row.getBoolean(2) ? Index.Kind.UNIQUE : Index.Kind.PLAIN,
                    Jdbc.list(
                        connection,
                        part -> part.getString(1),
                        "SELECT name FROM pragma_index_info(?) WHERE name IS NOT NULL",
                        row.getString(1)),
                    !row.getBoolean(2)
                        || (!row.getBoolean(4)
                            && comparesAsColumns(connection, row.getString(1), columns))),
            "SELECT name, \"unique\", origin, partial FROM pragma_index_list(?) WHERE origin <> 'pk' ORDER"
                + " BY seq DESC",
            table));
    return indexes;
  }

  private static boolean comparesAsColumns(
      Connection connection, String index, List<Column> columns) throws SQLException {
    return !Jdbc.list(
            connection,
            part -> {
              String name = part.getString(1);
              String collation = part.getString(2);
              return columns.stream()
                  .anyMatch(
                      column ->
                          column.name().equals(name)
                              && collation.equalsIgnoreCase(
                                  column.collation().isEmpty() ? "binary" : column.collation()));
            },
            "SELECT name, coll FROM pragma_index_xinfo(?) WHERE key",
            index)
        .contains(false);
  }

  @Override
  public Map<String, String> storedCode(Connection connection) throws SQLException {
    Map<String, String> code = new HashMap<>();
    Jdbc.forEach(
        connection,
        "SELECT type, name, sql FROM sqlite_master WHERE type IN ('view', 'trigger') AND"
            + " substr(name, 1, 12) <> 'sherd_guard_'",
        row -> code.put("The " + row.getString(1) + " " + row.getString(2), row.getString(3)));
    // A full-text table may read its content from another.
    Jdbc.forEach(
        connection,
        "SELECT name, sql FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%'",
        row ->
            code.put(
                "The virtual table " + row.getString(1),
                row.getString(2).replaceAll("(?i)\\bcontent\\s*=", " FROM ")));
    return code;
  }

  @Override
  public boolean isTemporary(Connection connection, ObjectName name) throws SQLException {
    return Jdbc.first(
            connection,
            row -> true,
            "SELECT 1 FROM sqlite_temp_master WHERE name = ? COLLATE NOCASE",
            name.name())
        != null;
  }

  @Override
  public void createPartition(Connection connection, Table table, PartitionId partition)
      throws SQLException {
    Map<String, String> renamed = new HashMap<>();
    renamed.put(table.base().name(), table.physical(partition).name());
    table
        .indexes()
        .forEach(
            index ->
                renamed.put(
                    table.physicalIndex(index.name(), null),
                    table.physicalIndex(index.name(), partition)));
    for (String sql : definition(connection, table.base())) {
      Tokens tokens = Tokens.of(sql, syntax);
      Edits edits = new Edits(tokens);
      for (int i = 0; i < tokens.size(); i++) {
        String name = tokens.get(i).isName() ? renamed.get(tokens.name(i)) : null;
        if (name != null) {
          edits.replace(Span.at(i), syntax.quoteName(name));
        }
      }
      Jdbc.execute(connection, edits.render());
    }
  }

  @Override
  public List<String> guard(ObjectName standIn) {
    String trigger =
        syntax.quoteName("sherd_guard_" + UUID.randomUUID().toString().replace("-", ""));
    return List.of(
        "CREATE TRIGGER "
            + trigger
            + " BEFORE INSERT ON "
            + standIn.quoted(syntax)
            + " BEGIN SELECT RAISE(ABORT, 'This table is an empty stand-in. Its rows are reached"
            + " through a jdbc:sherd: URL.'); END");
  }

  /** Any write takes the file's one write lock. */
  @Override
  public Undo lockSchema(Connection connection) throws SQLException {
    Jdbc.execute(connection, "UPDATE sherd_shard SET shard = shard WHERE 0");
    return Undo.NOTHING;
  }

  @Override
  public String truncate(String quotedName) {
    return "DELETE FROM " + quotedName;
  }

  @Override
  public List<String> definition(Connection connection, ObjectName table) throws SQLException {
    return Jdbc.list(
        connection,
        row -> row.getString(1),
        "SELECT sql FROM sqlite_master WHERE tbl_name = ? COLLATE NOCASE AND type <> 'trigger' AND"
            + " sql IS NOT NULL ORDER BY type = 'index', rowid",
        table.name());
  }

  @Override
  public Sizes sizes(Connection connection, ObjectName table) throws SQLException {
    String pages = "SELECT coalesce(sum(pgsize), 0) FROM dbstat WHERE aggregate = 1 AND name ";
    String indexes = pages + "IN (SELECT name FROM pragma_index_list(?1) WHERE origin ";
    return requireNonNull(
        Jdbc.first(
            connection,
            row -> new Sizes(row.getLong(1), row.getLong(2), row.getLong(3)),
            "SELECT (" + pages + "= ?1), (" + indexes + "<> 'pk')), (" + indexes + "= 'pk'))",
            table.name()));
  }

  @Override
  public void createScratch(
      Connection connection, String name, List<Column> columns, ShardSql empty)
      throws SQLException {
    StringJoiner sql = new StringJoiner(", ", "CREATE TEMP TABLE " + name + " (", ")");
    for (Column column : columns) {
      String collate =
          column.collation().isEmpty() ? "" : " COLLATE " + syntax.quoteName(column.collation());
      sql.add(syntax.quoteName(column.name()) + " " + column.type() + collate);
    }
    Jdbc.execute(connection, sql.toString());
  }

  @Override
  public void indexScratch(Connection connection, String name, List<String> columns)
      throws SQLException {
    for (int i = 0; i < columns.size(); i++) {
      Jdbc.execute(
          connection,
          "CREATE INDEX "
              + name
              + "_"
              + i
              + " ON "
              + name
              + " ("
              + syntax.quoteName(columns.get(i))
              + ")");
    }
    Jdbc.execute(connection, "PRAGMA analysis_limit = 400");
    Jdbc.execute(connection, "ANALYZE " + name);
  }
}
