package dev.sherd.internal.backend.mysql;

import static java.util.Objects.requireNonNull;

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
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The part of MariaDB and MySQL in transactions that span shards.
 *
 * @param mariaDb tells whether the server is MariaDB, once the backend has started
 */
record MySqlCommits(BooleanSupplier mariaDb) implements ServerCommits {
  /** MySQL's errors for an XA RECOVER without the privilege. */
  private static final Set<Integer> DENIED = Set.of(1227, 1401);

  @Override
  public boolean startsBranchesEarly() {
    return true;
  }

  @Override
  public @Nullable String obstacle(Connection connection) throws SQLException {
    try {
      Jdbc.execute(connection, "XA RECOVER");
      return null;
    } catch (SQLException e) {
      if (!DENIED.contains(e.getErrorCode())) {
        throw e;
      }
      return "this user cannot list prepared transactions. Grant it XA_RECOVER_ADMIN on every"
          + " shard's server.";
    }
  }

  @Override
  public Branches branches(Connection connection, String cluster, int shard) throws SQLException {
    return new MySqlBranches(
        cluster,
        shard,
        requireNonNull(Jdbc.first(connection, row -> row.getString(1), "SELECT DATABASE()")));
  }

  @Override
  public ServerGate gate(Storage storage) {
    return new MySqlGate(storage, mariaDb.getAsBoolean());
  }

  @Override
  public LockWaits waits() {
    return new MySqlLockWaits(mariaDb);
  }

  @Override
  public String onDuplicate(String keyColumn) {
    return "ON DUPLICATE KEY UPDATE";
  }

  @Override
  public void limitWaits(Connection connection, Duration longest) throws SQLException {
    String seconds = Long.toString(longest.plusMillis(999).toSeconds());
    Jdbc.execute(
        connection,
        ("SET @sherd_row_wait = @@innodb_lock_wait_timeout, @sherd_table_wait = @@lock_wait_timeout,"
                + " SESSION innodb_lock_wait_timeout = CAST(LEAST(@@innodb_lock_wait_timeout, #) AS UNSIGNED),"
                + " SESSION lock_wait_timeout = CAST(LEAST(@@lock_wait_timeout, #) AS UNSIGNED)")
            .replace("#", seconds));
  }

  @Override
  public void liftLimit(Connection connection) throws SQLException {
    Jdbc.execute(
        connection,
        "SET SESSION innodb_lock_wait_timeout = @sherd_row_wait, SESSION lock_wait_timeout = @sherd_table_wait");
  }

  /** Only this level locks the gaps between rows, which keeps inserts out. */
  @Override
  public int isolationToBlockWriters() {
    return Connection.TRANSACTION_REPEATABLE_READ;
  }

  @Override
  public String blockWriters(String quotedName) {
    return "SELECT count(*) FROM " + quotedName + " FOR UPDATE";
  }

  @Override
  public Replication replication() {
    return new MySqlReplication(mariaDb.getAsBoolean());
  }
}
