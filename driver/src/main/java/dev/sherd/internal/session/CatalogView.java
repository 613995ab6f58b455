package dev.sherd.internal.session;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.metadata.CatalogOverlay;
import dev.sherd.internal.metadata.MetadataTables;
import dev.sherd.internal.metadata.Schema;
import dev.sherd.internal.metadata.ShardState;
import dev.sherd.internal.metadata.Versions;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.transaction.TransactionManager;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The catalog and partitions as one session sees them: the JVM's cache, overlaid with what its own
 * transaction has changed or, on a file, with what its older snapshot holds.
 */
public final class CatalogView {
  private final Session session;
  private final ClusterServices cluster;
  private final TransactionManager transactions;
  private final CatalogCache cache;
  private final MetadataTables tables;
  private final ShardZeroDescriber describer;
  private final BitSet checkedInTransaction = new BitSet();
  private @Nullable List<String> searchPath;
  private @Nullable Boolean foreignKeys;
  private @Nullable KeyStep keyStep;
  private @Nullable Namespace namespace;
  private Change change = Change.NONE;

  /**
   * What the session has committed that partition maintenance should act on, from least to most.
   */
  public enum Change {
    NONE,
    SCHEMA,
    /** A partition got its first row, so a lifecycle's window may move. */
    WINDOW
  }

  CatalogView(Session session) {
    this.session = session;
    this.cluster = session.cluster();
    this.transactions = session.transactions();
    this.cache = cluster.metadata().catalog();
    this.tables = cluster.metadata().tables();
    this.describer = new ShardZeroDescriber(session, cluster.backend().storage());
  }

  private CatalogOverlay own() {
    return transactions.overlay();
  }

  public Schema schema() {
    Schema own = own().schema();
    return own == null ? cache.schema() : own;
  }

  public Namespace namespace(Catalog catalog) throws SQLException {
    // A schema that the path names may have been created or dropped since.
    if (searchPath == null
        || (namespace != null && namespace.catalog().version() != catalog.version())) {
      searchPath =
          cluster.dialect().has(Dialect.Trait.SCHEMAS)
              ? session.peek(session.home().joinedOrAny()).call(cluster.backend()::searchPath)
              : List.of("");
      namespace = null;
    }
    if (namespace == null || !namespace.catalog().equals(catalog)) {
      namespace = new Namespace(catalog, cluster.dialect(), searchPath, describer);
    }
    return namespace;
  }

  /** For a statement that resolves no table, so that no shard is asked for the search path. */
  Namespace namespaceWithoutSchemas() {
    return new Namespace(schema().catalog(), cluster.dialect(), List.of(""), describer);
  }

  public ShardZeroDescriber describer() {
    return describer;
  }

  /** Call it after anything that may have changed a setting. */
  void forgetSettings() {
    searchPath = null;
    foreignKeys = null;
    keyStep = null;
  }

  /** Which keys a session may generate. An offset above the increment counts for nothing. */
  record KeyStep(long increment, long offset, boolean zeroAsks) {
    static final KeyStep ONE = new KeyStep(1, 1, false);

    boolean allows(long key) {
      return Math.floorMod(key - (offset > increment ? 1 : offset), increment) == 0;
    }
  }

  KeyStep keyStep() throws SQLException {
    String sql = cluster.backend().sessions().keyStepQuery();
    if (keyStep == null) {
      keyStep =
          sql == null
              ? KeyStep.ONE
              : session
                  .peek(session.home().joinedOrAny())
                  .call(
                      connection ->
                          Jdbc.list(
                                  connection,
                                  row ->
                                      new KeyStep(
                                          row.getLong(1), row.getLong(2), row.getBoolean(3)),
                                  sql)
                              .get(0));
    }
    return keyStep;
  }

  public boolean zeroAsksForKey() throws SQLException {
    return keyStep().zeroAsks;
  }

  public boolean enforcesForeignKeys() throws SQLException {
    if (foreignKeys == null) {
      String sql = cluster.backend().foreignKeysQuery();
      foreignKeys =
          session
              .peek(session.home().joinedOrAny())
              .call(connection -> Jdbc.list(connection, row -> row.getBoolean(1), sql).get(0));
    }
    return foreignKeys;
  }

  /** Whether the transaction has run DDL. */
  public boolean hasOwnSchema() {
    return own().schema() != null;
  }

  /**
   * Whether the catalog is read, and partitions are made, on the session's own connections. Another
   * connection could not see the transaction's DDL, nor write a file that the transaction is
   * writing.
   */
  public boolean usesOwnConnections() {
    return hasOwnSchema() || !cluster.backend().locksRows();
  }

  public ShardState state(int shard) throws SQLException {
    if (known(shard) == null) {
      refresh(shard);
    }
    return requireNonNull(known(shard));
  }

  /**
   * Leaves out the partitions that are newer than the transaction's common snapshot. They have no
   * row in it, unless the transaction has written one, and InnoDB refuses to read them.
   */
  public Partitions inSnapshot(int shard, long version, Table table, Partitions known)
      throws SQLException {
    ShardConnection connection = transactions.participant(shard);
    if (connection == null
        || cluster.backend().transactions().writesSee() != TransactionRules.WritesSee.LATEST_ROWS
        || transactions.hasWritten(shard)
        || !transactions.snapshots().areOlderThan(shard, version)) {
      return known;
    }

    NavigableMap<PartitionId, Partitions.Partition> older = new TreeMap<>(known.all());
    older.keySet().retainAll(Set.copyOf(tables.partitionsOf(connection, table.id())));
    return new Partitions(older, known.epoch(), known.edge());
  }

  private @Nullable ShardState known(int shard) {
    ShardState state = own().states().isEmpty() ? null : own().states().get(shard);
    return state != null || hasOwnSchema() ? state : cache.state(shard);
  }

  /** Asks the shard for its versions, and reads whatever has changed. */
  public Versions refresh(int shard) throws SQLException {
    long asked = cache.now();
    long known = schema().catalog().version();
    Versions versions =
        usesOwnConnections()
            ? refreshOwn(session.peek(shard))
            : cluster.pool().use(shard, this::refreshShared);
    if (versions.catalog() < known && !transactions.hasJoined()) {
      cluster.metadata().ddlLog().recover();
    }
    // A transaction's snapshot may be old, so other sessions must not rely on what it finds.
    if (usesOwnConnections() && transactions.hasJoined()) {
      checkedInTransaction.set(shard);
    } else {
      cache.renewLease(shard, asked);
    }
    return versions;
  }

  private Versions refreshShared(ShardConnection connection) throws SQLException {
    Versions versions = tables.versions(connection);
    cache.refresh(connection, versions, false);
    return versions;
  }

  private Versions refreshOwn(ShardConnection connection) throws SQLException {
    int shard = connection.shard();
    Versions versions = tables.versions(connection);
    if (!hasOwnSchema()) {
      cache.catchUp(connection, versions);
    }
    ShardState state = known(shard);
    if (state == null || state.version() != versions.partitions()) {
      boolean older = state != null && state.version() > versions.partitions();
      state = tables.readState(connection, versions.partitions());
      if (older || hasOwnSchema() || own().states().containsKey(shard)) {
        keep(shard, state);
      } else {
        cache.publish(shard, state);
      }
    }
    return versions;
  }

  /** Whether what is cached of the shard is recent enough to use without asking. */
  public boolean isLeased(int shard, long now) {
    return cache.isLeased(shard, now) || checkedInTransaction.get(shard);
  }

  /** Forgets what held only for a snapshot that has ended. */
  public void forgetSnapshot() {
    transactions.setOverlay(CatalogOverlay.NONE);
    checkedInTransaction.clear();
  }

  /** Notes a change that the transaction made to a shard's partitions. */
  public void keep(int shard, ShardState state) {
    transactions.setOverlay(own().with(shard, state));
  }

  public void keep(CatalogOverlay.Use use) {
    transactions.setOverlay(own().with(use));
  }

  /** Notes the transaction's DDL. */
  public void keep(Catalog catalog, boolean outlastsLease) {
    transactions.setOverlay(own().with(catalog, outlastsLease));
    cluster.pool().forgetStatements();
  }

  /** Whether this transaction has marked the partition. */
  public boolean uses(int shard, Table table, PartitionId partition, int kind) {
    return own().uses(shard, table, partition, kind);
  }

  /** Shares what a transaction changed, now that it has committed. */
  void committed(CatalogOverlay changes) {
    Schema changed = changes.schema();
    if (changed != null) {
      cluster.metadata().ddlLog().noteCommit(changed.catalog().version());
    }
    if (!changes.isEmpty()) {
      note(
          cache.publish(changes)
              ? Change.WINDOW
              : changes.schema() == null ? Change.NONE : Change.SCHEMA);
    }
  }

  public void note(Change committed) {
    change = committed.compareTo(change) > 0 ? committed : change;
  }

  public boolean hasChange() {
    return change != Change.NONE;
  }

  /** What has been committed since this was last called. */
  public Change takeChange() {
    Change taken = change;
    change = Change.NONE;
    return taken;
  }
}
