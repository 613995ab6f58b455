package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.PlanStep;
import dev.sherd.internal.cluster.Schema;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.PlanServices;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.SherdFunction;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.session.Control;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.sql.Types;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One try at running one statement: what its plan may ask for, and what its steps share. */
final class Execution implements PlanServices {
  final Engine engine;
  final Session session;
  final Cluster cluster;
  final Control control;
  final Runner runner;
  final Freshness freshness;
  final SessionValues remembered;
  final Schema schema;

  /** Those that the statement names. Only the session's own connection has them. */
  Map<String, Table> temporaryTables = Map.of();

  private final Namespace namespace;
  private Schema.@Nullable Planned planned;
  private @Nullable Map<List<Object>, Argument.Fetched> evaluated;
  private Session.Access readAccess = Session.Access.READ;
  private @Nullable IndexReader indexReader;
  private @Nullable Cascades cascades;
  private boolean inner;

  /** The keys that an explanation has pretended to take; null when the statement really runs. */
  private @Nullable Map<Sequence, Integer> pretended;

  Execution(Engine engine, SessionValues remembered, Control control, Freshness.Attempts attempts)
      throws SQLException {
    this.engine = engine;
    this.session = engine.session();
    this.cluster = session.cluster();
    this.control = control;
    this.remembered = remembered;
    this.schema = session.view().schema();
    this.namespace = session.view().namespace(schema.catalog());
    this.runner = new Runner(session, control, schema.catalog());
    this.freshness = new Freshness(session, schema, attempts);
  }

  /** The arguments of the plan's run. */
  @SuppressWarnings("NullAway") // The engine has checked that every parameter is set.
  PlanContext start(Schema.Planned plan, @Nullable Argument[] arguments) {
    planned = plan;
    session.expect(plan.plan().footprint());
    return new PlanContext(this, arguments)
        .computing(plan.plan().firstComputed(), plan.plan().computed());
  }

  /**
   * Whether it can run its plan again, as a new one would: the catalog and the search path are the
   * same.
   */
  @SuppressWarnings("ReferenceEquality") // A session keeps one namespace until it changes.
  boolean renew() throws SQLException {
    evaluated = null;
    return schema == session.view().schema()
        && namespace == session.view().namespace(schema.catalog());
  }

  Schema.Planned planned() {
    return requireNonNull(planned);
  }

  /** One try at a statement that Sherd runs on behalf of this one. */
  Execution inner(Freshness.Attempts attempts, Session.Access access) throws SQLException {
    Execution execution = new Execution(engine, new SessionValues(session), control, attempts);
    execution.cascades = cascades();
    execution.readAccess = access;
    execution.inner = true;
    return execution;
  }

  void took(PlanStep step) {
    if (!inner) {
      session.trace().took(step);
    }
  }

  void lookedUpPlan(boolean found) {
    if (!inner) {
      session.trace().lookedUpPlan(found);
    }
  }

  boolean isInner() {
    return inner;
  }

  Cascades cascades() {
    if (cascades == null) {
      cascades = new Cascades(this);
    }
    return cascades;
  }

  IndexReader indexReader() {
    if (indexReader == null) {
      indexReader = new IndexReader(this);
    }
    return indexReader;
  }

  /**
   * Runs a write, with all that depends on it. One to a broadcast table takes its turn first, so
   * that it is routed in that turn.
   */
  <T> T write(Schema.Planned plan, Session.Work<T> write) throws SQLException {
    Footprint footprint = plan.plan().footprint();
    ServerCommits server = cluster.shardCount() == 1 ? null : cluster.backend().serverCommits();
    session.beginWriting();
    if ((footprint.broadcastTables().isEmpty() || server == null) && !footprint.hasDependents()) {
      return write.run();
    }
    readForWrite();
    return session
        .scopes()
        .asOneStatement(
            () -> {
              if (server != null) {
                session.lockCopies(footprint.broadcastTables(), server);
              }
              T result = write.run();
              if (!inner) {
                cascades().finish();
              }
              return result;
            });
  }

  /** Tells the global indexes, the foreign keys and a move of rows that have been written. */
  void changed(Table table, List<RowChange> changes) throws SQLException {
    new MoveLog(this, table).noteRows(changes);
    new IndexWriter(this, table).apply(changes);
    cascades().changed(table, changes);
  }

  /** From now on no key is taken. */
  void pretend() {
    pretended = new HashMap<>();
  }

  /** From now on what is read is read in order to be written. */
  void readForWrite() {
    readAccess = Session.Access.READ_FOR_WRITE;
  }

  Session.Access readAccess() {
    return readAccess;
  }

  boolean has(Dialect.Trait trait) {
    return cluster.dialect().has(trait);
  }

  /** Applies {@code sherd.scatter} to a statement that no filter narrows. */
  void guardScatter(BitSet shards, String reason) throws SQLException {
    Options.ScatterMode mode = cluster.options().scatter();
    if (mode != Options.ScatterMode.ALLOW
        && pretended == null
        && !inner
        && shards.cardinality() >= Math.max(2, ring().ownerCount())) {
      String problem = "The statement must visit every shard, because " + reason + ". ";
      if (mode == Options.ScatterMode.REFUSE) {
        throw SqlState.REFUSED.error(problem + "Add such a filter, or set sherd.scatter=allow.");
      }
      control.warn(problem + "This is reported under sherd.scatter=warn.");
      LoggerFactory.getLogger(Execution.class)
          .warn("{}This is reported under sherd.scatter=warn.", problem);
    }
  }

  SQLException pastGatherLimit(String what, String cure) {
    return SqlState.PAST_LIMIT.error(
        "The statement would pull together more than "
            + cluster.options().maxGatherRows()
            + " rows; the limit was reached with "
            + what
            + ". "
            + cure
            + ", or raise sherd.maxGatherRows.");
  }

  @Override
  public Namespace namespace() {
    return namespace;
  }

  @Override
  public ZoneId zone() {
    return cluster.zone();
  }

  @Override
  public int anyShard() throws SQLException {
    return session.anyShard();
  }

  @Override
  public Partitions partitions(Table table, int shard) throws SQLException {
    return freshness.state(shard).of(table.id());
  }

  @Override
  public @Nullable PartitionId edge(Table table) {
    return cluster.view().edge(table);
  }

  @Override
  public void reliesOnAbsence(int shard) {
    freshness.reliesOn(shard);
  }

  @Override
  public @Nullable Collection<IndexLookup.RowLocation> lookUp(
      GlobalIndex index, List<ShardSql> statements) throws SQLException {
    return indexReader().lookUp(index, statements);
  }

  @Override
  public boolean enforcesForeignKeys() throws SQLException {
    return session.view().enforcesForeignKeys();
  }

  @Override
  public Argument scalar(ReadPlan query, PlanContext context) throws SQLException {
    try (Rows rows = new Querier(this).open(query, context, Runner.Fetch.ALL, false)) {
      return rows.next() ? rows.fetch(1) : Argument.Bound.of(null);
    }
  }

  @Override
  public Argument.Fetched evaluate(String expression, Argument argument) throws SQLException {
    evaluated = evaluated == null ? new HashMap<>() : evaluated;
    List<Object> key = List.of(expression, argument);
    Argument.Fetched value = evaluated.get(key);
    if (value == null) {
      value = ask(expression, argument);
      evaluated.put(key, value);
    }
    return value;
  }

  private Argument.Fetched ask(String expression, Argument argument) throws SQLException {
    ShardSql sql =
        Template.of("SELECT " + expression, namespace.syntax())
            .fill(anyShard(), new PlanContext(this, new Argument[] {argument}), List.of());
    try (Rows rows = runner.query(session.peek(sql.shard()), sql, Runner.Fetch.ALL)) {
      rows.next();
      return rows.fetch(1);
    }
  }

  @Override
  public Argument call(SherdFunction function, @Nullable Sequence sequence, List<Argument> operands)
      throws SQLException {
    if (pretended != null && sequence != null && function.generates()) {
      return Argument.Bound.of(
          cluster.counters().peek(sequence, pretended.merge(sequence, 1, Integer::sum) - 1));
    }
    if (pretended != null && function == SherdFunction.SET_CONFIG) {
      return Argument.Bound.of("");
    }
    if (function == SherdFunction.LAST_VALUE && !remembered.hasLastValue()) {
      ShardSql own = ShardSql.of(0, "SELECT lastval()");
      return Argument.Bound.of(
          session.link(0, Session.Access.READ).first(own, row -> row.getLong(1)));
    }
    Object value = remembered.call(function, sequence, operands);
    // PostgreSQL must be free to read a UUID as text or as a uuid.
    return function == SherdFunction.UUID && has(Dialect.Trait.KEYS_ARE_WHOLE_ROWS)
        ? new Argument.Bound(Argument.Setter.TYPED_OBJECT, value, Types.OTHER, null)
        : Argument.Bound.of(value);
  }

  @Override
  public void advancePast(Sequence sequence, long key) throws SQLException {
    if (pretended == null) {
      cluster.counters().advancePast(sequence, key);
    }
  }

  @Override
  public @Nullable List<Argument> elements(Argument array) throws SQLException {
    return cluster.backend().elements(array);
  }

  /** Waits for the commits that show on some shards and are only prepared on others. */
  void awaitCommits() throws SQLException {
    if (cluster.backend().has(Backend.Trait.SERVER)) {
      int[] shards = ring().shards();
      cluster.workers().runAll(shards.length, i -> cluster.commits().awaitPrepared(shards[i]));
    }
  }

  Ring ring() {
    return schema.catalog().ring();
  }
}
