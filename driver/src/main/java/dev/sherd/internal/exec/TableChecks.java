package dev.sherd.internal.exec;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** CHECK TABLE and REPAIR TABLE, with the result that MySQL gives them. */
record TableChecks(Execution execution) {
  private static final List<ColumnInfo> COLUMNS =
      Stream.of("Table", "Op", "Msg_type", "Msg_text").map(ColumnInfo::text).toList();

  static boolean handles(Tokens tokens) {
    return (tokens.get(0).is("CHECK") || tokens.get(0).is("REPAIR")) && tokens.get(1).is("TABLE");
  }

  Outcome run(Tokens tokens, Expected expected) throws SQLException {
    Session session = execution.session;
    TokenReader in = new TokenReader(tokens);
    boolean repairs = in.next().is("REPAIR");
    in.next();
    execution.freshness.reliesOn(0);
    execution.freshness.checkAbsences();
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
      session.settings().requireWritable();
    }
    if (!execution.cluster.backend().has(Backend.Trait.TRANSACTIONAL_DDL)) {
      session.end(true);
      if (tables.stream().noneMatch(Table::hasStandIn)) {
        return new Passer(execution).sendText(session.peek(0), tokens.text(), expected);
      }
    }
    List<@Nullable Object[]> rows = new ArrayList<>();
    try (Engine aside = session.mayHoldLocks() ? null : aside()) {
      for (Table table : tables) {
        report(table, repairs, aside == null ? execution.engine : aside, rows);
      }
    }
    return expected == Expected.COUNT
        ? Outcome.ofCount(0)
        : Outcome.ofRows(new ValuesCursor(COLUMNS, rows));
  }

  private Engine aside() throws SQLException {
    Engine engine = Engine.aside(execution.cluster);
    if (!execution.cluster.backend().has(Backend.Trait.TRANSACTIONAL_DDL)) {
      engine.session().settings().setIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    }
    return engine;
  }

  private void report(Table table, boolean repairs, Engine engine, List<@Nullable Object[]> rows)
      throws SQLException {
    Steps.requireLatestRows(engine.session(), "Checking a table");
    List<String> faults =
        !table.hasStandIn()
            ? List.of()
            : Steps.run(
                engine,
                execution.control,
                step ->
                    new TableChecker(
                            step,
                            Objects.requireNonNullElse(
                                step.schema.catalog().table(table.name()), table),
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
