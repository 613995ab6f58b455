package dev.sherd.internal.commit.redo;

import dev.sherd.internal.backend.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What tells a physical table's rows apart: the rowid, or the primary key where it has none.
 *
 * @param columns quoted; empty for the rowid
 * @param collations those of the key, which need not be the columns' own
 */
record RowKey(List<String> columns, List<String> collations) {
  static final String ROWID = "_rowid_";
  static final RowKey BY_ROWID = new RowKey(List.of(), List.of());

  /** Given a table's name, index_xinfo lists the key of a WITHOUT ROWID table, and else nothing. */
  static RowKey of(Connection connection, String table) throws SQLException {
    List<List<String>> parts =
        Jdbc.list(
            connection,
            row -> List.of(quote(row.getString(1)), quote(row.getString(2))),
            "SELECT name, coll FROM pragma_index_xinfo(?) WHERE key ORDER BY seqno",
            table);
    return new RowKey(
        parts.stream().map(part -> part.get(0)).toList(),
        parts.stream().map(part -> part.get(1)).toList());
  }

  static String quote(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  boolean isRowid() {
    return columns.isEmpty();
  }

  List<String> names() {
    return isRowid() ? List.of(ROWID) : columns;
  }

  /** The FROM and WHERE clauses that find the row with these values. */
  String find(String table, List<@Nullable Object> values) {
    return " FROM " + quote(table) + " AS t WHERE " + matches(i -> Cells.marker(values.get(i)));
  }

  /**
   * A query that takes the table's name. For each key in the journal it gives whether the row is
   * gone, the key, and the row.
   */
  String joinedToJournal(String table) {
    // The unary plus removes the affinity of the journal's columns, as if they were parameters.
    return "SELECT t."
        + names().get(0)
        + " IS NULL, j."
        + Journal.keyColumns(names().size()).replace(" ", " j.")
        + ", t.* FROM sherd_journal AS j LEFT JOIN "
        + quote(table)
        + " AS t ON "
        + matches(i -> "+j.k" + (i + 1))
        + " WHERE j.name = ?";
  }

  private String matches(IntFunction<String> value) {
    StringJoiner sql = new StringJoiner(" AND ");
    for (int i = 0; i < names().size(); i++) {
      sql.add(
          "t."
              + names().get(i)
              + " = "
              + value.apply(i)
              + (isRowid() ? "" : " COLLATE " + collations.get(i)));
    }
    return sql.toString();
  }
}
