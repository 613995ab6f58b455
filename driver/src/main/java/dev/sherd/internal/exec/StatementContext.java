package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.diagnostics.PlanStep;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.metadata.Schema;
import dev.sherd.internal.metadata.ShardState;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.PlanServices;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.SherdFunction;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.plan.text.TemplateArguments;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.session.ServerChoice;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.session.SessionValues;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.Isolation;
import dev.sherd.internal.transaction.StatementAtomicity;
import dev.sherd.internal.transaction.TransactionManager;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One try at running one statement: what its plan may ask for, and what its steps share. */
public final class StatementContext implements PlanServices {
  private final SqlEngine engine;
  private final Session session;
  private final ClusterServices cluster;
  private final ShardExecutor shards;
  private final Freshness freshness;
  private final SessionValues values;
  private final Schema schema;
  private final Namespace namespace;

  private StatementControl control;

  /** Null unless Sherd runs this statement on behalf of another. */
  private @Nullable StatementContext outer;

  private @Nullable Map<Class<?>, Object> attachments;
  private Map<String, Table> temporaryTables = Map.of();
  private Footprint footprint = Footprint.NONE;
  private SessionEffect effect = SessionEffect.NONE;
  private boolean effectOnEveryShard;
  private @Nullable CachedPlan planned;
  private @Nullable Map<List<Object>, Argument.Fetched> evaluated;
  private Access readAccess = Access.READ;
  private @Nullable ReadView view;
  private @Nullable ConnectionWatch watch;
  private @Nullable Consumer<ShardConnection> beforeWrites;
  private boolean guidesLocks;
  private boolean warnedOfScatter;
  private boolean readsLatest;
  private @Nullable String sourceLock;

  /** How many keys of each sequence EXPLAIN has peeked at; null when the statement really runs. */
  private @Nullable Map<Sequence, Integer> peekedKeys;

  public StatementContext(
      SqlEngine engine, SessionValues values, StatementControl control, Freshness.Attempts attempts)
      throws SQLException {
    this.engine = engine;
    this.session = engine.session();
    this.cluster = session.cluster();
    this.control = control;
    this.values = values;
    this.schema = session.view().schema();
    this.namespace = session.view().namespace(schema.catalog());
    this.shards = new ShardExecutor(this);
    this.freshness = new Freshness(session, schema, attempts);
  }

  public SqlEngine engine() {
    return engine;
  }

  public Session session() {
    return session;
  }

  public ClusterServices cluster() {
    return cluster;
  }

  public Backend backend() {
    return cluster.backend();
  }

  public Dialect dialect() {
    return cluster.dialect();
  }

  public Syntax syntax() {
    return cluster.dialect().syntax();
  }

  public Catalog catalog() {
    return schema.catalog();
  }

  public TransactionManager transactions() {
    return session.transactions();
  }

  public StatementAtomicity atomicity() {
    return session.atomicity();
  }

  public StatementControl control() {
    return control;
  }

  public ShardExecutor shards() {
    return shards;
  }

  public Freshness freshness() {
    return freshness;
  }

  /** What the connection remembers of its keys and counts. */
  public SessionValues values() {
    return values;
  }

  public Schema schema() {
    return schema;
  }

  /** The temporary tables that the statement names. Only the session's own connection has them. */
  public Map<String, Table> temporaryTables() {
    return temporaryTables;
  }

  public void setTemporaryTables(Map<String, Table> tables) {
    temporaryTables = tables;
  }

  public Footprint footprint() {
    return footprint;
  }

  /** Says what the work may lock or change from now on. */
  public void expect(Footprint expected) {
    footprint = expected;
  }

  /** Says how a statement that has no plan depends on shard 0's connection. */
  public void expect(SessionEffect expected) {
    effect = expected;
  }

  /** The shard's connection, ready for one statement. Ask again before the next. */
  public ShardConnection connection(int shard, Access access) throws SQLException {
    ShardConnection connection = connection(shard, access, shard);
    connection.flush();
    return connection;
  }

  /**
   * As {@link #connection(int, Access)}, for a statement that can carry what must be sent first.
   */
  public ShardConnection unflushed(int shard, Access access) throws SQLException {
    return connection(shard, access, shard);
  }

  /** What the connection must send first travels with the statement, if that is run through it. */
  ShardConnection connection(int shard, Access access, int highestShard) throws SQLException {
    ShardConnection snapshot = snapshotOf(shard);
    if (snapshot != null) {
      session.log().visits(shard);
      session.readAside(shard, footprint);
      return snapshot.join(TimeLimits.current());
    }
    ShardConnection connection =
        session.connection(shard, access, footprint, highestShard, source(access));
    if (effect != SessionEffect.NONE && (shard == 0 || effectOnEveryShard)) {
      session.allowFor(effect, connection);
    }
    if (effect != SessionEffect.NONE || watch != null) {
      transactions().actsOn(shard);
    }
    if (watch != null) {
      watch.beforeUse(connection);
    }
    return connection;
  }

  /** Which server may run what the statement sends next. */
  ServerChoice source(Access access) {
    if (access != Access.READ
        || footprint.locksRows()
        || effect.compareTo(SessionEffect.READS_TRANSACTION) > 0) {
      return ServerChoice.PRIMARY;
    }
    if (footprint.kind() == Footprint.Kind.UTILITY) {
      return ServerChoice.JOINED;
    }
    return isInner() || (view != null && !view.mayLag())
        ? ServerChoice.CURRENT_REPLICA
        : ServerChoice.RECENT_REPLICA;
  }

  /** See {@link Session#detached}. */
  @Nullable ShardConnection detached(int shard, List<String> tables) throws SQLException {
    return footprint.isPlainQuery()
            && effect == SessionEffect.NONE
            && watch == null
            && snapshotOf(shard) == null
        ? session.detached(shard, tables, footprint, source(Access.READ))
        : null;
  }

  @Nullable ShardConnection snapshotOf(int shard) {
    return view == null || footprint.kind() != Footprint.Kind.QUERY ? null : view.snapshotOf(shard);
  }

  /** Call it just before a query is sent. */
  void sending(ShardConnection connection) {
    if (view != null && footprint.kind() == Footprint.Kind.QUERY) {
      view.sending(connection);
    }
  }

  /** Has the connections of each write from now on shown to this, just before it is sent. */
  public void beforeWrites(@Nullable Consumer<ShardConnection> listener) {
    beforeWrites = listener;
  }

  void sendingWrite(ShardConnection connection) {
    if (beforeWrites != null) {
      beforeWrites.accept(connection);
    }
  }

  /** What keeps its plain reads consistent. Null for a statement whose locks must do that. */
  public @Nullable ReadView view() {
    if (view == null && !isInner() && planned != null && session.snapshots().isEnabled()) {
      view = new ReadView(this, freshness.retries());
    }
    return view;
  }

  /**
   * Says whether plain reads from now on only find the rows that the statement will lock. Their
   * view is then not checked, and on InnoDB they neither use nor start the transaction's snapshot.
   */
  public void guideLocks(boolean on) throws SQLException {
    guidesLocks = on;
    readsLatest =
        on
            && backend().transactions().writesSee() == TransactionRules.WritesSee.LATEST_ROWS
            && transactions().inTransaction()
            && session.settings().isolation() == Isolation.REPEATABLE_READ;
  }

  /** Gives the plain reads from now on this locking clause, or none. */
  public void lockSourcesWith(@Nullable String clause) {
    sourceLock = clause;
  }

  public @Nullable String sourceLock() {
    return sourceLock;
  }

  public boolean guidesLocks() {
    return guidesLocks;
  }

  public boolean readsLatest() {
    return readsLatest;
  }

  /** See {@link ReadView#verify}. */
  public void verifyReads() throws SQLException {
    if (view != null) {
      view.verify();
    }
  }

  /** The view, if the statement has needed one. */
  public @Nullable ReadView usedView() {
    return view;
  }

  boolean readsTransaction() {
    return effect.needsOwnTransaction();
  }

  /** Whether the statement may change the state of each connection that runs it. */
  boolean hasSessionEffect() {
    return effectOnEveryShard || isWatched();
  }

  void watchWith(ConnectionWatch given) {
    watch = given;
  }

  /** Whether its code must run on the session's own connections, and so not on scratch tables. */
  public boolean isWatched() {
    return watch != null && watch.needsOwnConnections();
  }

  /** The state that a higher package keeps for this statement. It is made when first asked for. */
  public <T> T attachment(Class<T> type, Function<StatementContext, T> maker) {
    attachments = attachments == null ? new HashMap<>() : attachments;
    T state = type.cast(attachments.get(type));
    if (state == null) {
      state = maker.apply(this);
      attachments.put(type, state);
    }
    return state;
  }

  /** The statement that the application sent, on whose behalf this one runs; or else this one. */
  public StatementContext outermost() {
    return outer == null ? this : outer.outermost();
  }

  /** Begins a run of the plan, and returns its arguments. */
  @SuppressWarnings("NullAway") // The engine has checked that every parameter is set.
  public PlanContext start(CachedPlan plan, @Nullable Argument[] arguments) throws SQLException {
    if (!plan.equals(planned)) {
      for (int i = 0; i < plan.plan().footprint().lockedTables().size(); i++) {
        new NamedTableLocks(this).await(plan.plan().footprint().lockedTables().get(i));
      }
    }
    planned = plan;
    footprint = plan.plan().footprint();
    effect = plan.effect();
    effectOnEveryShard =
        effect == SessionEffect.KEEPS_STATE
            && !(plan.plan().step() instanceof Plan.PassThrough)
            && !(plan.plan().step() instanceof ReadPlan.NamedLocks);
    return new PlanContext(this, arguments)
        .computing(plan.plan().firstComputed(), plan.plan().computed());
  }

  /**
   * Whether it can run its plan again for this statement, as a new one would: the catalog and the
   * search path are the same.
   */
  @SuppressWarnings("ReferenceEquality") // A session keeps one namespace until it changes.
  public boolean renew(StatementControl next) throws SQLException {
    control = next;
    evaluated = null;
    return schema == session.view().schema()
        && namespace == session.view().namespace(schema.catalog());
  }

  public CachedPlan planned() {
    return requireNonNull(planned);
  }

  /** One try at a statement that Sherd runs on behalf of this one. */
  public StatementContext inner(Freshness.Attempts attempts, Access access) throws SQLException {
    StatementContext execution =
        new StatementContext(engine, new SessionValues(session), control, attempts);

    execution.readAccess = access;
    execution.outer = this;
    execution.guidesLocks = guidesLocks;
    execution.readsLatest = readsLatest;
    return execution;
  }

  public void took(PlanStep step) {
    if (!isInner()) {
      session.log().took(step);
    }
  }

  public void lookedUpPlan(boolean found) {
    if (!isInner()) {
      session.log().lookedUpPlan(found);
    }
  }

  public boolean isInner() {
    return outer != null;
  }

  /** Whether it is an INSERT, an UPDATE or a DELETE that the application has sent. */
  public boolean isApplicationsWrite() {
    return !isInner() && planned != null && !(planned.plan().step() instanceof ReadPlan);
  }

  /** From now on keys are only peeked at, as EXPLAIN needs. */
  public void pretend() {
    peekedKeys = new HashMap<>();
  }

  /** From now on the statement's writes depend on what it reads. */
  public void readForWrite() {
    readAccess = Access.READ_FOR_WRITE;
  }

  public Access readAccess() {
    return readAccess;
  }

  public boolean has(Dialect.Trait trait) {
    return cluster.dialect().has(trait);
  }

  /** Applies {@code sherd.scatter} to a statement that no filter narrows. */
  public void guardScatter(BitSet shards, String reason) throws SQLException {
    Options.ScatterMode mode = cluster.options().scatter();
    if (mode != Options.ScatterMode.ALLOW
        && peekedKeys == null
        && !isInner()
        && !warnedOfScatter
        && shards.cardinality() >= Math.max(2, ring().ownerCount())) {
      String problem = "The statement must visit every shard, because " + reason + ". ";
      if (mode == Options.ScatterMode.REFUSE) {
        throw SqlState.REFUSED.error(problem + "Add such a filter, or set sherd.scatter=allow.");
      }
      warnedOfScatter = true;
      control.warn(problem + "This is reported under sherd.scatter=warn.");
      LoggerFactory.getLogger(StatementContext.class)
          .warn("{}This is reported under sherd.scatter=warn.", problem);
    }
  }

  public boolean exceedsGatherLimit(long rows) {
    return rows > cluster.options().maxGatherRows();
  }

  /** Reads all rows into memory, or fails with {@link #pastGatherLimit}. */
  public List<Argument.Fetched[]> gather(Rows source, String what, String cure)
      throws SQLException {
    List<Argument.Fetched[]> rows = new ArrayList<>();
    while (source.next()) {
      if (exceedsGatherLimit(rows.size() + 1L)) {
        throw pastGatherLimit(what, cure);
      }
      rows.add(source.fetchRow());
    }
    return rows;
  }

  public SQLException pastGatherLimit(String what, String cure) {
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
    return cluster.metadata().catalog().zone();
  }

  @Override
  public int anyShard() {
    return session.home().joinedOrAny();
  }

  @Override
  public Partitions partitions(Table table, int shard) throws SQLException {
    ShardState state = freshness.state(shard);
    Partitions known = state.of(table.id());
    return footprint.kind() == Footprint.Kind.QUERY
        ? session.view().inSnapshot(shard, state.version(), table, known)
        : known;
  }

  @Override
  public @Nullable PartitionId edge(Table table) {
    return cluster.metadata().catalog().edge(table);
  }

  @Override
  public void reliesOnAbsence(int shard) {
    freshness.reliesOnPartitions(shard);
  }

  @Override
  public @Nullable Collection<IndexLookup.RowLocation> lookUp(
      GlobalIndex index, List<ShardSql> statements) throws SQLException {
    return engine.lookUp(this, index, statements);
  }

  @Override
  public boolean zeroAsksForKey() throws SQLException {
    return session.view().zeroAsksForKey();
  }

  @Override
  public boolean enforcesForeignKeys() throws SQLException {
    return session.view().enforcesForeignKeys();
  }

  @Override
  public List<Argument> firstRow(ReadPlan query, PlanContext context) throws SQLException {
    return engine.firstRow(this, query, context);
  }

  @Override
  public Argument.Fetched evaluate(String expression, Argument argument) throws SQLException {
    evaluated = evaluated == null ? new HashMap<>() : evaluated;
    List<Object> key = List.of(expression, argument);
    Argument.Fetched value = evaluated.get(key);
    if (value == null) {
      value =
          row(Template.of("SELECT " + expression, namespace.syntax()), List.of(argument)).get(0);
      evaluated.put(key, value);
    }
    return value;
  }

  @Override
  public List<Argument.Fetched> row(Template query, List<Argument> arguments) throws SQLException {
    ShardSql sql = query.fill(anyShard(), TemplateArguments.of(dialect(), arguments), List.of());
    try (Rows rows = shards.query(session.peek(sql.shard()), sql, ShardExecutor.Fetch.ALL)) {
      rows.next();
      return List.of(rows.fetchRow());
    }
  }

  @Override
  public Argument call(SherdFunction function, @Nullable Sequence sequence, List<Argument> operands)
      throws SQLException {
    if (peekedKeys != null && sequence != null && function.generates()) {
      return Argument.Bound.of(
          cluster
              .metadata()
              .counters()
              .peek(sequence, peekedKeys.merge(sequence, 1, Integer::sum) - 1));
    }
    if (peekedKeys != null && function == SherdFunction.SET_CONFIG) {
      return Argument.Bound.of("");
    }
    if (function == SherdFunction.LAST_VALUE && !values.hasLastValue()) {
      ShardSql own = ShardSql.of(0, "SELECT lastval()");
      return Argument.Bound.of(connection(0, Access.READ).first(own, row -> row.getLong(1)));
    }
    Object value = values.call(function, sequence, operands);
    return function == SherdFunction.UUID
        ? backend().values().untyped(value)
        : Argument.Bound.of(value);
  }

  @Override
  public Argument nextKey(Sequence sequence) throws SQLException {
    return peekedKeys == null
        ? Argument.Bound.of(values.nextKey(sequence))
        : PlanServices.super.nextKey(sequence);
  }

  @Override
  public long nextKeyIn(int bucket, Sequence sequence) throws SQLException {
    long key = PlanServices.super.nextKeyIn(bucket, sequence);
    return peekedKeys == null ? values.remember(sequence, key) : key;
  }

  @Override
  public void advancePast(Sequence sequence, long key) throws SQLException {
    if (peekedKeys == null) {
      cluster.metadata().counters().advancePast(sequence, key);
    }
  }

  @Override
  public @Nullable List<Argument> elements(Argument array) throws SQLException {
    return cluster.backend().elements(array);
  }

  public Ring ring() {
    return schema.catalog().ring();
  }
}
