package dev.sherd.internal.job.move;

import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.TableCloner;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.job.JobSteps;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.query.Visibility;
import dev.sherd.internal.schema.LiveDdlContext;
import dev.sherd.internal.schema.SchemaChanger;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connections of one move, and what it does with them. It changes the schema on one session and
 * writes rows on another. With its two readers, it holds at most four connections to a shard.
 */
final class MoveSession implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(MoveSession.class);
  private static final int PLACES = 2;
  private static final Duration PARTITION_LOCK_TIMEOUT = Duration.ofSeconds(30);

  final ClusterServices cluster;
  final Metadata metadata;
  final CatalogCache cache;
  final Dialect dialect;

  /** Reads the rows that are in use. */
  final MoveReader source;

  /** Reads what has been copied. */
  final MoveReader copy;

  private final SqlEngine schema;
  private final SqlEngine rows;
  private final Set<List<Object>> createdPartitions = new HashSet<>();
  private StatementControl control;

  /** Plans from the catalog as it is under the locks. */
  @FunctionalInterface
  interface Planning {
    SchemaChange plan(DdlContext context) throws SQLException;
  }

  MoveSession(SqlEngine.Opener engines, StatementControl control) throws SQLException {
    this.schema = open(engines, PLACES);
    try {
      this.rows = open(engines, 0);
    } catch (SQLException | RuntimeException e) {
      schema.close();
      throw e;
    }
    this.cluster = schema.session().cluster();
    this.metadata = cluster.metadata();
    this.cache = metadata.catalog();
    this.dialect = cluster.dialect();
    this.control = control;
    this.source = new MoveReader(cluster, this::execution);
    this.copy = new MoveReader(cluster, this::execution);
  }

  private static SqlEngine open(SqlEngine.Opener engines, int places) throws SQLException {
    SqlEngine engine = engines.open(places);
    Session session = engine.session();
    try {
      session.transactions().defaults().setCommitMode(Options.CommitMode.ATOMIC);
      for (Setting setting : session.cluster().backend().cloner().copySettings()) {
        session.settings().configure(setting);
      }
      return engine;
    } catch (SQLException | RuntimeException e) {
      engine.close();
      throw e;
    }
  }

  void requireRunning() throws SQLException {
    JobSteps.requireRunning(cluster, control);
  }

  /** Waits until every transaction that has committed on some shard shows on all. */
  void awaitCommits() throws SQLException {
    new ReadGateway(execution()).require(Visibility.PREPARED_COMMITS);
  }

  /** A new context on the session that writes rows. */
  StatementContext execution() throws SQLException {
    requireRunning();
    return rows.newContext(control);
  }

  DdlContext context(StatementControl warnings) throws SQLException {
    return new LiveDdlContext(schema.newContext(warnings));
  }

  DdlContext context() throws SQLException {
    return context(new StatementControl());
  }

  boolean isCancelled() {
    return control.isStopped();
  }

  /** Taking a move back must go on although its statement was cancelled. */
  void ignoreCancel() {
    control = new StatementControl();
  }

  void pause(Duration duration) throws SQLException {
    long end = System.nanoTime() + duration.toNanos();
    while (System.nanoTime() - end < 0) {
      requireRunning();
      LockSupport.parkNanos(end - System.nanoTime());
    }
  }

  String quote(ObjectName table) {
    return table.quoted(dialect.syntax());
  }

  ShardSql deleteAll(int shard, ObjectName table) {
    return ShardSql.of(shard, "DELETE FROM " + quote(table));
  }

  /** Makes the change that begins a move, with a statement's retries. */
  void begin(Planning planning) throws SQLException {
    release();
    schema.attempt(
        new StatementControl(),
        execution -> {
          changeOffline(planning);
          return true;
        });
  }

  void changeOffline(Planning planning) throws SQLException {
    SchemaChanger.of(schema.session()).change(() -> planning.plan(context()));
  }

  /** Goes on to the next phase, unless the move is no longer as given. */
  void change(Move move, Planning planning) throws SQLException {
    release();
    schema.session().startStatement();
    SchemaChanger.of(schema.session())
        .changeOnline(
            () -> {
              DdlContext context = context();
              requireUnchanged(move, context.catalog());
              return planning.plan(context);
            });
  }

  private static void requireUnchanged(Move move, Catalog catalog) throws StaleCatalogException {
    Move now = catalog.move();
    if (now == null || now.owner() != move.owner() || now.phase() != move.phase()) {
      throw new StaleCatalogException("The move has gone on meanwhile.");
    }
  }

  void write(Move move, List<ShardSql> statements) throws SQLException {
    write(move, statements, null);
  }

  /**
   * Runs writes in one transaction on each shard, which first checks that this JVM owns the move.
   *
   * @param entries writes to global indexes, with which all shards must commit atomically
   */
  void write(
      Move move, List<ShardSql> statements, TableScan.@Nullable Visitor<StatementContext> entries)
      throws SQLException {
    if (statements.isEmpty()) {
      return;
    }
    Options.CommitMode mode =
        entries == null ? Options.CommitMode.SEQUENTIAL : Options.CommitMode.ATOMIC;
    rows.session().transactions().defaults().setCommitMode(mode);
    String check = "UPDATE " + move.ownerTable() + " SET writes = writes + 1 WHERE owner = ?";
    Stream<Integer> shards = statements.stream().map(ShardSql::shard).distinct().sorted();
    List<ShardSql> checks = shards.map(shard -> ShardSql.of(shard, check, move.owner())).toList();
    JobSteps.run(
        rows,
        control,
        execution -> {
          if (Arrays.stream(execution.shards().updates(checks, Access.WRITE))
              .anyMatch(count -> count == 0)) {
            throw SqlState.NOT_READY.error("Another JVM has taken the move over.");
          }
          execution.expect(Footprint.NONE);
          execution.shards().updates(statements, Access.WRITE);
          if (entries != null) {
            entries.visit(execution);
          }
          return true;
        });
  }

  /** Makes sure that partitions exist and count as used, though they may have expired. */
  void createPartitions(Move move, Table table, Collection<Placement> places) throws SQLException {
    for (Placement place : places) {
      PartitionId id = place.partition();
      if (id != null && !createdPartitions.contains(List.of(table.id(), place))) {
        ConnectionPool.Work<Boolean> create =
            connection -> {
              requireUnchanged(move, metadata.ddlLog().catchUp(connection));
              metadata.partitions().createUsed(connection, table, id, place.kind());
              return true;
            };
        metadata.locks().holding(place.shard(), PARTITION_LOCK_TIMEOUT, create);
        createdPartitions.add(List.of(table.id(), place));
      }
    }
  }

  /** Updates the backend's statistics, on a connection that a reader gives up for it. */
  void analyze(int shard, ObjectName table) throws SQLException {
    release();
    try (ShardConnection connection = cluster.pool().borrow(shard, cluster.pool().internal())) {
      connection.run(physical -> cluster.backend().cloner().analyze(physical, quote(table)));
    }
  }

  /**
   * Gives a shard the types and functions of shard 0. A failure is expected for those that it has
   * already. If it really lacks one, the statement that needs it fails later.
   */
  void shareObjects(ShardConnection connection) throws SQLException {
    TableCloner cloner = cluster.backend().cloner();
    for (String sql : cluster.pool().use(0, first -> first.call(cloner::sharedObjects))) {
      try {
        connection.execute(sql);
      } catch (SQLException e) {
        LOG.debug(
            "Shard {} did not take an object of shard 0: {}", connection.shard(), e.getMessage());
      }
    }
  }

  /** Ends the readers' snapshots. */
  void release() {
    source.release();
    copy.release();
  }

  @Override
  public void close() {
    release();
    rows.close();
    schema.close();
  }
}
