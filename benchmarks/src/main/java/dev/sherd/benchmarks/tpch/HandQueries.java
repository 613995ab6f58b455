package dev.sherd.benchmarks.tpch;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sherd.benchmarks.RawShards;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Queries 19 and 22, split by hand for PostgreSQL shards in the broadcast layout. They take no
 * common snapshot, and add up in Java. This is the floor.
 */
final class HandQueries {
  static final Set<Integer> NUMBERS = Set.of(19, 22);

  private static final Executor THREADS = new ForkJoinPool(4);

  private static final String PARTS =
      """
      SELECT p_partkey FROM part__g1
      WHERE (p_brand = 'Brand#12' AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG') AND p_size BETWEEN 1 AND 5)
        OR (p_brand = 'Brand#23' AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK') AND p_size BETWEEN 1 AND 10)
        OR (p_brand = 'Brand#34' AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG') AND p_size BETWEEN 1 AND 15)
      """;

  private static final String CUSTOMERS =
      """
      SELECT c_custkey, substr(c_phone, 1, 2), c_acctbal FROM customer__g1
      WHERE # AND c_acctbal > (SELECT avg(c_acctbal) FROM customer__g1 WHERE c_acctbal > 0.00 AND #)
      """
          .replace("#", "substr(c_phone, 1, 2) IN ('13', '31', '23', '29', '30', '18', '17')");

  private final List<Connection> shards;

  /** By shard, a query for the rows of all the partitions of lineitem. */
  private final List<String> lineItems = new ArrayList<>();

  HandQueries(RawShards raw) throws SQLException {
    shards = raw.connections();
    for (Connection shard : shards) {
      lineItems.add(
          rows(shard, "SELECT tablename FROM pg_tables WHERE tablename ~ '^lineitem__g1__p'")
              .stream()
              .map(row -> "SELECT * FROM " + row.get(0))
              .collect(joining(" UNION ALL ")));
    }
  }

  Result run(int number, String sql) throws SQLException {
    long start = System.nanoTime();
    List<List<@Nullable Object>> rows = number == 19 ? revenue(sql) : customersWithoutOrders();
    return new Result(
        number == 19 ? List.of("revenue") : List.of("cntrycode", "numcust", "totacctbal"),
        rows,
        System.nanoTime() - start);
  }

  private List<List<@Nullable Object>> revenue(String sql) throws SQLException {
    String parts = keys(rows(shards.get(0), PARTS));
    String from =
        "FROM (SELECT * FROM (%s) AS partitions WHERE l_partkey IN (%s) OFFSET 0) AS lineitem, part__g1";
    BigDecimal sum = BigDecimal.ZERO;
    for (List<@Nullable Object> row :
        scatter(i -> sql.replace("FROM lineitem, part", from.formatted(lineItems.get(i), parts)))) {
      sum = row.get(0) instanceof BigDecimal part ? sum.add(part) : sum;
    }
    return List.of(List.of(sum));
  }

  private List<List<@Nullable Object>> customersWithoutOrders() throws SQLException {
    List<List<@Nullable Object>> customers = rows(shards.get(0), CUSTOMERS);
    String search =
        "SELECT k FROM unnest(CAST('{%s}' AS bigint[])) k WHERE EXISTS (SELECT FROM orders__g1 WHERE o_custkey = k)"
            .formatted(keys(customers));
    Set<@Nullable Object> buyers = new HashSet<>();
    scatter(i -> search).forEach(row -> buyers.add(row.get(0)));
    Map<String, List<BigDecimal>> balances = new TreeMap<>();
    for (List<@Nullable Object> customer : customers) {
      if (!buyers.contains(customer.get(0))) {
        balances
            .computeIfAbsent(String.valueOf(customer.get(1)), code -> new ArrayList<>())
            .add((BigDecimal) requireNonNull(customer.get(2)));
      }
    }
    List<List<@Nullable Object>> groups = new ArrayList<>();
    balances.forEach(
        (code, all) ->
            groups.add(
                List.of(
                    code,
                    (long) all.size(),
                    all.stream().reduce(BigDecimal.ZERO, BigDecimal::add))));
    return groups;
  }

  private List<List<@Nullable Object>> scatter(IntFunction<String> query) throws SQLException {
    List<FutureTask<List<List<@Nullable Object>>>> parts = new ArrayList<>();
    for (int i = 0; i < shards.size(); i++) {
      int shard = i;
      parts.add(new FutureTask<>(() -> rows(shards.get(shard), query.apply(shard))));
      THREADS.execute(parts.get(i));
    }
    List<List<@Nullable Object>> all = new ArrayList<>();
    try {
      for (FutureTask<List<List<@Nullable Object>>> part : parts) {
        all.addAll(part.get());
      }
    } catch (InterruptedException | ExecutionException e) {
      throw new SQLException(e);
    }
    return all;
  }

  private static String keys(List<List<@Nullable Object>> rows) {
    return rows.stream().map(row -> String.valueOf(row.get(0))).collect(joining(","));
  }

  private static List<List<@Nullable Object>> rows(Connection shard, String sql)
      throws SQLException {
    return Result.of(shard, sql, 0).rows();
  }
}
