package dev.sherd.internal.catalog;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL calls an identity column's sequence {@code table_column_seq}. Sherd's have no such
 * object.
 */
public final class IdentitySequences {
  private IdentitySequences() {}

  /** A column that Sherd fills, and its table. */
  public record Owner(Table table, Column column) {}

  public static String name(ObjectName table, String column) {
    return table.name() + "_" + column + "_seq";
  }

  public static @Nullable Owner named(@Nullable String name, List<Table> tables) {
    for (Table table : name != null && name.endsWith("_seq") ? tables : List.<Table>of()) {
      for (Column column : table.columns()) {
        if (column.identity() != null && name(table.name(), column.name()).equals(name)) {
          return new Owner(table, column);
        }
      }
    }
    return null;
  }
}
