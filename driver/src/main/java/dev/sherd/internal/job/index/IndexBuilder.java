package dev.sherd.internal.job.index;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.constraint.IndexWriter;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.constraint.GlobalIndexes;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.job.JobSteps;
import dev.sherd.internal.metadata.Jobs;
import dev.sherd.internal.plan.IndexEntries;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.query.Visibility;
import dev.sherd.internal.schema.SchemaChanger;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a new global index the entries of the rows that were there before it. Writers maintain the
 * index from the moment it is declared, so each chunk only has to lock its rows and rewrite their
 * entries. That can be repeated, and done by several JVMs at once.
 */
public final class IndexBuilder {
  private static final Logger LOG = LoggerFactory.getLogger(IndexBuilder.class);

  private final SqlEngine engine;
  private final Session session;
  private final StatementControl control;
  private final Jobs jobs;
  private final String job;
  private long done;
  private long total;

  /** An index that is being built, with its table. */
  public record Target(Table table, GlobalIndex index) {
    public static List<Target> all(Catalog catalog) {
      List<Target> all = new ArrayList<>();
      for (Table table : catalog.tables()) {
        table.globalIndexes().forEach(index -> all.add(new Target(table, index)));
      }
      all.removeIf(target -> target.index.job() == null);
      return all;
    }

    public String job() {
      return requireNonNull(index.job());
    }

    public Jobs.Job open(Jobs jobs) throws SQLException {
      return jobs.open(job(), "index", table.name().name(), index.toString());
    }
  }

  /** Builds in the engine's transaction if it has one, and otherwise in one for each chunk. */
  public IndexBuilder(SqlEngine engine, StatementControl control, String job) {
    this.engine = engine;
    this.session = engine.session();
    this.control = control;
    this.jobs = session.cluster().metadata().jobs();
    this.job = job;
  }

  /** After a failure the index is dropped, unless a later try could succeed. */
  public void run() throws SQLException {
    Target target = target(session.view().schema().catalog());
    try {
      if (target != null) {
        fill(target.open(jobs));
        SchemaChanger.of(session).change(this::finish);
      }
    } catch (SQLException e) {
      if (session.transactions().inTransaction() || !isTransient(e)) {
        JobSteps.cleanUp(e, () -> jobs.end(job, e.getMessage()));
        JobSteps.cleanUp(e, () -> TimeLimits.current().withoutDeadline().run(this::drop));
      }
      throw e;
    }
    Jobs.Job ended = jobs.find(job).orElseThrow();
    if (!ended.isDone()) {
      jobs.end(job, "The index was dropped.");
      throw SqlState.NOT_READY.error(
          "The index " + ended.object() + " could not be built. " + ended.error());
    }
  }

  private SchemaChange finish() throws SQLException {
    SchemaChange change = GlobalIndexes.markBuilt(job, session.view().schema().catalog());
    if (!change.isNothing()) {
      jobs.end(job, null);
    }
    return change;
  }

  private boolean isTransient(SQLException error) {
    FailureKind kind = Failure.kindOf(error);
    return session.cluster().workers().isClosed() || kind.isOutage() || kind.isContention();
  }

  private @Nullable Target target(Catalog catalog) {
    return Target.all(catalog).stream()
        .filter(each -> each.job().equals(job))
        .findFirst()
        .orElse(null);
  }

  private void drop() throws SQLException {
    Target target = session.transactions().inTransaction() ? null : target(session.freshCatalog());
    if (target != null) {
      String name = target.index.local().name();
      Dialect dialect = session.cluster().dialect();
      JobSteps.execute(
          engine, "DROP INDEX " + JobSteps.indexOn(target.table.name(), name, dialect));
    }
  }

  /** The position is the last physical table that is finished. */
  private void fill(Jobs.Job record) throws SQLException {
    String position = record.position();
    Map<Placement, Long> left = new LinkedHashMap<>();
    JobSteps.run(engine, control, execution -> count(execution, record.position(), left));
    for (Map.Entry<Placement, Long> place : left.entrySet()) {
      long before = done;
      for (TableScan.Progress progress = TableScan.Progress.START; progress != null; ) {
        jobs.report(job, position, done, total);
        TableScan.Progress from = progress;
        TableScan.Chunk chunk =
            JobSteps.run(engine, control, execution -> fill(execution, place.getKey(), from));
        done = Math.min(done + chunk.rows().size(), before + place.getValue());
        progress = chunk.next();
      }
      done = before + place.getValue();
      position = position(place.getKey());
      String index = record.object() + " of " + record.table();
      LOG.info("Building the index {}: {} of {} rows.", index, done, total);
    }
    jobs.report(job, position, done, total);
  }

  private static String position(Placement place) {
    return place.shard() + " " + (place.partition() == null ? "" : place.partition().stored());
  }

  private boolean count(StatementContext execution, String position, Map<Placement, Long> left)
      throws SQLException {
    Target target = target(execution.schema().catalog());
    left.clear();
    total = 0;
    done = 0;
    if (target == null) {
      return false;
    }
    TableScan scan = new TableScan(execution, target.table);
    for (Placement place : scan.places()) {
      long rows = scan.count(place);
      total += rows;
      left.put(place, rows);
      if (position(place).equals(position)) {
        done = total;
        left.clear();
      }
    }
    return true;
  }

  private TableScan.Chunk fill(
      StatementContext execution, Placement place, TableScan.Progress progress)
      throws SQLException {
    Target target = target(execution.schema().catalog());
    if (target == null
        || !new TableScan(execution, target.table).places(place.shard()).contains(place)) {
      return new TableScan.Chunk(List.of(), null);
    }
    Table table = target.table;
    IndexWriter writer = new IndexWriter(execution, table);
    IndexEntries entries = writer.entries(target.index);
    // Rows with equal entries must come in one chunk, or their entries could not be counted.
    List<String> order = entries.tellsRowsApart() ? table.primaryKey() : target.index.sources();
    List<String> columns = List.copyOf(WriteDependencies.indexedColumns(table));
    String lock = execution.cluster().dialect().lock(Dialect.RowLock.UPDATE);
    TableScan.Chunk chunk =
        new TableScan(execution, table)
            .chunk(
                place,
                order,
                columns,
                target.index.formula() == null ? entries.required() : List.of(),
                progress,
                lock);
    List<IndexEntries.Entry> wanted = new ArrayList<>();
    for (RowImage row : chunk.rows()) {
      Optional.ofNullable(entries.of(row)).ifPresent(wanted::add);
    }
    int[] shards = wanted.stream().mapToInt(IndexEntries.Entry::shard).distinct().toArray();
    new ReadGateway(execution).require(Visibility.PREPARED_COMMITS, shards);
    writer.delete(entries, wanted);
    writer.insert(entries, wanted);
    return chunk;
  }
}
