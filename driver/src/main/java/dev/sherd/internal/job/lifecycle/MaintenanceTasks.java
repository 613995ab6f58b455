package dev.sherd.internal.job.lifecycle;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.table.AlterLayout;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.job.index.IndexBuilder;
import dev.sherd.internal.job.move.Mover;
import dev.sherd.internal.metadata.Jobs;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.schema.LiveDdlContext;
import dev.sherd.internal.schema.SchemaChanger;
import dev.sherd.internal.session.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** The maintenance that takes whole statements, and so a session of its own. */
public record MaintenanceTasks(Metadata metadata, SqlEngine.Opener engines) {
  /** Drops partitions on every shard, with their index entries, unless the catalog has changed. */
  void dropExpired(
      Table table, List<PartitionId> partitions, long catalogVersion, Duration lockTimeout)
      throws SQLException {
    // It needs a place, since it borrows a second connection to a shard while it holds one.
    try (SqlEngine engine = engines.open(1)) {
      Session session = engine.session();
      session.settings().configure(session.cluster().backend().sessions().lockTimeout(lockTimeout));
      SchemaChanger.Planning drop =
          () -> {
            DdlContext context = new LiveDdlContext(engine.newContext(new StatementControl()));
            return context.catalog().version() == catalogVersion
                ? AlterLayout.dropPartitions(table, partitions, context)
                : SchemaChange.NOTHING;
          };
      SchemaChanger.of(session).change(drop);
    }
  }

  /** Finishes the index builds and moves whose JVMs have died. */
  void resumeJobs() throws SQLException {
    Catalog catalog = metadata.ddlLog().latestCatalog();
    Move move = catalog.move();
    if (move != null) {
      Mover.resume(metadata, engines, move);
    }
    for (IndexBuilder.Target target : IndexBuilder.Target.all(catalog)) {
      Jobs.Job job = target.open(metadata.jobs());
      if (job.isRunning() && job.isSilent()) {
        try (SqlEngine engine = engines.open(1)) {
          if (metadata.jobs().claim(job)) {
            new IndexBuilder(engine, new StatementControl(), target.job()).run();
          }
        }
      }
    }
  }
}
