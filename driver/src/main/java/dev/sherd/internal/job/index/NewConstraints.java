package dev.sherd.internal.job.index;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.constraint.Cascades;
import dev.sherd.internal.constraint.ForeignKeyChecks;
import dev.sherd.internal.ddl.change.WriteFence;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.job.JobSteps;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.session.CatalogView;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * The global indexes and foreign keys that a DDL statement has added, which the rows that were
 * there before it have yet to meet.
 *
 * @param builds the jobs of the indexes
 * @param keys each with its child table
 */
public record NewConstraints(List<String> builds, Map<ForeignKey, ObjectName> keys) {
  public static boolean mayBeAddedBy(Tokens ddl) {
    return new TokenReader(ddl).sees("ALTER", "TABLE") || createsIndex(ddl);
  }

  public static boolean createsIndex(Tokens ddl) {
    return ddl.get(0).is("CREATE") && IntStream.range(1, 4).anyMatch(i -> ddl.get(i).is("INDEX"));
  }

  /** A CREATE INDEX that is sent again takes up the build that it began. */
  public static NewConstraints since(Catalog before, Tokens ddl, CatalogView view)
      throws SQLException {
    Catalog after = view.schema().catalog();
    List<String> begun =
        IndexBuilder.Target.all(before).stream().map(IndexBuilder.Target::job).toList();
    List<String> builds = new ArrayList<>();
    for (IndexBuilder.Target target : IndexBuilder.Target.all(after)) {
      if (!begun.contains(target.job())
          || (createsIndex(ddl)
              && StoredCode.mentions(ddl.text(), target.index().local().name()))) {
        builds.add(target.job());
      }
    }
    Map<ForeignKey, ObjectName> keys = new LinkedHashMap<>();
    if (StoredCode.mentions(ddl.text(), "REFERENCES")
        && !ddl.text().matches("(?is).*\\bNOT\\s+VALID\\b.*")) {
      for (Table table : after.tables()) {
        Table old =
            Objects.requireNonNullElse(
                before.table(table.name()), table.withKeys(List.of(), List.of()));
        WriteFence.newKeys(old, table).forEach(key -> keys.put(key, table.name()));
      }
    }
    return new NewConstraints(
        builds, keys.isEmpty() || view.enforcesForeignKeys() ? keys : Map.of());
  }

  private boolean isEmpty() {
    return builds.isEmpty() && keys.isEmpty();
  }

  /** As {@link #enforce}, on a session of its own, with a transaction for each chunk of rows. */
  public void enforceSeparately(SqlEngine caller, StatementControl control) throws SQLException {
    if (isEmpty()) {
      return;
    }
    SqlEngine engine;
    try {
      engine = caller.openInternal(1);
    } catch (SQLException e) {
      // Maintenance resumes a build, but nothing would validate a key later.
      keys.forEach((key, child) -> drop(caller, child, key, e));
      throw e;
    }
    try (engine) {
      enforce(engine, control);
    }
  }

  /** Builds the indexes and validates the keys. */
  public void enforce(SqlEngine engine, StatementControl control) throws SQLException {
    if (!isEmpty()) {
      JobSteps.requireLatestRows(engine.session(), "Adding a global index or a foreign key");
    }
    for (String job : builds) {
      new IndexBuilder(engine, control, job).run();
    }
    for (Map.Entry<ForeignKey, ObjectName> key : keys.entrySet()) {
      try {
        validate(engine, control, key.getValue(), key.getKey());
      } catch (SQLException e) {
        drop(engine, key.getValue(), key.getKey(), e);
        throw e;
      }
    }
  }

  /** Fails with the backend's error for a broken key, if a row has no parent. */
  public static void validate(
      SqlEngine engine, StatementControl control, ObjectName child, ForeignKey key)
      throws SQLException {
    for (Placement place : JobSteps.run(engine, control, step -> scan(step, child).places())) {
      for (TableScan.Progress progress = TableScan.Progress.START; progress != null; ) {
        TableScan.Progress from = progress;
        progress =
            JobSteps.run(engine, control, step -> validate(scan(step, child), key, place, from))
                .next();
      }
    }
  }

  private static TableScan scan(StatementContext execution, ObjectName name) throws SQLException {
    Table table = execution.schema().catalog().table(name);
    if (table == null) {
      throw SqlState.UNKNOWN_TABLE.error("There is no table " + name + " any more.");
    }
    return new TableScan(execution, table);
  }

  private static TableScan.Chunk validate(
      TableScan scan, ForeignKey key, Placement place, TableScan.Progress from)
      throws SQLException {
    Table child = scan.table();
    List<String> order = child.identifyingKey().isEmpty() ? key.columns() : child.identifyingKey();
    TableScan.Chunk chunk = scan.chunk(place, order, key.columns(), key.columns(), from, "");
    new ForeignKeyChecks(scan.execution(), child, key)
        .requireParents(Cascades.distinct(chunk.rows(), key.columns()), false);
    return chunk;
  }

  /** Inside a transaction, the rollback drops the key. */
  private static void drop(SqlEngine engine, ObjectName child, ForeignKey key, SQLException cause) {
    if (!engine.session().transactions().inTransaction()) {
      Syntax syntax = engine.session().cluster().dialect().syntax();
      String sql =
          "ALTER TABLE "
              + child.quoted(syntax)
              + " DROP FOREIGN KEY "
              + syntax.quoteName(key.name());
      JobSteps.cleanUp(cause, () -> JobSteps.execute(engine, sql));
    }
  }
}
