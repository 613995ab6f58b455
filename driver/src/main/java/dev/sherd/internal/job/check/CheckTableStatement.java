package dev.sherd.internal.job.check;

import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.job.JobSteps;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.write.PassThroughExecutor;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** CHECK TABLE and REPAIR TABLE, with the result that MySQL gives them. */
public record CheckTableStatement(StatementContext execution) {
  private static final List<ColumnInfo> COLUMNS =
      Stream.of("Table", "Op", "Msg_type", "Msg_text").map(ColumnInfo::text).toList();

  public static boolean handles(Tokens tokens) {
    return (tokens.get(0).is("CHECK") || tokens.get(0).is("REPAIR")) && tokens.get(1).is("TABLE");
  }

  public Outcome run(Tokens tokens, ResultKind expected) throws SQLException {
    Session session = execution.session();
    TokenReader in = new TokenReader(tokens);
    boolean repairs = in.next().is("REPAIR");
    in.next();
    execution.freshness().reliesOn(0);
    execution.freshness().checkAbsences();
    List<Table> tables = new ArrayList<>();
    do {
      List<String> name = in.qualifiedName();
      Table table = execution.namespace().table(name);
      if (table == null) {
        throw SqlState.UNKNOWN_TABLE.error("There is no table " + String.join(".", name) + ".");
      }
      tables.add(table);
    } while (in.accept(","));
    if (repairs) {
      session.transactions().requireWritable();
    }
    if (execution.cluster().backend().ddl().hasCheckTable()) {
      session.transactions().commitIfOpen();
      if (tables.stream().noneMatch(Table::hasStandIn)) {
        return new PassThroughExecutor(execution)
            .sendText(session.peek(0), tokens.text(), expected);
      }
    }
    List<@Nullable Object[]> rows = new ArrayList<>();
    try (SqlEngine separate = session.transactions().mayHoldLocks() ? null : openEngine()) {
      for (Table table : tables) {
        report(table, repairs, separate == null ? execution.engine() : separate, rows);
      }
    }
    return expected == ResultKind.COUNT
        ? Outcome.ofCount(0)
        : Outcome.ofRows(new ValuesCursor(COLUMNS, rows));
  }

  private SqlEngine openEngine() throws SQLException {
    SqlEngine engine = execution.engine().openInternal(1);
    ServerCommits server = execution.cluster().backend().serverCommits();
    try {
      if (server != null) {
        engine.session().settings().setIsolation(server.isolationToBlockWriters());
      }
      return engine;
    } catch (SQLException | RuntimeException e) {
      engine.close();
      throw e;
    }
  }

  private void report(Table table, boolean repairs, SqlEngine engine, List<@Nullable Object[]> rows)
      throws SQLException {
    JobSteps.requireLatestRows(engine.session(), "Checking a table");
    List<String> faults =
        !table.hasStandIn()
            ? List.of()
            : JobSteps.run(
                engine,
                execution.control(),
                step ->
                    new TableChecker(
                            step,
                            Objects.requireNonNullElse(
                                step.schema().catalog().table(table.name()), table),
                            repairs)
                        .run());
    String name = table.name().name();
    String operation = repairs ? "repair" : "check";
    faults.forEach(
        fault ->
            rows.add(
                new @Nullable Object[] {
                  name, operation, repairs ? "info" : "error", (repairs ? "Mended: " : "") + fault
                }));
    rows.add(
        new @Nullable Object[] {
          name, operation, "status", repairs || faults.isEmpty() ? "OK" : "Corrupt"
        });
  }
}
