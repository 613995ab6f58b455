package dev.sherd.internal.job.index;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.constraint.IndexWriter;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.constraint.GlobalIndexes;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.exec.ResultKind;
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
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a new global index the entries of the rows that were there before it. Writers keep the
 * index from the moment it is declared, so each chunk only has to lock its rows and make sure of
 * their entries. That can be repeated, and done by several JVMs at once.
 */
public final class IndexBuilder {
  private static final Logger LOG = LoggerFactory.getLogger(IndexBuilder.class);

  private final SqlEngine engine;
  private final StatementControl control;
  private final Jobs jobs;
  private final String job;
  private long done;
  private long total;

  /** An index that is being built, with its table. */
  public record Target(Table table, GlobalIndex index) {
    public static List<Target> all(Catalog catalog) {
      return catalog.tables().stream()
          .flatMap(
              table ->
                  table.globalIndexes().stream()
                      .filter(index -> index.job() != null)
                      .map(index -> new Target(table, index)))
          .toList();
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
    this.control = control;
    this.jobs = engine.session().cluster().metadata().jobs();
    this.job = job;
  }

  /** A failure takes the index away again, unless it is one that a later try can overcome. */
  public void run() throws SQLException {
    Target target = target(engine.session().view().schema().catalog());
    try {
      if (target != null) {
        fill(target.open(jobs));
        new SchemaChanger(engine.session()).change(this::finish);
      }
    } catch (SQLException e) {
      if (engine.session().transactions().inTransaction() || !isPassing(e)) {
        Jdbc.discard(() -> jobs.end(job, e.getMessage()));
        Jdbc.discard(() -> TimeLimits.current().withoutDeadline().run(this::drop));
      }
      throw e;
    }
    Jobs.Job ended = jobs.find(job).orElseThrow();
    if (!ended.state().equals("done")) {
      jobs.end(job, "The index was dropped.");
      throw SqlState.NOT_READY.error(
          "The index " + ended.object() + " could not be built. " + ended.error());
    }
  }

  private SchemaChange finish() throws SQLException {
    SchemaChange change = GlobalIndexes.markBuilt(job, engine.session().view().schema().catalog());
    if (!change.isNothing()) {
      jobs.end(job, null);
    }
    return change;
  }

  private boolean isPassing(SQLException error) {
    ClusterServices cluster = engine.session().cluster();
    return cluster.workers().isClosed()
        || Failure.kindOf(error).isOutage()
        || Failure.kindOf(error).isContention();
  }

  private @Nullable Target target(Catalog catalog) {
    return Target.all(catalog).stream()
        .filter(each -> each.job().equals(job))
        .findFirst()
        .orElse(null);
  }

  private void drop() throws SQLException {
    Target target =
        engine.session().transactions().inTransaction()
            ? null
            : target(engine.session().freshCatalog());
    if (target != null) {
      Dialect dialect = engine.session().cluster().dialect();
      ObjectName table = target.table.name();
      String name = target.index.local().name();
      String sql =
          dialect.has(Dialect.Trait.SCHEMA_WIDE_INDEX_NAMES)
              ? table.sibling(name).quoted(dialect.syntax())
              : dialect.syntax().quoteName(name) + " ON " + table.quoted(dialect.syntax());
      engine.execute(
          Tokens.of("DROP INDEX " + sql, dialect.syntax()),
          ResultKind.COUNT,
          new StatementControl());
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
      LOG.info(
          "Building the index {} of {}: {} of {} rows.",
          record.object(),
          record.table(),
          done,
          total);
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
    TableScan scans = target == null ? null : new TableScan(execution, target.table);
    for (Placement place : scans == null ? List.<Placement>of() : scans.places()) {
      long rows = requireNonNull(scans).count(place);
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
    TableScan.Chunk chunk =
        new TableScan(execution, table)
            .chunk(
                place,
                // Rows with equal entries must come in one chunk, or their entries could not be
                // counted.
                entries.tellsRowsApart() ? table.primaryKey() : target.index.columns(),
                List.copyOf(WriteDependencies.indexedColumns(table)),
                entries.required(),
                progress,
                execution.cluster().dialect().lock(Dialect.RowLock.UPDATE));
    List<IndexEntries.Entry> wanted = new ArrayList<>();
    for (RowImage row : chunk.rows()) {
      wanted.add(requireNonNull(entries.of(row)));
    }
    int[] shards = wanted.stream().mapToInt(IndexEntries.Entry::shard).distinct().toArray();
    new ReadGateway(execution).require(Visibility.PREPARED_COMMITS, shards);
    writer.delete(entries, wanted);
    writer.insert(entries, wanted);
    return chunk;
  }
}
