package dev.sherd.internal.session;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.cluster.Schema;
import dev.sherd.internal.cluster.ShardState;
import dev.sherd.internal.cluster.SharedView;
import dev.sherd.internal.cluster.Versions;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.partition.PartitionId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The catalog and partitions as one session sees them: the JVM's shared view, overlaid with what
 * its own transaction has changed or, on a file, with what its older snapshot holds.
 */
public final class SessionView {
  private final Session session;
  private final Cluster cluster;
  private final SharedView shared;
  private Uncommitted own = Uncommitted.NONE;
  private @Nullable List<String> searchPath;
  private @Nullable Boolean foreignKeys;
  private @Nullable Namespace namespace;
  private final ShardZeroDescriber describer;
  private final BitSet checkedInTransaction = new BitSet();

  /** A partition's first row of some kind. */
  public record Use(int shard, Table table, PartitionId partition, int kind) {}

  /**
   * What only this transaction sees. Immutable, so that a savepoint can keep it.
   *
   * @param schema set once it has run DDL
   * @param outlastsLease whether its DDL makes it wrong to pass some statement through to shard 0
   */
  record Uncommitted(
      @Nullable Schema schema,
      Map<Integer, ShardState> states,
      List<Use> uses,
      boolean outlastsLease) {
    static final Uncommitted NONE = new Uncommitted(null, Map.of(), List.of(), false);
  }

  SessionView(Session session, Cluster cluster) {
    this.session = session;
    this.cluster = cluster;
    this.shared = cluster.view();
    this.describer = new ShardZeroDescriber(session, cluster.backend().storage());
  }

  public Schema schema() {
    return own.schema == null ? shared.schema() : own.schema;
  }

  public Namespace namespace(Catalog catalog) throws SQLException {
    if (searchPath == null) {
      searchPath =
          cluster.dialect().has(Dialect.Trait.SCHEMAS)
              ? session.peek(session.anyShard()).call(cluster.backend()::searchPath)
              : List.of("");
      namespace = null;
    }
    if (namespace == null || !namespace.catalog().equals(catalog)) {
      namespace = new Namespace(catalog, cluster.dialect(), searchPath, describer);
    }
    return namespace;
  }

  public ShardZeroDescriber describer() {
    return describer;
  }

  /** Call it after anything that may have changed a setting. */
  void forgetSettings() {
    searchPath = null;
    foreignKeys = null;
  }

  public boolean enforcesForeignKeys() throws SQLException {
    if (foreignKeys == null) {
      String sql = cluster.backend().foreignKeysQuery();
      foreignKeys =
          session
              .peek(session.anyShard())
              .call(connection -> Jdbc.list(connection, row -> row.getBoolean(1), sql).get(0));
    }
    return foreignKeys;
  }

  public boolean hasOwnSchema() {
    return own.schema != null;
  }

  /** Whether the catalog is read, and partitions are made, on the session's own connections. */
  public boolean usesOwnLinks() {
    return own.schema != null || !cluster.backend().has(Backend.Trait.SERVER);
  }

  public ShardState state(int shard) throws SQLException {
    if (known(shard) == null) {
      refresh(shard);
    }
    return requireNonNull(known(shard));
  }

  private @Nullable ShardState known(int shard) {
    ShardState state = own.states.isEmpty() ? null : own.states.get(shard);
    return state != null || own.schema != null ? state : shared.state(shard);
  }

  /** Asks the shard for its versions, and reads whatever has changed. */
  public Versions refresh(int shard) throws SQLException {
    long asked = shared.now();
    long known = schema().catalog().version();
    Versions versions =
        usesOwnLinks()
            ? refreshOwn(session.peek(shard))
            : cluster
                .sides()
                .use(
                    shard,
                    link -> {
                      Versions found = cluster.bookkeeping().versions(link);
                      shared.refresh(link, found, false);
                      return found;
                    });
    if (versions.catalog() < known && !session.hasJoined()) {
      cluster.log().recover();
    }
    // A transaction's snapshot may be old, so what it finds vouches for no one else.
    if (!usesOwnLinks() || !session.hasJoined()) {
      shared.renewLease(shard, asked);
    } else {
      checkedInTransaction.set(shard);
    }
    return versions;
  }

  /** Whether what is cached of the shard is recent enough to use without asking. */
  public boolean isLeased(int shard, long now) {
    return shared.isLeased(shard, now) || checkedInTransaction.get(shard);
  }

  /** Forgets what held only for a snapshot that has ended. */
  void reset() {
    restore(Uncommitted.NONE);
    checkedInTransaction.clear();
  }

  private Versions refreshOwn(Link link) throws SQLException {
    int shard = link.shard();
    Versions versions = cluster.bookkeeping().versions(link);
    if (own.schema == null) {
      shared.catchUp(link, versions);
    }
    ShardState state = known(shard);
    if (state == null || state.version() != versions.partitions()) {
      boolean older = state != null && state.version() > versions.partitions();
      state = cluster.bookkeeping().readState(link, versions.partitions());
      if (older || own.schema != null || own.states.containsKey(shard)) {
        keep(shard, state);
      } else {
        shared.publish(shard, state);
      }
    }
    return versions;
  }

  /** Notes a change that the transaction made to a shard's partitions. */
  public void keep(int shard, ShardState state) {
    Map<Integer, ShardState> states = new HashMap<>(own.states);
    states.put(shard, state);
    own = new Uncommitted(own.schema, states, own.uses, own.outlastsLease);
  }

  public void keep(Use use) {
    List<Use> uses = new ArrayList<>(own.uses);
    uses.add(use);
    own = new Uncommitted(own.schema, own.states, uses, own.outlastsLease);
  }

  /** Notes the transaction's DDL. Each shard's partitions are read again when they are needed. */
  public void keep(Catalog catalog, boolean outlastsLease) {
    own =
        new Uncommitted(
            new Schema(catalog), Map.of(), own.uses, own.outlastsLease || outlastsLease);
  }

  /** Whether this transaction has marked the partition. */
  public boolean uses(int shard, Table table, PartitionId partition, int kind) {
    return own.uses.stream()
        .anyMatch(
            use ->
                use.shard == shard
                    && (use.kind & kind) != 0
                    && use.table.id() == table.id()
                    && use.partition.equals(partition));
  }

  Uncommitted uncommitted() {
    return own;
  }

  void restore(Uncommitted earlier) {
    if (!Objects.equals(own.schema, earlier.schema)) {
      session.forgetStatements();
    }
    own = earlier;
  }

  /** Shares what the transaction changed, now that it has committed. */
  void committed() {
    Uncommitted done = own;
    own = Uncommitted.NONE;
    if (done.schema == null && done.states.isEmpty() && done.uses.isEmpty()) {
      return;
    }
    boolean movesWindow =
        done.uses.stream()
            .anyMatch(
                use ->
                    requireNonNull(use.table.partitioning()).keep() > 0
                        && !shared.isUsed(use.table, use.partition));
    done.states.forEach(shared::publish);
    if (done.schema != null) {
      shared.publishOwn(done.schema, done.outlastsLease);
    } else {
      done.uses.forEach(use -> shared.publishUse(use.shard, use.table, use.partition, use.kind));
    }
    if (movesWindow) {
      cluster.maintenance().run();
    } else if (done.schema != null) {
      cluster.maintenance().runIfDue();
    }
  }
}
