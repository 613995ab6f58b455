package dev.sherd.internal.schema;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.ddl.parse.LayoutRules;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.exec.RowPolicies;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.metadata.MetadataTables;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.RowPlacer;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What planning DDL needs, taken from a running statement. */
public final class LiveDdlContext extends ShardZeroContext {
  private final StatementContext execution;
  private final Session session;
  private final ClusterServices cluster;
  private final MetadataTables tables;
  private final CatalogCache cache;

  public LiveDdlContext(StatementContext execution) {
    super(
        execution.backend(),
        new Jdbc.Runner() {
          @Override
          public <T> T call(Jdbc.Call<T> work) throws SQLException {
            return execution.session().peek(0).call(work);
          }
        });
    this.execution = execution;
    this.session = execution.session();
    this.cluster = session.cluster();
    this.tables = cluster.metadata().tables();
    this.cache = cluster.metadata().catalog();
  }

  @Override
  public Namespace namespace() {
    return execution.namespace();
  }

  @Override
  public @Nullable Table find(ObjectName name) throws SQLException {
    return session
        .peek(0)
        .find(connection -> cluster.backend().storage().describe(connection, name));
  }

  @Override
  public LayoutRules rules() {
    return cluster.rules();
  }

  @Override
  public boolean hashesByDefault() {
    return cluster.options().hashesByDefault(cluster.commits().obstacle() == null);
  }

  @Override
  public boolean reversesByDefault() {
    return cluster.options().keys() == Options.KeyKind.BIT_REVERSED;
  }

  @Override
  public boolean strict() {
    return cluster.options().constraints() == Options.ConstraintMode.STRICT;
  }

  @Override
  public void warn(String message) {
    execution.control().warn(message);
  }

  @Override
  public List<String> forgetPartitions(Table table, @Nullable Collection<PartitionId> partitions) {
    return tables.forget(table, partitions);
  }

  @Override
  public String forgetExpiry(Table table) {
    return tables.forgetExpiry(table);
  }

  @Override
  public NavigableSet<PartitionId> partitions(Table table, boolean usedOnly) throws SQLException {
    NavigableSet<PartitionId> all = new TreeSet<>();
    for (Partitions partitions : stored(table)) {
      partitions.all().values().stream()
          .filter(each -> !usedOnly || each.kinds() != 0)
          .forEach(each -> all.add(each.id()));
    }
    return all;
  }

  @Override
  public @Nullable PartitionId edge(Table table) throws SQLException {
    PartitionId edge = cache.edge(table);
    for (Partitions partitions : stored(table)) {
      edge = Lifecycle.higher(edge, partitions.edgeUnder(requireNonNull(table.partitioning())));
    }
    return edge;
  }

  private List<Partitions> stored(Table table) throws SQLException {
    List<Partitions> all = new ArrayList<>();
    for (int shard : cache.shards()) {
      all.add(tables.readState(session.peek(shard), 0).of(table.id()));
    }
    return all;
  }

  @Override
  public LocalDate today() {
    return cache.today();
  }

  @Override
  public PartitionId partitionOf(Table table, Argument value) throws SQLException {
    return new RowPlacer(table, cluster.dialect())
        .partitionOf(value, new PlanContext(execution, new Argument[0]));
  }

  @Override
  public Evaluator evaluator() {
    return execution;
  }

  @Override
  public @Nullable String atomicCommitObstacle() {
    return cache.shards().length == 1 ? null : cluster.commits().obstacle();
  }

  @Override
  public boolean enforcesForeignKeys() throws SQLException {
    return execution.enforcesForeignKeys();
  }

  @Override
  public long nextCounter(Sequence sequence) throws SQLException {
    return cluster.metadata().counters().nextUnleased(sequence);
  }

  @Override
  public void requireAllRows(Table table) throws SQLException {
    RowPolicies.requireAllRows(table, execution);
  }

  @Override
  public @Nullable Long extreme(Table table, String column, boolean highest) throws SQLException {
    List<Long> values = new ArrayList<>();
    String select =
        "SELECT " + (highest ? "max(" : "min(") + syntax().quoteName(column) + ") FROM ";
    Values.Reader<Boolean> collect = row -> row.getObject(1) != null && values.add(row.getLong(1));
    for (int shard : cache.shardsOf(table)) {
      ShardConnection connection = session.peek(shard);
      for (ObjectName name : tables.readState(connection, 0).physicalTables(table)) {
        connection.run(physical -> Jdbc.first(physical, collect, select + name.quoted(syntax())));
      }
    }
    return values.isEmpty() ? null : highest ? Collections.max(values) : Collections.min(values);
  }

  @Override
  public void continueAfter(Sequence sequence, long key) throws SQLException {
    cluster.metadata().counters().advancePast(sequence, key);
    cluster.metadata().counters().nextUnleased(sequence);
  }
}
