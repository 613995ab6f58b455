package dev.sherd.internal.advisor;

import dev.sherd.internal.analysis.Describer;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.parse.LayoutRules;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.schema.ShardZeroContext;
import dev.sherd.internal.sql.Argument;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import org.jspecify.annotations.Nullable;

/** Lets DDL be judged against a catalog that exists only in memory. Nothing can run with it. */
final class PlanningContext extends ShardZeroContext {
  private final Backend backend;
  private final Connection connection;
  private final Namespace namespace;

  PlanningContext(Backend backend, Connection connection, Dialect dialect, Catalog catalog)
      throws SQLException {
    super(
        backend,
        new Jdbc.Runner() {
          @Override
          public <T> T call(Jdbc.Call<T> work) throws SQLException {
            return work.on(connection);
          }
        });
    this.backend = backend;
    this.connection = connection;
    this.namespace =
        new Namespace(
            catalog,
            dialect,
            backend.searchPath(connection),
            new Describer() {
              @Override
              public @Nullable Table describe(ObjectName name) throws SQLException {
                return backend.storage().describe(connection, name);
              }

              @Override
              public FunctionKind functionKind(String name) throws SQLException {
                return backend.storage().functionKind(connection, name);
              }
            });
  }

  /** The same, with these entries in its catalog. */
  PlanningContext with(Collection<Entry> entries) throws SQLException {
    return new PlanningContext(backend, connection, dialect(), catalog().with(entries));
  }

  @Override
  public Namespace namespace() {
    return namespace;
  }

  @Override
  public LayoutRules rules() {
    return LayoutRules.NONE;
  }

  @Override
  public boolean hashesByDefault() {
    return true;
  }

  @Override
  public boolean reversesByDefault() {
    return false;
  }

  @Override
  public boolean strict() {
    return true;
  }

  @Override
  public boolean enforcesForeignKeys() {
    return true;
  }

  /** The advice says that once, and not for every key. */
  @Override
  public @Nullable String atomicCommitObstacle() {
    return null;
  }

  @Override
  public void warn(String message) {}

  @Override
  public List<String> forgetPartitions(Table table, @Nullable Collection<PartitionId> partitions) {
    throw needsCluster();
  }

  @Override
  public String forgetExpiry(Table table) {
    throw needsCluster();
  }

  @Override
  public NavigableSet<PartitionId> partitions(Table table, boolean usedOnly) {
    throw needsCluster();
  }

  @Override
  public PartitionId edge(Table table) {
    throw needsCluster();
  }

  @Override
  public LocalDate today() {
    throw needsCluster();
  }

  @Override
  public PartitionId partitionOf(Table table, Argument value) {
    throw needsCluster();
  }

  @Override
  public Evaluator evaluator() {
    throw needsCluster();
  }

  @Override
  public long nextCounter(Sequence sequence) {
    throw needsCluster();
  }

  @Override
  public void requireAllRows(Table table) {
    throw needsCluster();
  }

  @Override
  public Long extreme(Table table, String column, boolean highest) {
    throw needsCluster();
  }

  @Override
  public void continueAfter(Sequence sequence, long key) {
    throw needsCluster();
  }

  private static UnsupportedOperationException needsCluster() {
    return new UnsupportedOperationException("Only a running statement can do this.");
  }
}
