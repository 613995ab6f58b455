package dev.sherd.internal.metadata;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.pool.ConnectionPool;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The record of long work, in {@code sherd_job}. It is stored beside the key counters, where no
 * transaction of the application's can hide or undo it. It only saves work and shows progress: the
 * catalog says what is unfinished, and each step can be repeated.
 */
public final class Jobs {
  private static final Duration SILENCE = Duration.ofSeconds(3);
  private static final Duration KEPT = Duration.ofDays(7);
  private static final String WHILE_RUNNING = ", updated_at = ? WHERE id = ? AND state = 'running'";

  private final ConnectionPool pool;
  private final String table;

  /**
   * One job.
   *
   * @param state running, done or failed
   * @param position how far it has got, in its own terms
   */
  public record Job(
      String id,
      String kind,
      String table,
      String object,
      String state,
      String error,
      String position,
      long done,
      long total,
      long startedAt,
      long updatedAt) {
    public boolean isRunning() {
      return state.equals("running");
    }

    public boolean isDone() {
      return state.equals("done");
    }

    public boolean hasFailed() {
      return state.equals("failed");
    }

    /** Whether its JVM seems to have died. */
    public boolean isSilent() {
      return System.currentTimeMillis() - updatedAt > SILENCE.toMillis();
    }
  }

  public Jobs(ConnectionPool pool, Storage storage) {
    this.pool = pool;
    this.table = storage.internalTable("sherd_job");
  }

  static void createTable(Connection connection, Storage storage) throws SQLException {
    storage.createInternalTable(
        connection,
        "sherd_job",
        "id KEYTEXT NOT NULL PRIMARY KEY, kind KEYTEXT NOT NULL, table_name KEYTEXT NOT NULL, object_name KEYTEXT NOT NULL,"
            + " state KEYTEXT NOT NULL, error LONGTEXT NOT NULL, position LONGTEXT NOT NULL, rows_done bigint NOT NULL,"
            + " rows_total bigint NOT NULL, started_at bigint NOT NULL, updated_at bigint NOT NULL");
  }

  public List<Job> all() throws SQLException {
    String sql = "SELECT * FROM " + table + " ORDER BY started_at";
    return pool.useCounters(
        connection -> connection.call(physical -> Jdbc.list(physical, Jobs::read, sql)));
  }

  private static Job read(ResultSet row) throws SQLException {
    return new Job(
        row.getString(1),
        row.getString(2),
        row.getString(3),
        row.getString(4),
        row.getString(5),
        row.getString(6),
        row.getString(7),
        row.getLong(8),
        row.getLong(9),
        row.getLong(10),
        row.getLong(11));
  }

  public Optional<Job> find(String id) throws SQLException {
    return all().stream().filter(job -> job.id.equals(id)).findFirst();
  }

  /** Returns the job, recorded now unless it was already. */
  public Job open(String id, String kind, String tableName, String object) throws SQLException {
    long now = now();
    if (find(id).isEmpty()) {
      update("DELETE FROM " + table + " WHERE updated_at < ?", now - KEPT.toMillis());
      try {
        String insert =
            "INSERT INTO " + table + " VALUES (?, ?, ?, ?, 'running', '', '', 0, 0, ?, ?)";
        update(insert, id, kind, tableName, object, now, now);
      } catch (SQLException raced) {
        return find(id).orElseThrow(() -> raced);
      }
    }
    return find(id).orElseThrow();
  }

  /** Takes over a job that has fallen silent, unless another JVM just did. */
  public boolean claim(Job job) throws SQLException {
    String sql = "UPDATE " + table + " SET updated_at = ? WHERE id = ? AND updated_at = ?";
    return job.isSilent() && update(sql, now(), job.id, job.updatedAt) == 1;
  }

  public void report(String id, String position, long done, long total) throws SQLException {
    String set = " SET position = ?, rows_done = ?, rows_total = ?";
    update("UPDATE " + table + set + WHILE_RUNNING, position, done, total, now(), id);
  }

  /** Ends a job, with null or with what made it fail. */
  public void end(String id, @Nullable String error) throws SQLException {
    String sql = "UPDATE " + table + " SET state = ?, error = ?" + WHILE_RUNNING;
    update(sql, error == null ? "done" : "failed", error == null ? "" : error, now(), id);
  }

  private static long now() {
    return System.currentTimeMillis();
  }

  private int update(String sql, Object... values) throws SQLException {
    return pool.useCounters(
        connection -> connection.call(physical -> Jdbc.update(physical, sql, values)));
  }
}
