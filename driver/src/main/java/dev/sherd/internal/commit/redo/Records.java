package dev.sherd.internal.commit.redo;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Redo records, and the marks that shards have applied them. A commit begins only when the one
 * before it has finished, so a holder keeps its latest record only, and a shard one mark for each
 * holder.
 */
final class Records {
  private Records() {}

  static void create(Connection connection) throws SQLException {
    for (String table :
        List.of(
            Journal.TABLE,
            "sherd_redo (id integer NOT NULL, shard integer NOT NULL, body blob NOT NULL)",
            "sherd_applied (holder integer PRIMARY KEY, id integer NOT NULL) WITHOUT ROWID")) {
      Jdbc.execute(connection, "CREATE TABLE IF NOT EXISTS " + table);
    }
  }

  static void add(ShardConnection holder, long id, int shard, byte[] part) throws SQLException {
    holder.update("INSERT INTO sherd_redo VALUES (?, ?, ?)", id, shard, part);
  }

  static void clear(ShardConnection holder) throws SQLException {
    holder.update("DELETE FROM sherd_redo");
  }

  static void remove(ShardConnection holder, long id) throws SQLException {
    holder.update("DELETE FROM sherd_redo WHERE id = ?", id);
  }

  /** For each shard that the holder has a record for, that record's id. */
  static Map<Integer, Long> held(ShardConnection holder) throws SQLException {
    Map<Integer, Long> ids = new HashMap<>();
    holder.forEach(
        ShardSql.of(holder.shard(), "SELECT shard, id FROM sherd_redo"),
        row -> ids.put(row.getInt(1), row.getLong(2)));
    return ids;
  }

  static void read(ShardConnection holder, long id, int shard, Journal.Parts parts)
      throws SQLException {
    holder.forEach(
        ShardSql.of(
            holder.shard(),
            "SELECT body FROM sherd_redo WHERE id = ? AND shard = ? ORDER BY _rowid_",
            id,
            shard),
        row -> parts.add(row.getBytes(1)));
  }

  static void markApplied(ShardConnection connection, int holder, long id) throws SQLException {
    connection.update("INSERT OR REPLACE INTO sherd_applied VALUES (?, ?)", holder, id);
  }

  static boolean isApplied(ShardConnection connection, int holder, long id) throws SQLException {
    ShardSql sql =
        ShardSql.of(
            connection.shard(),
            "SELECT 1 FROM sherd_applied WHERE holder = ? AND id = ?",
            holder,
            id);
    return connection.first(sql, row -> true) != null;
  }
}
