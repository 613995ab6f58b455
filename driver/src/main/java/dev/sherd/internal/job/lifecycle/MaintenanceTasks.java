package dev.sherd.internal.job.lifecycle;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.table.AlterLayout;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.job.index.IndexBuilder;
import dev.sherd.internal.job.move.Mover;
import dev.sherd.internal.metadata.Jobs;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.schema.DdlExecutor;
import dev.sherd.internal.schema.SchemaChanger;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.session.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** The maintenance that takes whole statements, and so a session of its own. */
public record MaintenanceTasks(ClusterServices cluster, SqlEngine.Opener engines) {
  /** Drops partitions on every shard, with their index entries, unless the catalog has changed. */
  void dropExpired(
      Table table, List<PartitionId> partitions, long catalogVersion, Duration patience)
      throws SQLException {
    // Its waits are short, as those of the other maintenance are, so it takes no place.
    try (SqlEngine engine = engines.open(0)) {
      Session session = engine.session();
      session.settings().configure(cluster.backend().sessions().lockTimeout(patience));
      StatementControl control = new StatementControl();
      new SchemaChanger(session)
          .change(
              () ->
                  session.view().schema().catalog().version() == catalogVersion
                      ? AlterLayout.dropPartitions(
                          table, partitions, DdlExecutor.context(engine.newContext(control)))
                      : SchemaChange.NOTHING);
    }
  }

  /** Finishes the index builds and moves whose JVMs have died. */
  void resumeJobs() throws SQLException {
    Catalog catalog = cluster.metadata().ddlLog().latestCatalog();
    Move move = catalog.move();
    if (move != null) {
      Mover.resume(cluster, engines, move);
    }
    for (IndexBuilder.Target target : IndexBuilder.Target.all(catalog)) {
      Jobs.Job job = target.open(cluster.metadata().jobs());
      if (job.isRunning() && cluster.metadata().jobs().claim(job)) {
        try (SqlEngine engine = engines.open(1)) {
          new IndexBuilder(engine, new StatementControl(), target.job()).run();
        }
      }
    }
  }
}
