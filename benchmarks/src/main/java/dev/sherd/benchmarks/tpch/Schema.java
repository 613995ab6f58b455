package dev.sherd.benchmarks.tpch;

import static java.util.stream.Collectors.joining;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchTable;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The tables and indexes, which are the same on the cluster and on the one database. */
final class Schema {
  /** The key of lineitem holds the partition column, so that one partition can check it. */
  private static final Map<String, String> KEYS =
      Map.of(
          "region", "r_regionkey",
          "nation", "n_nationkey",
          "supplier", "s_suppkey",
          "customer", "c_custkey",
          "part", "p_partkey",
          "partsupp", "ps_partkey, ps_suppkey",
          "orders", "o_orderkey",
          "lineitem", "l_orderkey, l_linenumber, l_shipdate");

  private static final List<String> INDEXES =
      List.of(
          "supplier_nation ON supplier (s_nationkey)",
          "customer_nation ON customer (c_nationkey)",
          "partsupp_supplier ON partsupp (ps_suppkey)",
          "orders_customer ON orders (o_custkey)",
          "orders_date ON orders (o_orderdate)",
          "lineitem_part ON lineitem (l_partkey, l_suppkey)",
          "lineitem_supplier ON lineitem (l_suppkey)",
          "lineitem_date ON lineitem (l_shipdate)");

  private Schema() {}

  static String createTable(TpchTable<?> table) {
    String name = table.getTableName();
    String columns =
        table.getColumns().stream()
            .map(column -> column.getColumnName() + " " + type(column) + " NOT NULL")
            .collect(joining(", "));
    return "CREATE TABLE %s (%s, PRIMARY KEY (%s))".formatted(name, columns, KEYS.get(name));
  }

  static List<String> afterLoading() {
    return Stream.concat(
            INDEXES.stream().map(index -> "CREATE INDEX " + index), Stream.of("ANALYZE"))
        .toList();
  }

  private static String type(TpchColumn<?> column) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> "bigint";
      case INTEGER -> "int";
      case DATE -> "date";
      case DOUBLE -> "decimal(15, 2)";
      case VARCHAR -> "varchar(" + column.getType().getPrecision().orElseThrow() + ")";
    };
  }
}
