package dev.sherd.internal.jdbc;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import java.sql.DatabaseMetaData;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Adds the foreign keys that no table on a shard shows: those of a SINGLE child, which has no
 * stand-in to carry them, that Sherd enforces or that lead to a physical name.
 */
record KeyMetaData(Catalog catalog, @Nullable String database) {
  /**
   * Adds to a result of imported, exported or cross-referenced keys.
   *
   * @param parent null for any
   * @param child null for any
   */
  void complete(MetaRows rows, @Nullable String parent, @Nullable String child) {
    for (Table table : catalog.tables()) {
      for (ForeignKey key : table.hasStandIn() ? List.<ForeignKey>of() : table.foreignKeys()) {
        Table referred = catalog.table(key.parent());
        boolean unseen =
            key.bySherd() || (key.byBackend() && referred != null && referred.hasStandIn());
        if (unseen && matches(parent, key.parent()) && matches(child, table.name())) {
          IntStream.range(0, key.columns().size())
              .forEach(i -> describe(rows.add(), table, key, i));
        }
      }
    }
  }

  private static boolean matches(@Nullable String asked, ObjectName table) {
    return asked == null || asked.equalsIgnoreCase(table.name());
  }

  private void describe(MetaRows.Row row, Table child, ForeignKey key, int position) {
    // SQLite's key need not name the columns of a parent that is yet to come.
    name(
        row,
        "PK",
        key.parent(),
        key.parentColumns().isEmpty() ? "" : key.parentColumns().get(position));
    name(row, "FK", child.name(), key.columns().get(position));
    row.set("KEY_SEQ", position + 1);
    row.set("UPDATE_RULE", rule(key.rules().onUpdate()));
    row.set("DELETE_RULE", rule(key.rules().onDelete()));
    row.set("FK_NAME", key.name());
    row.set(
        "DEFERRABILITY",
        switch (key.rules().timing()) {
          case IMMEDIATE -> DatabaseMetaData.importedKeyNotDeferrable;
          case DEFERRABLE -> DatabaseMetaData.importedKeyInitiallyImmediate;
          case DEFERRED -> DatabaseMetaData.importedKeyInitiallyDeferred;
        });
  }

  private void name(MetaRows.Row row, String side, ObjectName table, String column) {
    row.set(side + "TABLE_CAT", database);
    row.set(side + "TABLE_SCHEM", table.schema().isEmpty() ? null : table.schema());
    row.set(side + "TABLE_NAME", table.name());
    row.set(side + "COLUMN_NAME", column);
  }

  private static int rule(ForeignKey.Action action) {
    return switch (action) {
      case NO_ACTION -> DatabaseMetaData.importedKeyNoAction;
      case RESTRICT -> DatabaseMetaData.importedKeyRestrict;
      case CASCADE -> DatabaseMetaData.importedKeyCascade;
      case SET_NULL -> DatabaseMetaData.importedKeySetNull;
      case SET_DEFAULT -> DatabaseMetaData.importedKeySetDefault;
    };
  }
}
