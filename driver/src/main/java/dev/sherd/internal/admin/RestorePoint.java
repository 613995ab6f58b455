package dev.sherd.internal.admin;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.job.move.MoveStatements;
import dev.sherd.internal.metadata.WriteTimes;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** ALTER CLUSTER CREATE RESTORE POINT: one consistent place in all the servers' logs. */
public record RestorePoint(StatementContext execution) {
  /** Longer than a backup's, since a second try would need another name. */
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(3);

  private static final List<ColumnInfo> COLUMNS =
      List.of(
          ColumnInfo.bigint("shard_id"),
          ColumnInfo.text("location"),
          ColumnInfo.text("log_position"));

  public static boolean handles(Tokens tokens) {
    return new TokenReader(tokens).sees("ALTER", "CLUSTER", "CREATE");
  }

  public Outcome run(Tokens tokens, ResultKind expected) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    if (!in.accept("ALTER", "CLUSTER", "CREATE", "RESTORE", "POINT")) {
      throw in.unexpected("ALTER CLUSTER CREATE RESTORE POINT 'name'");
    }
    String name = in.string();
    in.expectEnd();
    MoveStatements.requireAdmin(execution);
    if (execution.transactions().mayHoldLocks()) {
      throw SqlState.REFUSED.error(
          "A restore point waits for commits, so it cannot be part of your transaction. Commit first.");
    }
    execution.session().releaseUnused();
    List<@Nullable Object[]> rows = Cut.take(execution.cluster(), cut -> mark(cut, name));
    return expected == ResultKind.COUNT
        ? Outcome.ofCount(0)
        : Outcome.ofRows(new ValuesCursor(COLUMNS, rows));
  }

  /** Recovery stops at the first mark of a name, so a server with several shards gets only one. */
  private List<@Nullable Object[]> mark(Cut cut, String name) throws SQLException {
    Backend backend = execution.backend();
    Map<ShardConnection, String> servers = new LinkedHashMap<>();
    Map<String, ShardConnection> lowest = new LinkedHashMap<>();
    for (ShardConnection connection : cut.connections()) {
      String server = connection.call(backend.backups()::serverOf);
      servers.put(connection, server);
      lowest.putIfAbsent(server, connection);
      // A witness must not get ahead of the shard that it speaks for.
      connection.execute(
          requireNonNull(backend.serverCommits())
              .blockWriters(backend.storage().internalTable(WriteTimes.TABLE)));
    }
    List<ShardConnection> order = new ArrayList<>(lowest.values());
    Collections.reverse(order);
    Map<String, String> positions = new HashMap<>();
    try {
      cut.pause(
          LONGEST_PAUSE,
          () -> {
            for (ShardConnection connection : order) {
              positions.put(
                  servers.get(connection),
                  connection.call(physical -> backend.backups().markLog(physical, name)));
            }
          });
      cut.commit();
    } catch (SQLException e) {
      throw positions.isEmpty()
          ? e
          : SqlState.NOT_READY.error(
              "The restore point is incomplete, and must not be used. Try again with another name. "
                  + e.getMessage(),
              e);
    }
    List<@Nullable Object[]> rows = new ArrayList<>();
    servers.forEach(
        (connection, server) ->
            rows.add(
                new @Nullable Object[] {
                  (long) connection.shard(),
                  execution.cluster().config().shardName(connection.shard()),
                  positions.get(server)
                }));
    return rows;
  }
}
