package dev.sherd.internal.exec;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.commit.Commit;
import dev.sherd.internal.diagnostics.StatementLog;
import dev.sherd.internal.metadata.FanOutLatency;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.session.Diagnostic;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.transaction.Access;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sends statements to shards for one execution, side by side where there are several. */
public final class ShardExecutor {
  private final StatementContext context;
  private final Session session;
  private final Catalog catalog;
  private final Backend backend;

  /**
   * How a query's rows are fetched.
   *
   * @param fetchSize 0 for the driver's default
   * @param maxRows 0 for all
   * @param partial whether they are partial results, all of which Sherd itself will fetch
   */
  public record Fetch(int fetchSize, long maxRows, boolean partial) {
    public static final Fetch ALL = new Fetch(0, 0);

    /** For rows that Sherd reads itself, and that may be more than memory holds. */
    public static final Fetch STREAM = new Fetch(2000, 0);

    public Fetch(int fetchSize, long maxRows) {
      this(fetchSize, maxRows, false);
    }

    /** As the application's statement asks. */
    public static Fetch of(StatementControl control) {
      return control.fetchSize() == 0 && control.maxRows() == 0
          ? ALL
          : new Fetch(control.fetchSize(), control.maxRows());
    }

    /** Returns whether the statement now differs from a new one. */
    public boolean applyTo(Statement statement) throws SQLException {
      if (fetchSize == 0 && maxRows == 0) {
        return false;
      }
      int most = (int) (maxRows > Integer.MAX_VALUE ? 0 : maxRows);
      statement.setMaxRows(most);
      statement.setFetchSize(most == 0 ? fetchSize : Math.min(most, fetchSize));
      return true;
    }
  }

  /** Does something with one connection's statements, on whichever thread. */
  @FunctionalInterface
  private interface Job {
    void run(ShardConnection connection, List<Integer> indexes) throws SQLException;
  }

  @FunctionalInterface
  private interface Connector {
    ShardConnection to(int shard, int highestShard) throws SQLException;
  }

  ShardExecutor(StatementContext context) {
    this.context = context;
    this.session = context.session();
    this.catalog = context.schema().catalog();
    this.backend = session.cluster().backend();
  }

  StatementControl control() {
    return context.control();
  }

  public Values values() {
    return backend.values();
  }

  /** An error that came while rows were being read, perhaps after the statement had returned. */
  SQLException failedLater(SQLException error) {
    return session.transactions().failed(error);
  }

  public ColumnInfo logical(ColumnInfo physical) {
    String table = catalog.toLogical(physical.table());
    boolean identity =
        catalog.lists(table)
            && catalog.tables().stream()
                .anyMatch(
                    each ->
                        each.name().name().equals(table)
                            && each.columns().stream()
                                .anyMatch(
                                    column ->
                                        column.identity() != null
                                            && column.name().equals(physical.name())));
    return physical.inTable(table, identity || physical.autoIncrement());
  }

  /** Runs a query on its shard's connection. */
  public ShardRows query(ShardSql sql, Access access, Fetch fetch) throws SQLException {
    ShardConnection connection = forQueries(sql.shard(), sql.tables(), access, fetch, sql.shard());
    context.sending(connection);
    return query(connection, sql, fetch);
  }

  /** A server streams only inside a transaction. */
  private ShardConnection forQueries(
      int shard, List<String> tables, Access access, Fetch fetch, int highestShard)
      throws SQLException {
    ShardConnection detached =
        access.writes() || fetch.fetchSize > 0 || tables.isEmpty()
            ? null
            : context.detached(
                shard, tables.get(0).startsWith(GlobalIndex.STORAGE_PREFIX) ? List.of() : tables);
    return detached != null ? detached : context.connection(shard, access, highestShard);
  }

  public ShardRows query(ShardConnection connection, ShardSql given, Fetch fetch)
      throws SQLException {
    ShardSql sql = forQuery(connection.pipelined(given));
    PreparedStatement statement = null;
    try {
      statement = connection.prepare(sql, control().scrolls());
      connection.bind(statement, sql);
      boolean tuned = fetch.applyTo(statement);
      ShardSql kept = asTheApplicationWould(statement, sql);
      control().starting(statement);
      long since = session.log().calling();
      ResultSet rows = connection.query(statement);
      called(connection, since);
      // Asking would read the rest of a result that streams.
      if (fetch.fetchSize == 0) {
        takeWarnings(connection, statement);
      }
      return new ShardRows(this, connection, kept, statement, rows, tuned);
    } catch (SQLException e) {
      throw abandon(connection, sql, statement, e);
    }
  }

  /** See {@link StatementLog#called}. */
  public void called(ShardConnection connection, long since) {
    session.log().called(connection.shard(), connection.isReplica(), since);
  }

  /** A statement that scrolls is not kept for others. */
  public ShardSql forQuery(ShardSql sql) {
    return control().scrolls() ? sql.once() : sql;
  }

  /**
   * Once a prepared statement has run often, a driver may give its values in another form, and a
   * server may stop reading its literals anew. Neither happens to a plain one. Returns the
   * statement as it is to be cached.
   */
  public ShardSql asTheApplicationWould(PreparedStatement statement, ShardSql sql)
      throws SQLException {
    return control().isPlainText() && backend.values().keepTextual(statement) ? sql.once() : sql;
  }

  /** All copies of a broadcast table give the same, and Sherd's own statements concern no one. */
  private void takeWarnings(ShardConnection connection, Statement statement) throws SQLException {
    SQLWarning warning = backend.isRemote() ? statement.getWarnings() : null;
    if (warning == null) {
      return;
    }
    if (!context.isInner()
        && (connection.shard() == 0 || context.footprint().broadcastTables().isEmpty())) {
      control().warn(warning);
      if (backend.sessions().keepsWarnings()) {
        control()
            .addConditions(
                Jdbc.list(
                    connection.connection(),
                    row ->
                        new Diagnostic(
                            row.getString(1), row.getLong(2), catalog.toLogical(row.getString(3))),
                    "SHOW WARNINGS"));
      }
    }
    statement.clearWarnings();
  }

  /** Opens one result for each statement. With a fetch size, they stream. */
  public List<ShardRows> queries(
      List<ShardSql> statements, Access access, Fetch fetch, FanOutLatency latency)
      throws SQLException {
    // A server streams only inside a transaction, and then nothing else can use that connection.
    boolean separate =
        fetch.fetchSize > 0
            && backend.isRemote()
            && !session.transactions().inTransaction()
            && statements.stream().map(ShardSql::shard).distinct().count() == statements.size();
    @Nullable ShardRows[] results = new ShardRows[statements.size()];
    List<ShardConnection> connections = new ArrayList<>();
    try {
      if (separate) {
        for (ShardSql sql : statements) {
          ShardConnection snapshot = context.snapshotOf(sql.shard());
          if (snapshot != null) {
            context.connection(sql.shard(), access, sql.shard()).retain();
          }
          connections.add(
              snapshot != null
                  ? snapshot
                  : session
                      .extras()
                      .forRead(sql.shard(), context.footprint(), context.source(access)));
        }
      } else {
        // A result that streams locks its rows as they are fetched.
        connections.addAll(
            connections(
                statements,
                !locksInOrder() || fetch.fetchSize == 0,
                (shard, highest) ->
                    forQueries(shard, tablesOn(shard, statements), access, fetch, highest)));
      }
      connections.forEach(context::sending);
      Fetch chosen =
          separate ? new Fetch(backend.streamingFetchSize(fetch.fetchSize), fetch.maxRows) : fetch;
      AtomicLong spent = new AtomicLong();
      byConnection(
          connections,
          latency.isQuick(),
          (connection, indexes) -> {
            long start = System.nanoTime();
            for (int index : indexes) {
              results[index] = query(connection, statements.get(index), chosen);
            }
            spent.addAndGet(System.nanoTime() - start);
          });
      latency.note(spent.get(), results.length);
    } catch (SQLException | RuntimeException e) {
      Rows.closeAll(Arrays.asList(results));
      throw e;
    } finally {
      // Each result has retained its own.
      if (separate) {
        connections.forEach(ShardConnection::close);
      }
    }
    return Arrays.stream(results).map(Objects::requireNonNull).toList();
  }

  private static List<String> tablesOn(int shard, List<ShardSql> statements) {
    List<String> tables = new ArrayList<>();
    for (ShardSql sql : statements) {
      if (sql.shard() == shard) {
        tables.addAll(sql.tables());
      }
    }
    return tables;
  }

  /** Runs a statement that writes nothing, and only raises an error or a notice. */
  public long raise(ShardSql sql) throws SQLException {
    return update(context.connection(sql.shard(), Access.READ), sql);
  }

  long update(ShardConnection connection, ShardSql given) throws SQLException {
    if (given.arguments().size() == 1
        && given.arguments().get(0) instanceof Argument.Streamed rows) {
      control().check();
      return connection.stream(given, rows);
    }
    ShardSql sql = connection.pipelined(given);
    PreparedStatement statement = null;
    try {
      statement = connection.prepare(sql);
      connection.bind(statement, sql);
      ShardSql kept = asTheApplicationWould(statement, sql);
      control().starting(statement);
      long since = session.log().calling();
      long count = connection.count(statement);
      called(connection, since);
      takeWarnings(connection, statement);
      control().finished(statement, connection);
      connection.giveBack(kept, statement);
      return count;
    } catch (SQLException e) {
      throw abandon(connection, sql, statement, e);
    }
  }

  /**
   * The connections for writes. Every shard must agree to take its write before the first is sent.
   */
  public List<ShardConnection> connectionsForWriting(List<ShardSql> statements, Access access)
      throws SQLException {
    boolean rising =
        IntStream.range(1, statements.size())
            .allMatch(i -> statements.get(i - 1).shard() <= statements.get(i).shard());
    List<ShardConnection> connections = connections(statements, access, rising);
    session.transactions().countWrite(statements.size());
    return connections;
  }

  private List<ShardConnection> connections(
      List<ShardSql> statements, Access access, boolean inOrder) throws SQLException {
    return connections(
        statements, inOrder, (shard, highest) -> context.connection(shard, access, highest));
  }

  /**
   * One connection for each statement.
   *
   * @param inOrder whether each shard will be done with before a higher one is begun
   */
  private static List<ShardConnection> connections(
      List<ShardSql> statements, boolean inOrder, Connector connector) throws SQLException {
    if (statements.size() == 1) {
      int only = statements.get(0).shard();
      return List.of(connector.to(only, only));
    }
    BitSet shards = new BitSet();
    statements.forEach(sql -> shards.set(sql.shard()));
    ShardConnection[] byShard = new ShardConnection[shards.length()];
    for (int shard = shards.nextSetBit(0); shard >= 0; shard = shards.nextSetBit(shard + 1)) {
      byShard[shard] = connector.to(shard, inOrder ? shard : shards.length() - 1);
    }
    List<ShardConnection> connections = new ArrayList<>(statements.size());
    statements.forEach(sql -> connections.add(byShard[sql.shard()]));
    return connections;
  }

  /** Runs writes, in order on each shard, and returns their counts. */
  public long[] updates(List<ShardSql> statements, Access access) throws SQLException {
    if (statements.isEmpty()) {
      return new long[0];
    }
    List<ShardConnection> connections = beforeUpdates(statements, access);
    long[] counts = new long[statements.size()];
    if (counts.length == 1) {
      counts[0] = update(connections.get(0), statements.get(0));
    } else {
      byConnection(
          connections,
          false,
          (connection, indexes) -> inBatches(connection, indexes, statements, counts));
    }
    return counts;
  }

  /** As {@link #updates}, for statements that suit {@link Commit#insertRepeatably}. */
  public void repeatableInserts(List<ShardSql> statements) throws SQLException {
    long[] counts = new long[statements.size()];
    byConnection(
        beforeUpdates(statements, Access.WRITE),
        false,
        (connection, indexes) ->
            session
                .transactions()
                .insertRepeatably(
                    connection,
                    indexes.stream().map(statements::get).toList(),
                    () -> inBatches(connection, indexes, statements, counts)));
  }

  private List<ShardConnection> beforeUpdates(List<ShardSql> statements, Access access)
      throws SQLException {
    List<ShardConnection> connections = connections(statements, access, locksInOrder());
    session.transactions().countWrite(statements.size());
    connections.forEach(context::sendingWrite);
    return connections;
  }

  /** Statements on different tables are independent, so those of one table can go together. */
  private void inBatches(
      ShardConnection connection, List<Integer> indexes, List<ShardSql> statements, long[] counts)
      throws SQLException {
    Map<List<String>, List<Integer>> byTable = new LinkedHashMap<>();
    indexes.forEach(
        index ->
            byTable
                .computeIfAbsent(statements.get(index).tables(), tables -> new ArrayList<>())
                .add(index));
    for (List<Integer> table : byTable.values()) {
      int from = 0;
      while (from < table.size()) {
        ShardSql first = statements.get(table.get(from));
        int to = from + 1;
        while (to < table.size() && statements.get(table.get(to)).sql().equals(first.sql())) {
          to++;
        }
        List<Integer> sameText = table.subList(from, to);
        long[] done =
            sameText.size() == 1
                ? new long[] {update(connection, first)}
                : batch(connection, sameText.stream().map(statements::get).toList());
        for (int i = 0; i < done.length; i++) {
          counts[sameText.get(i)] = done[i];
        }
        from = to;
      }
    }
  }

  private long[] batch(ShardConnection connection, List<ShardSql> sameText) throws SQLException {
    ShardSql sql = connection.planApart(sameText.get(0));
    PreparedStatement statement = null;
    try {
      statement = connection.prepare(sql);
      ShardSql kept = asTheApplicationWould(statement, sql);
      long[] counts = batch(connection, statement, sameText);
      connection.giveBack(kept, statement);
      return counts;
    } catch (SQLException e) {
      throw abandon(connection, sql, statement, e);
    }
  }

  /** Runs the entries as one batch of a statement, which the caller gives back or abandons. */
  public long[] batch(
      ShardConnection connection, PreparedStatement statement, List<ShardSql> entries)
      throws SQLException {
    for (ShardSql entry : entries) {
      connection.bind(statement, entry);
      statement.addBatch();
    }
    control().starting(statement);
    long since = session.log().calling();
    long[] counts = statement.executeLargeBatch();
    called(connection, since);
    takeWarnings(connection, statement);
    control().finished(statement, connection);
    return counts;
  }

  /** A statement that failed is not cached: sqlite-jdbc finalizes it after some errors. */
  public SQLException abandon(
      ShardConnection connection, ShardSql sql, @Nullable Statement statement, SQLException error) {
    SQLException explained = connection.explain(error, sql.tables());
    if (statement != null) {
      control().finished(statement, connection);
      Jdbc.discard(statement);
    }
    return explained;
  }

  /**
   * Whether the statement must visit its shards one by one, in rising order. Two that lock the same
   * rows on several servers then queue at the first, and cannot deadlock.
   */
  private boolean locksInOrder() {
    return context.footprint().locksRows()
        && session.transactions().inTransaction()
        && backend.locksRows();
  }

  private void byConnection(List<ShardConnection> connections, boolean inSequence, Job job)
      throws SQLException {
    Map<ShardConnection, List<Integer>> byConnection =
        new TreeMap<>(Comparator.comparingInt(ShardConnection::shard));
    for (int i = 0; i < connections.size(); i++) {
      byConnection.computeIfAbsent(connections.get(i), connection -> new ArrayList<>()).add(i);
    }
    List<Map.Entry<ShardConnection, List<Integer>>> groups = List.copyOf(byConnection.entrySet());
    if (inSequence || locksInOrder()) {
      for (Map.Entry<ShardConnection, List<Integer>> group : groups) {
        job.run(group.getKey(), group.getValue());
      }
    } else {
      session
          .cluster()
          .workers()
          .runAll(groups.size(), i -> job.run(groups.get(i).getKey(), groups.get(i).getValue()));
    }
  }
}
