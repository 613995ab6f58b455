package dev.sherd.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Parameters;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One physical connection with its prepared statements. Its errors name the shard and logical
 * tables. Used by one thread at a time.
 */
public final class Link implements AutoCloseable {
  private static final int MOST_STATEMENTS = 512;

  private static final long IDLE_NANOS = 1_000_000_000;

  private final int shard;
  private final Connection connection;
  private final ShardErrors errors;
  private final Backend backend;

  /** Least recently used first. */
  private final Map<String, Kept> kept = new LinkedHashMap<>(16, 0.75f, true);

  private static final class Kept {
    final PreparedStatement statement;
    boolean lent;

    Kept(PreparedStatement statement) {
      this.statement = statement;
    }
  }

  private boolean autoCommit = true;
  private long lastUsed = System.nanoTime();
  private @Nullable Duration deadlockAfter;
  private long suspectedSince;
  private volatile boolean closed;

  /** Works on a physical connection. */
  @FunctionalInterface
  public interface Call<T> {
    T on(Connection connection) throws SQLException;
  }

  /** Looks for something on a physical connection. */
  @FunctionalInterface
  public interface Search<T> {
    @Nullable T on(Connection connection) throws SQLException;
  }

  /** Works on a physical connection, and returns nothing. */
  @FunctionalInterface
  public interface Action {
    void on(Connection connection) throws SQLException;
  }

  Link(int shard, Connection connection, ShardErrors errors, Backend backend) {
    this.shard = shard;
    this.connection = connection;
    this.errors = errors;
    this.backend = backend;
  }

  public int shard() {
    return shard;
  }

  public Connection connection() {
    return connection;
  }

  public boolean isClosed() {
    return closed;
  }

  public <T> T call(Call<T> call) throws SQLException {
    return requireNonNull(find(call::on));
  }

  /** As {@link #call}, for something that may not be there. */
  public <T> @Nullable T find(Search<T> search) throws SQLException {
    try {
      return search.on(connection);
    } catch (SQLException e) {
      throw explain(e, List.of());
    }
  }

  public void run(Action action) throws SQLException {
    try {
      action.on(connection);
    } catch (SQLException e) {
      throw explain(e, List.of());
    }
  }

  public void execute(String sql) throws SQLException {
    run(physical -> Jdbc.execute(physical, sql));
  }

  public boolean autoCommit() {
    return autoCommit;
  }

  public void setAutoCommit(boolean on) throws SQLException {
    if (autoCommit != on) {
      run(physical -> physical.setAutoCommit(on));
      autoCommit = on;
    }
  }

  /** Whether it has been unused for long enough that its server may have gone away meanwhile. */
  public boolean wakes(long now) {
    boolean slept = now - lastUsed > IDLE_NANOS;
    lastUsed = now;
    return slept;
  }

  /** Runs work in a transaction of its own, on a link that is in none. */
  public <T> T inTransaction(Call<T> work) throws SQLException {
    setAutoCommit(false);
    try {
      T result = call(work);
      run(Connection::commit);
      setAutoCommit(true);
      return result;
    } catch (SQLException | RuntimeException e) {
      try {
        run(Connection::rollback);
        setAutoCommit(true);
      } catch (SQLException lost) {
        e.addSuppressed(lost);
        close();
      }
      throw e;
    }
  }

  /** A statement for the caller's use alone, until {@link #giveBack}. */
  public PreparedStatement borrow(ShardSql sql) throws SQLException {
    Kept found = sql.reusable() ? kept.get(sql.sql()) : null;
    if (found == null || found.lent) {
      return connection.prepareStatement(sql.sql());
    }
    found.lent = true;
    return found.statement;
  }

  public void bind(PreparedStatement statement, ShardSql sql) throws SQLException {
    Parameters.bind(statement, sql.arguments(), backend.values());
  }

  public void giveBack(ShardSql sql, PreparedStatement statement) throws SQLException {
    Kept found = closed || !sql.reusable() ? null : kept.get(sql.sql());
    if (found != null && found.statement.equals(statement)) {
      found.lent = false;
    } else if (closed || !sql.reusable() || (found != null && !found.lent)) {
      statement.close();
    } else {
      // One that is still lent may have failed and been closed, so this takes its place.
      kept.put(sql.sql(), new Kept(statement));
      if (kept.size() > MOST_STATEMENTS) {
        Iterator<Kept> eldest = kept.values().iterator();
        discard(eldest.next());
        eldest.remove();
      }
    }
  }

  private static void discard(Kept each) {
    if (!each.lent) {
      Jdbc.discard(each.statement);
    }
  }

  /** Makes the backend describe its statements afresh, after a change of the schema. */
  public void forgetStatements() {
    kept.values().forEach(Link::discard);
    kept.clear();
  }

  /** The first row of a query that runs often, or null if there is none. */
  public <T> @Nullable T first(ShardSql sql, Values.Reader<T> reader) throws SQLException {
    return this.<@Nullable T>use(
        sql,
        statement -> {
          try (ResultSet rows = statement.executeQuery()) {
            return rows.next() ? reader.read(rows) : null;
          }
        });
  }

  /** Visits the rows of a query that runs often. */
  public void forEach(ShardSql sql, Jdbc.Visitor visitor) throws SQLException {
    use(
        sql,
        statement -> {
          try (ResultSet rows = statement.executeQuery()) {
            while (rows.next()) {
              visitor.visit(rows);
            }
            return true;
          }
        });
  }

  /** Runs a write that runs often. Any rows that it returns are ignored. */
  public void update(ShardSql sql) throws SQLException {
    use(sql, PreparedStatement::execute);
  }

  public void update(String sql, Object... values) throws SQLException {
    update(ShardSql.of(shard, sql, values));
  }

  @FunctionalInterface
  private interface Use<T extends @Nullable Object> {
    T of(PreparedStatement statement) throws SQLException;
  }

  private <T extends @Nullable Object> T use(ShardSql sql, Use<T> use) throws SQLException {
    PreparedStatement statement = null;
    try {
      statement = borrow(sql);
      bind(statement, sql);
      T result = use.of(statement);
      giveBack(sql, statement);
      return result;
    } catch (SQLException e) {
      Jdbc.discard(statement);
      throw explain(e, sql.tables());
    }
  }

  /**
   * From now on, a lock wait that fails after this long counts as a deadlock across shards. One
   * that fails sooner met the application's own time-out or NOWAIT.
   *
   * @param limit null if none does
   */
  public void suspectDeadlockAfter(@Nullable Duration limit) {
    deadlockAfter = limit;
    suspectedSince = System.nanoTime();
  }

  /** A backend's error as the application should see it. A lost connection closes this link. */
  public SQLException explain(SQLException error, List<String> tables) {
    boolean lost = errors.losesConnection(error);
    if (lost) {
      close();
    }
    Duration limit = deadlockAfter;
    if (limit != null
        && System.nanoTime() - suspectedSince >= limit.toNanos()
        && backend.classify(error) == Failure.BUSY) {
      return errors.explain(
          SqlState.ROLLED_BACK.error(
              "A transaction that holds locks on another shard waited "
                  + limit.toMillis()
                  + " ms for one here, which may be a deadlock. Lock rows in one order, or raise"
                  + " sherd.deadlockTimeout.",
              error),
          shard,
          tables,
          false);
    }
    return errors.explain(error, shard, tables, lost);
  }

  /** Closing the connection closes its statements. */
  @Override
  public void close() {
    closed = true;
    Jdbc.discard(connection);
  }
}
