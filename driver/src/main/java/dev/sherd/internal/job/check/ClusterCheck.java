package dev.sherd.internal.job.check;

import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.job.JobSteps;
import dev.sherd.internal.job.index.NewConstraints;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.metadata.StoredKeys;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/** Looks for everything that can be wrong between a cluster's shards. It changes nothing. */
public final class ClusterCheck {
  private final SqlEngine engine;
  private final ClusterServices cluster;
  private final Consumer<String> report;
  private final StatementControl control = new StatementControl();
  private int faults;

  /**
   * For one run.
   *
   * @param engine one for Sherd's own work
   * @param report is given a line for each table and each fault
   */
  public ClusterCheck(SqlEngine engine, Consumer<String> report) {
    this.engine = engine;
    this.cluster = engine.session().cluster();
    this.report = report;
  }

  /** Returns the number of faults. */
  public int run() throws SQLException {
    Catalog catalog = engine.session().freshCatalog();
    if (catalog.move() != null) {
      throw SqlState.NOT_READY.error(
          "Rows are being moved. Try again when information_schema.sherd_jobs shows no running job.");
    }
    SchemaComparison schemas = new SchemaComparison(cluster, catalog);
    schemas.catalogFaults().forEach(this::fault);
    ServerCommits server = cluster.backend().serverCommits();
    if (server != null) {
      engine.session().settings().setIsolation(server.isolationToBlockWriters());
    }
    List<Table> tables =
        catalog.tables().stream()
            .sorted(Comparator.comparing(table -> table.name().toString()))
            .toList();
    for (Table table : tables) {
      int before = faults;
      schemas.faultsOf(table).forEach(fault -> fault(table.name() + ": " + fault));
      // Rows cannot be read from tables that are missing or differ.
      if (faults == before) {
        checkRows(table);
      }
      if (faults == before) {
        report.accept("OK       " + table.name());
      }
    }
    if (cluster.metadata().ddlLog().latestCatalog().version() != catalog.version()) {
      throw SqlState.NOT_READY.error("The schema has changed during the check. Run it again.");
    }
    return faults;
  }

  private void fault(String text) {
    faults++;
    report.accept("FAULT    " + text);
  }

  private void checkRows(Table table) throws SQLException {
    if (table.hasStandIn()) {
      JobSteps.run(engine, control, step -> new TableChecker(step, table, false).run())
          .forEach(fault -> fault(table.name() + ": " + fault));
    }
    for (ForeignKey key : table.foreignKeys()) {
      try {
        if (key.bySherd() && engine.session().view().enforcesForeignKeys()) {
          NewConstraints.validate(engine, control, table.name(), key);
        }
      } catch (SQLException e) {
        if (cluster.backend().classify(e) != FailureKind.FOREIGN_KEY
            && cluster.backend().classify(e) != FailureKind.CONSTRAINT) {
          throw e;
        }
        fault(
            table.name()
                + ": a row's "
                + String.join(", ", key.columns())
                + " refers to no row of "
                + key.parent());
      }
    }
    for (Column column : table.columns()) {
      if (column.identity() != null) {
        checkCounter(table, column, column.identity().sequence());
      }
    }
  }

  /**
   * It is only a warning, since one database also lets an application choose keys ahead of a
   * counter.
   */
  private void checkCounter(Table table, Column column, Sequence sequence) throws SQLException {
    Metadata metadata = cluster.metadata();
    List<ShardConnection> shards = new ArrayList<>();
    for (int shard : metadata.catalog().shards()) {
      shards.add(engine.session().peek(shard));
    }
    long needed =
        new StoredKeys(metadata.tables(), cluster.dialect().syntax())
            .counterAfter(table, column, shards);
    if (needed > metadata.counters().nextUnleased(sequence)) {
      report.accept(
          "WARNING  "
              + table.name()
              + ": the counter of "
              + column.name()
              + " is behind the stored keys, so a new key may collide");
    }
  }
}
