package dev.sherd.internal.job.transfer;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.session.ClusterServices;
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
    ClusterServices cluster = session.cluster();
    Syntax syntax = cluster.dialect().syntax();
    // The other backends' own counters follow explicit keys by themselves.
    Set<String> counted =
        table.hasStandIn() || !cluster.dialect().has(Dialect.Trait.SCHEMAS)
            ? Set.of()
            : session
                .peek(0)
                .call(shard -> cluster.backend().cloner().facts(shard, table.name()))
                .keys()
                .keySet();
    for (Column column : table.visibleColumns()) {
      Column.Identity identity = column.identity();
      String name = syntax.quoteName(column.name());
      String quoted = table.name().quoted(syntax);
      long[] range =
          identity == null && !counted.contains(column.name())
              ? null
              : Jdbc.first(
                  connection,
                  row -> new long[] {row.getLong(1), row.getLong(2)},
                  "SELECT min("
                      + name
                      + "), max("
                      + name
                      + ") FROM "
                      + quoted
                      + " HAVING count(*) > 0");
      if (range == null || range[1] < 1) {
        continue;
      }
      if (identity == null) {
        session
            .peek(0)
            .update(
                "SELECT setval(s, greatest(?, pg_sequence_last_value(s))) FROM CAST(pg_get_serial_sequence(?, ?) AS regclass) AS s",
                range[1],
                quoted,
                column.name());
      } else if (identity.sequence().order() instanceof BitReversed reversed) {
        skip(
            reversed,
            Math.max(1, range[0]),
            range[1],
            "ALTER TABLE "
                + quoted
                + " ALTER COLUMN "
                + name
                + " SET GENERATED "
                + (identity.always() ? "ALWAYS" : "BY DEFAULT"));
      } else {
        cluster.metadata().counters().advancePast(identity.sequence(), range[1]);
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
