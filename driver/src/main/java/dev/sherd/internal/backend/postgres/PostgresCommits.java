package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.Branches;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.LockWaits;
import dev.sherd.internal.backend.Replication;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.backend.ServerGate;
import dev.sherd.internal.backend.Storage;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's part in transactions that span shards. */
final class PostgresCommits implements ServerCommits {
  @Override
  public boolean startsBranchesEarly() {
    return false;
  }

  @Override
  public @Nullable String obstacle(Connection connection) throws SQLException {
    String most =
        Jdbc.first(
            connection,
            row -> row.getString(1),
            "SELECT current_setting('max_prepared_transactions')");
    return "0".equals(most)
        ? "PostgreSQL's max_prepared_transactions is 0. Set it to max_connections on every shard's"
            + " server, and restart them."
        : null;
  }

  @Override
  public Branches branches(Connection connection, String cluster, int shard) {
    return new PostgresBranches(cluster, shard);
  }

  @Override
  public ServerGate gate(Storage storage) {
    return new PostgresGate(storage);
  }

  @Override
  public LockWaits waits() {
    return new PostgresLockWaits();
  }

  /**
   * An asynchronous commit could be lost, in a crash or a failover, after others had relied on it.
   */
  @Override
  public String durably(String write) {
    return write
        + " RETURNING CASE pg_catalog.current_setting('synchronous_commit') WHEN 'off' THEN"
        + " pg_catalog.set_config('synchronous_commit', 'on', true) END";
  }

  @Override
  public String onDuplicate(String keyColumn) {
    return "ON CONFLICT (" + keyColumn + ") DO UPDATE SET";
  }

  @Override
  public void limitWaits(Connection connection, Duration longest) throws SQLException {
    Jdbc.first(
        connection,
        row -> true,
        "SELECT pg_catalog.set_config('lock_timeout', least(nullif(1000 * extract(epoch FROM"
            + " pg_catalog.current_setting('lock_timeout')::interval), 0), ?)::int::text, true)",
        longest.toMillis());
  }

  @Override
  public String blockWriters(String quotedName) {
    return "LOCK TABLE " + quotedName + " IN SHARE ROW EXCLUSIVE MODE";
  }

  @Override
  public Replication replication() {
    return new PostgresReplication();
  }
}
