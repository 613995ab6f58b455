package dev.sherd.internal.backend.sqlite;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.TableCloner;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.change.TableFacts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** SQLite's part in moving tables. */
final class SqliteTableCloner implements TableCloner {
  /** An INTEGER PRIMARY KEY is the rowid, and so has no index. */
  private static final String ROWID_ALIAS =
      "SELECT name FROM pragma_table_info(?1) WHERE pk = 1 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')";

  @Override
  public TableFacts facts(Connection connection, ObjectName table) throws SQLException {
    String name = table.name();
    boolean counts =
        Jdbc.first(
                connection,
                row -> true,
                "SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'")
            != null;
    Long last =
        counts
            ? Jdbc.first(
                connection,
                row -> row.getLong(1),
                "SELECT seq FROM sqlite_sequence WHERE name = ? COLLATE NOCASE",
                name)
            : null;
    String key = Jdbc.first(connection, row -> row.getString(1), ROWID_ALIAS, name);
    return new TableFacts(
        List.of(),
        Jdbc.list(
            connection,
            row -> new ObjectName("", row.getString(1)),
            "SELECT DISTINCT m.name FROM sqlite_master m, pragma_foreign_key_list(m.name) k WHERE m.type = 'table' AND k.\"table\" = ? COLLATE NOCASE",
            name),
        key == null ? Map.of() : Map.of(key, new TableFacts.NativeKeys(1, 1, last)));
  }

  @Override
  public Set<String> writableViews(Connection connection) {
    return Set.of();
  }

  /** The pragma does nothing inside a transaction, so it is set for the whole move. */
  @Override
  public List<Setting> copySettings() {
    return List.of(Setting.ofSql("copying", "PRAGMA foreign_keys = OFF"));
  }
}
