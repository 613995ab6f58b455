package dev.sherd.internal.exec;

import dev.sherd.internal.cluster.Jobs;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of {@code information_schema.sherd_jobs}. */
final class JobsView {
  private JobsView() {}

  static List<@Nullable Object[]> rows(Execution execution) throws SQLException {
    List<@Nullable Object[]> rows = new ArrayList<>();
    for (Jobs.Job job : execution.cluster.jobs().all()) {
      rows.add(
          new @Nullable Object[] {
            job.id(),
            job.kind(),
            job.table(),
            job.object(),
            job.state(),
            job.error().isEmpty() ? null : job.error(),
            job.done(),
            job.total(),
            job.startedAt(),
            job.updatedAt()
          });
    }
    return rows;
  }
}
