package dev.sherd.internal.job.index;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.constraint.Cascades;
import dev.sherd.internal.constraint.ForeignKeyChecks;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.ddl.change.WriteFence;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.job.JobSteps;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Makes the rows that a table has already meet the global indexes and foreign keys that DDL added.
 */
public record NewConstraints(SqlEngine engine, StatementControl control) {
  /** Whether the statement can add any. */
  public static boolean mayCome(Tokens ddl) {
    return (ddl.get(0).is("ALTER") && ddl.get(1).is("TABLE")) || createsIndex(ddl);
  }

  public static boolean createsIndex(Tokens ddl) {
    return ddl.get(0).is("CREATE") && IntStream.range(1, 4).anyMatch(i -> ddl.get(i).is("INDEX"));
  }

  /** The work that a change has left, for {@link #meet}. */
  public record Work(List<String> builds, Map<ForeignKey, ObjectName> keys) {
    public boolean isEmpty() {
      return builds.isEmpty() && keys.isEmpty();
    }
  }

  public static Work workOf(Catalog before, Catalog after, Tokens ddl) {
    Set<String> begun =
        IndexBuilder.Target.all(before).stream()
            .map(IndexBuilder.Target::job)
            .collect(Collectors.toSet());
    List<String> builds =
        IndexBuilder.Target.all(after).stream()
            .filter(
                target ->
                    !begun.contains(target.job())
                        || (createsIndex(ddl)
                            && Ddl.mentions(ddl.text(), target.index().local().name())))
            .map(IndexBuilder.Target::job)
            .toList();
    Map<ForeignKey, ObjectName> keys = new LinkedHashMap<>();
    if (Ddl.mentions(ddl.text(), "REFERENCES")
        && !ddl.text().matches("(?is).*\\bNOT\\s+VALID\\b.*")) {
      for (Table table : after.tables()) {
        Table old =
            Objects.requireNonNullElse(
                before.table(table.name()), table.withKeys(List.of(), List.of()));
        WriteFence.newKeys(old, table).forEach(key -> keys.put(key, table.name()));
      }
    }
    return new Work(builds, keys);
  }

  public void meet(Work work) throws SQLException {
    JobSteps.requireLatestRows(engine.session(), "Adding a global index or a foreign key");
    for (String job : work.builds) {
      new IndexBuilder(engine, control, job).run();
    }
    for (Map.Entry<ForeignKey, ObjectName> key : work.keys.entrySet()) {
      try {
        validate(key.getValue(), key.getKey());
      } catch (SQLException e) {
        Jdbc.discard(() -> drop(key.getValue(), key.getKey()));
        throw e;
      }
    }
  }

  private void validate(ObjectName child, ForeignKey key) throws SQLException {
    for (Placement place :
        JobSteps.run(engine, control, execution -> scans(execution, child).places())) {
      for (TableScan.Progress progress = TableScan.Progress.START; progress != null; ) {
        TableScan.Progress from = progress;
        progress =
            JobSteps.run(
                    engine,
                    control,
                    execution -> validate(scans(execution, child), key, place, from))
                .next();
      }
    }
  }

  private static TableScan scans(StatementContext execution, ObjectName table) throws SQLException {
    Table found = execution.schema().catalog().table(table);
    if (found == null) {
      throw SqlState.UNKNOWN_TABLE.error("There is no table " + table + " any more.");
    }
    return new TableScan(execution, found);
  }

  private static TableScan.Chunk validate(
      TableScan scans, ForeignKey key, Placement place, TableScan.Progress progress)
      throws SQLException {
    Table child = scans.table();
    TableScan.Chunk chunk =
        scans.chunk(
            place,
            child.primaryKey().isEmpty() ? key.columns() : child.primaryKey(),
            key.columns(),
            key.columns(),
            progress,
            "");
    new ForeignKeyChecks(scans.execution(), child, key)
        .requireParents(Cascades.distinct(chunk.rows(), key.columns()), false);
    return chunk;
  }

  /** Where DDL is transactional, the rollback does this. */
  private void drop(ObjectName child, ForeignKey key) throws SQLException {
    if (!engine.session().transactions().inTransaction()) {
      Syntax syntax = engine.session().cluster().dialect().syntax();
      engine.execute(
          Tokens.of(
              "ALTER TABLE "
                  + child.quoted(syntax)
                  + " DROP FOREIGN KEY "
                  + syntax.quoteName(key.name()),
              syntax),
          ResultKind.COUNT,
          new StatementControl());
    }
  }
}
