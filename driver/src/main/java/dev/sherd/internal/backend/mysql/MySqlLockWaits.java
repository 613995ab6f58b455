package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.LockWaits;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * InnoDB's waits for rows, which need the PROCESS privilege. The server answers from a cache that
 * it fills anew only when no one has read it for 100 ms.
 *
 * @param mariaDb tells whether the server is MariaDB, once the backend has started
 */
record MySqlLockWaits(BooleanSupplier mariaDb) implements LockWaits {
  /** The errors for a privilege or a table that is missing. */
  private static final Set<Integer> DENIED = Set.of(1109, 1142, 1146, 1227);

  private static final String STAMP = "sherd look ";

  /**
   * MariaDB gives all transactions that have only shared locks the id 0, so those are told apart by
   * the lock that they wait for, and by their database.
   */
  private static final String MARIADB =
      """
      SELECT r.trx_mysql_thread_id, b.trx_mysql_thread_id, b.trx_id <> 0, NULL
      FROM information_schema.innodb_lock_waits w
      JOIN information_schema.innodb_trx r
        ON r.trx_id = w.requesting_trx_id AND r.trx_requested_lock_id = w.requested_lock_id
      JOIN information_schema.innodb_trx b ON b.trx_id = w.blocking_trx_id AND b.trx_lock_structs > 0
      WHERE b.trx_mysql_thread_id <> r.trx_mysql_thread_id AND (b.trx_id <> 0 OR b.trx_mysql_thread_id IN
        (SELECT id FROM information_schema.processlist WHERE db = DATABASE()))""";

  private static final String MYSQL =
      """
      SELECT r.trx_mysql_thread_id, b.trx_mysql_thread_id, 1, NULL
      FROM performance_schema.data_lock_waits w
      JOIN information_schema.innodb_trx r ON r.trx_id = w.requesting_engine_transaction_id
      JOIN information_schema.innodb_trx b ON b.trx_id = w.blocking_engine_transaction_id""";

  @Override
  public long connectionId(Connection connection) throws SQLException {
    return Jdbc.list(connection, row -> row.getLong(1), "SELECT CONNECTION_ID()").get(0);
  }

  /** Only the server's refusal tells, and a query with no rows does not reach that check. */
  @Override
  public boolean areVisible(Connection connection) throws SQLException {
    try {
      Jdbc.execute(connection, "SHOW ENGINE INNODB MUTEX");
      return mariaDb.getAsBoolean()
          || Jdbc.list(
                  connection,
                  row -> row.getBoolean(1),
                  "SELECT @@performance_schema, count(*) FROM performance_schema.data_lock_waits")
              .get(0);
    } catch (SQLException e) {
      if (!DENIED.contains(e.getErrorCode())) {
        throw e;
      }
      return false;
    }
  }

  /** The cache shows the query that filled it, so each query begins with a text of its own. */
  @Override
  public View read(Connection connection) throws SQLException {
    String sql =
        "SELECT 0, 0, '%s%d' = '', LEFT(trx_query, 50) FROM information_schema.innodb_trx WHERE trx_query LIKE 'SELECT 0, 0, _%s%%' UNION ALL %s"
            .formatted(STAMP, System.nanoTime(), STAMP, mariaDb.getAsBoolean() ? MARIADB : MYSQL);
    Set<String> stamps = new TreeSet<>();
    Set<Wait> waits = new LinkedHashSet<>();
    Jdbc.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
    try {
      Jdbc.forEach(
          connection,
          sql,
          row -> {
            if (row.getString(4) != null) {
              stamps.add(row.getString(4));
            } else {
              waits.add(new Wait(row.getLong(1), row.getLong(2), row.getBoolean(3)));
            }
          });
    } finally {
      Jdbc.execute(connection, "ROLLBACK");
    }
    Map<Long, Long> candidates =
        waits.stream()
            .filter(wait -> !wait.certain())
            .collect(Collectors.groupingBy(Wait::waiter, Collectors.counting()));
    return new View(
        waits.stream()
            .map(
                wait ->
                    new Wait(
                        wait.waiter(),
                        wait.blocker(),
                        wait.certain() || candidates.getOrDefault(wait.waiter(), 0L) == 1))
            .toList(),
        stamps.toString());
  }

  @Override
  public void cancel(Connection connection, long id) throws SQLException {
    MySqlGate.kill(connection, "QUERY", id);
  }

  /** It locks a gap that no one inserts into, and that gives the transaction an id. */
  @Override
  public @Nullable String identifying() {
    return mariaDb.getAsBoolean() ? "SELECT 1 FROM sherd_shard WHERE id = 0 FOR UPDATE" : null;
  }

  @Override
  public boolean detectsAtOnce() {
    return true;
  }
}
