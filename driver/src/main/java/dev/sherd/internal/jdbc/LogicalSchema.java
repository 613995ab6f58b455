package dev.sherd.internal.jdbc;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.jdbc.MetaRows.Row;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tables and columns as the application knows them. A shard describes each distributed table's
 * stand-in, and the catalog adds what Sherd keeps itself: comments, identities and defaults.
 */
final class LogicalSchema {
  private final Catalog catalog;
  private final DatabaseMetaData shard;
  private final @Nullable String ownDatabase;

  LogicalSchema(Catalog catalog, Connection connection) throws SQLException {
    this.catalog = catalog;
    this.shard = connection.getMetaData();
    this.ownDatabase = connection.getCatalog();
  }

  MetaRows tables(
      @Nullable String database,
      @Nullable String schemaPattern,
      @Nullable String tablePattern,
      String @Nullable [] types)
      throws SQLException {
    MetaRows tables =
        MetaRows.readVisible(shard.getTables(database, schemaPattern, tablePattern, types));
    tables.rows().forEach(this::completeTable);
    return tables;
  }

  /** Asks table by table, since a wide pattern would make the shard read every partition. */
  MetaRows columns(
      @Nullable String database,
      @Nullable String schemaPattern,
      @Nullable String tablePattern,
      @Nullable String columnPattern)
      throws SQLException {
    List<Row> tables = tables(database, schemaPattern, tablePattern, null).rows();
    tables.sort(
        Comparator.comparing((Row row) -> row.name("TABLE_CAT"))
            .thenComparing(row -> row.name("TABLE_SCHEM"))
            .thenComparing(row -> row.name("TABLE_NAME")));
    MetaRows all = null;
    for (Row table : tables) {
      String name = table.name("TABLE_NAME");
      String schema = table.text("TABLE_SCHEM");
      MetaRows columns =
          MetaRows.readVisible(
              shard.getColumns(
                  table.text("TABLE_CAT"),
                  schema == null ? null : exactly(schema),
                  exactly(name),
                  columnPattern));
      // Some backends match patterns without regard to case.
      columns.rows().removeIf(column -> !column.name("TABLE_NAME").equals(name));
      columns.rows().forEach(this::completeColumn);
      if (all == null) {
        all = columns;
      } else {
        all.rows().addAll(columns.rows());
      }
    }
    return all != null ? all : noColumns(database, schemaPattern);
  }

  /** An empty result that has the backend's own labels and types. */
  private MetaRows noColumns(@Nullable String database, @Nullable String schemaPattern)
      throws SQLException {
    MetaRows none =
        MetaRows.readVisible(
            shard.getColumns(database, schemaPattern, exactly("sherd_no_table"), "%"));
    none.rows().clear();
    return none;
  }

  private String exactly(String name) throws SQLException {
    String escape = shard.getSearchStringEscape();
    return name.replace(escape, escape + escape)
        .replace("_", escape + "_")
        .replace("%", escape + "%");
  }

  private void completeTable(Row row) {
    Table table = listed(row);
    if (table != null && table.comment() != null) {
      row.set("REMARKS", table.comment());
    }
  }

  private void completeColumn(Row row) {
    Table table = listed(row);
    if (table == null) {
      return;
    }
    for (Column column : table.columns()) {
      if (column.name().equals(row.text("COLUMN_NAME"))) {
        if (column.identity() != null) {
          row.set("IS_AUTOINCREMENT", "YES");
        }
        if (column.comment() != null) {
          row.set("REMARKS", column.comment());
        }
        if (column.filled() && column.defaultSql() != null) {
          row.set("COLUMN_DEF", column.defaultSql());
        }
      }
    }
  }

  /** MariaDB and MySQL also list the server's other databases, whose tables are not Sherd's. */
  private @Nullable Table listed(Row row) {
    String database = row.text("TABLE_CAT");
    return database == null || ownDatabase == null || database.equals(ownDatabase)
        ? catalog.table(new ObjectName(row.name("TABLE_SCHEM"), row.name("TABLE_NAME")))
        : null;
  }
}
