package dev.sherd.internal.transaction.deadlock;

import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The table {@code sherd_waiter}, through which JVMs tell each other which connections belong to
 * one transaction. A waiter's row is on each shard where it waits.
 */
public final class WaiterTable {
  private static final Duration FORGOTTEN = Duration.ofMinutes(10);

  private final String table;
  private final String upsert;

  WaiterTable(Storage storage, ServerCommits server) {
    this.table = storage.internalTable("sherd_waiter");
    this.upsert =
        "INSERT INTO " + table + " VALUES (?, ?, ?, ?) " + server.onDuplicate("id") + " beat = ?";
  }

  public static void create(Connection connection, Storage storage) throws SQLException {
    storage.createInternalTable(
        connection,
        "sherd_waiter",
        "id KEYTEXT NOT NULL PRIMARY KEY, connections LONGTEXT NOT NULL, since bigint NOT NULL, beat bigint NOT NULL");
  }

  void put(ShardConnection shard, Waiter waiter) throws SQLException {
    String connections =
        waiter.connections().stream()
            .map(member -> member.shard() + ":" + member.id())
            .collect(Collectors.joining(" "));
    shard.update(upsert, waiter.id(), connections, waiter.since(), waiter.beat(), waiter.beat());
  }

  /** Also removes the rows that dead JVMs have left. */
  void remove(ShardConnection shard, String id) throws SQLException {
    shard.update(
        "DELETE FROM " + table + " WHERE id = ? OR beat < ?",
        id,
        System.currentTimeMillis() - FORGOTTEN.toMillis());
  }

  List<Waiter> read(ShardConnection shard) throws SQLException {
    List<Waiter> waiters = new ArrayList<>();
    shard.forEach(
        ShardSql.of(shard.shard(), "SELECT id, connections, since, beat FROM " + table),
        row ->
            waiters.add(
                new Waiter(
                    row.getString(1),
                    Arrays.stream(row.getString(2).split(" ", -1))
                        .map(member -> member.split(":", -1))
                        .map(
                            parts ->
                                new Waiter.Member(
                                    Integer.parseInt(parts[0]), Long.parseLong(parts[1])))
                        .collect(Collectors.toSet()),
                    row.getLong(3),
                    row.getLong(4))));
    return waiters;
  }
}
