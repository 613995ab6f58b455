package dev.sherd.internal.job.transfer;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TableCloner;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.keygen.BitReversed;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import org.slf4j.LoggerFactory;

/** Keeps a table's generators from issuing a key that an import has brought. */
record ImportedKeys(Connection connection, Session session, Table table) {
  void reserve() throws SQLException {
    Syntax syntax = session.cluster().dialect().syntax();
    TableCloner cloner = session.cluster().backend().cloner();
    Set<String> lagging =
        table.hasStandIn()
            ? Set.of()
            : session.peek(0).call(first -> cloner.laggingCounters(first, table.name()));
    String quoted = table.name().quoted(syntax);
    for (Column column : table.visibleColumns()) {
      Column.Identity identity = column.identity();
      if (identity == null && !lagging.contains(column.name())) {
        continue;
      }
      String name = syntax.quoteName(column.name());
      String sql =
          "SELECT min(%1$s), max(%1$s) FROM %2$s HAVING count(*) > 0".formatted(name, quoted);
      long[] range =
          Jdbc.first(connection, row -> new long[] {row.getLong(1), row.getLong(2)}, sql);
      if (range == null || range[1] < 1) {
        continue;
      }
      if (identity == null) {
        session
            .peek(0)
            .run(first -> cloner.advanceCounter(first, table.name(), column.name(), range[1]));
      } else if (identity.sequence().order() instanceof BitReversed reversed) {
        String when = identity.always() ? "ALWAYS" : "BY DEFAULT";
        String alter = "ALTER TABLE " + quoted + " ALTER COLUMN " + name + " SET GENERATED " + when;
        skip(reversed, Math.max(1, range[0]), range[1], alter);
      } else {
        session.cluster().metadata().counters().advancePast(identity.sequence(), range[1]);
      }
    }
  }

  private void skip(BitReversed order, long lowest, long highest, String alter)
      throws SQLException {
    long from = order.skipMax() == 0 ? lowest : Math.min(lowest, order.skipMin());
    long to = Math.max(highest, order.skipMax());
    if (to - from > 1L << (order.bits() - 1)) {
      LoggerFactory.getLogger(ImportedKeys.class)
          .warn(
              "The keys of {} are spread too widely to be skipped. If they are bit-reversed, restart its counter after the source's.",
              table.name());
    } else if (from != order.skipMin() || to != order.skipMax()) {
      Jdbc.execute(connection, alter + " AS IDENTITY (SKIP RANGE " + from + ", " + to + ")");
    }
  }
}
