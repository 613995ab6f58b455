package dev.sherd.internal.exec;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.cluster.Chores;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Jobs;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.table.AlterLayout;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.schema.SchemaChanger;
import dev.sherd.internal.session.Control;
import dev.sherd.internal.session.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** Does a cluster's chores on connections of its own. */
record BackgroundChores(Cluster cluster) implements Chores {
  @Override
  public void dropExpired(
      Table table, List<PartitionId> partitions, long catalogVersion, Duration patience)
      throws SQLException {
    try (Engine engine = Engine.aside(cluster)) {
      Session session = engine.session();
      session
          .settings()
          .configure(
              "patience",
              connection -> cluster.backend().storage().limitLockWait(connection, patience));
      Control control = new Control();
      new SchemaChanger(session)
          .change(
              () ->
                  session.view().schema().catalog().version() == catalogVersion
                      ? AlterLayout.dropPartitions(
                          table, partitions, DdlRunner.context(engine.execution(control)))
                      : SchemaChange.NOTHING);
    }
  }

  @Override
  public void resumeJobs() throws SQLException {
    Catalog catalog = cluster.sides().use(0, cluster.log()::catchUp);
    Move move = catalog.move();
    if (move != null) {
      Mover.resume(cluster, move);
    }
    for (IndexBuilder.Target target : IndexBuilder.Target.all(catalog)) {
      Jobs.Job job = target.open(cluster.jobs());
      if (job.isRunning() && cluster.jobs().claim(job)) {
        try (Engine engine = Engine.aside(cluster)) {
          new IndexBuilder(engine, new Control(), target.job()).run();
        }
      }
    }
  }
}
