package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerGate;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.plan.text.ShardSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * A gate that is a table of a few rows. A committer changes one of them, and a reader locks all in
 * share mode. XA PREPARE keeps the locks of changed rows, and on MariaDB no shared ones. InnoDB
 * serves a row's waiters in order, so neither side starves.
 */
final class MySqlGate implements ServerGate {
  /** So many commits can be inside at once. */
  private static final int SLOTS = 64;

  private static final String UPSERT =
      "INSERT INTO sherd_gate VALUES (?, 1, ?, CONNECTION_ID(), UNIX_TIMESTAMP()) ON DUPLICATE KEY UPDATE"
          + " commits = commits + 1, moves = moves + ?, connection_id = CONNECTION_ID(), entered_at = UNIX_TIMESTAMP()";

  private static final int UNKNOWN_THREAD = 1094;

  private final Storage storage;
  private final boolean mariaDb;

  /** Whether the server can refuse a change to a row that is newer than the snapshot. */
  private volatile boolean checksSnapshots;

  MySqlGate(Storage storage, boolean mariaDb) {
    this.storage = storage;
    this.mariaDb = mariaDb;
  }

  @Override
  public void create(Connection connection) throws SQLException {
    storage.createInternalTable(
        connection,
        "sherd_gate",
        "slot bigint NOT NULL PRIMARY KEY, commits bigint NOT NULL, moves bigint NOT NULL, connection_id bigint NOT NULL,"
            + " entered_at bigint NOT NULL");
  }

  @Override
  public void requireUsable(Connection connection) throws SQLException {
    Jdbc.execute(
        connection, "SELECT slot, commits, connection_id, entered_at FROM sherd_gate LIMIT 0");
    if (mariaDb && !checksSnapshots) {
      checksSnapshots =
          !Jdbc.list(connection, row -> true, "SHOW VARIABLES LIKE 'innodb_snapshot_isolation'")
              .isEmpty();
    }
  }

  @Override
  public ShardSql entering(int shard, int ticket, boolean movesRows, int lanes) {
    int moves = movesRows ? 1 : 0;
    String prefix = checksSnapshots ? "SET STATEMENT innodb_snapshot_isolation = OFF FOR " : "";
    return ShardSql.of(shard, prefix + UPSERT, Math.floorMod(ticket, SLOTS), moves, moves);
  }

  /** Only REPEATABLE READ also locks the gaps, where a slot has no row yet. */
  @Override
  public List<Setting> forClosing() {
    String idle = mariaDb ? "idle_transaction_timeout" : "wait_timeout";
    return List.of(
        Setting.isolation(Connection.TRANSACTION_REPEATABLE_READ),
        Setting.restorable(
            "Sherd's gate timeouts",
            "SET SESSION innodb_lock_wait_timeout = 1, SESSION "
                + idle
                + " = "
                + IDLE_LIMIT.toSeconds(),
            "SELECT CONCAT('SET SESSION innodb_lock_wait_timeout = ', @@innodb_lock_wait_timeout,"
                + " ', SESSION # = ', @@#)".replace("#", idle)));
  }

  @Override
  public String markQuery(int lanes) {
    return "SELECT COALESCE(SUM(commits), 0) FROM sherd_gate LOCK IN SHARE MODE";
  }

  @Override
  public String marksQuery() {
    return "SELECT COALESCE(SUM(commits), 0), COALESCE(SUM(moves), 0) FROM sherd_gate LOCK IN SHARE MODE";
  }

  /** A slot whose latest version is not yet committed names a connection that is inside. */
  @Override
  public void evictIdle(Connection connection) throws SQLException {
    long limit = IDLE_LIMIT.toSeconds();
    String idle =
        "SELECT g.connection_id, g.slot, g.commits, UNIX_TIMESTAMP() - g.entered_at FROM sherd_gate g"
            + " JOIN information_schema.processlist p ON p.id = g.connection_id"
            + " WHERE p.command = 'Sleep' AND p.time >= "
            + limit;
    Jdbc.execute(connection, "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
    List<long[]> suspects =
        Jdbc.list(
            connection,
            row -> new long[] {row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4)},
            idle);
    for (long[] suspect : suspects) {
      String committed = "SELECT 1 FROM sherd_gate WHERE slot = ? AND commits >= ?";
      // A prepared branch outlives a restart, after which its connection's id is another's.
      if (Jdbc.list(connection, row -> true, committed, suspect[1], suspect[2]).isEmpty()
          && suspect[3]
              <= Jdbc.list(connection, row -> row.getLong(2), "SHOW GLOBAL STATUS LIKE 'Uptime'")
                  .get(0)) {
        kill(connection, "CONNECTION", suspect[0]);
      }
    }
  }

  static void kill(Connection connection, String what, long id) throws SQLException {
    try {
      Jdbc.execute(connection, "KILL " + what + " " + id);
    } catch (SQLException e) {
      if (e.getErrorCode() != UNKNOWN_THREAD) {
        throw e;
      }
    }
  }
}
