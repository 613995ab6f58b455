package dev.sherd.internal.backend.mysql;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.AggregateSplit;
import dev.sherd.internal.dialect.mysql.MySqlDialect;
import dev.sherd.internal.dialect.mysql.MySqlKind;
import dev.sherd.internal.sql.Argument.Fetched;
import dev.sherd.testing.Backend;
import dev.sherd.testing.OnEachBackend;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Values that are fetched, sorted and aggregated in two steps, against the server's own results.
 */
@Isolated("changes the JVM's zone")
class MySqlValuesTest {
  private static final List<String> OPTIONS =
      List.of(
          "",
          "&useServerPrepStmts=true",
          "&tinyInt1isBit=false&yearIsDateType=false&zeroDateTimeBehavior=CONVERT_TO_NULL&connectionTimeZone=Asia/Tokyo&preserveInstants=true&forceConnectionTimeZoneToSession=false",
          "&transformedBitIsBoolean=true&sessionVariables=sql_mode='ANSI_QUOTES,NO_BACKSLASH_ESCAPES'");
  private static final String DATES =
      "'2026-03-29 02:30:00.120'|'1000-01-01'|'1582-10-10 01:02:03'|'9999-12-31 23:59:59'|'0000-00-00'|'2026-00-00'|'2026-02-30'";
  private static final String TEXTS = "''|'a'|'a '|'A'|'a\t'|'it''s'|'😀'|'\uffee'|'é'|x'5c'";
  private static final Map<String, String> SORTED =
      Map.ofEntries(
          Map.entry("tinyint(1)", "0|1|5|-128"),
          Map.entry("int unsigned", "0|4294967295|7"),
          Map.entry("int(5) zerofill", "0|42"),
          Map.entry("bigint", "-9223372036854775808|9223372036854775807|0"),
          Map.entry("bigint unsigned", "18446744073709551615|9223372036854775807|1"),
          Map.entry(
              "decimal(60,25)",
              "-1.5|0|0.0000000000000000000000001|12345678901234567890123456789012345.1"),
          Map.entry("double", "0.1|-1e300|0.30000000000000004|2e23|5e-324|0"),
          Map.entry("bit(1)", "0|1"),
          Map.entry("bit(7)", "10|65|127|99"),
          Map.entry("bit(64)", "18446744073709551615|1|256"),
          Map.entry("year", "0|1901|2155"),
          Map.entry("date", DATES),
          Map.entry("datetime", DATES),
          Map.entry("datetime(4)", DATES),
          Map.entry(
              "timestamp(6) NULL",
              "'2026-03-29 02:30:00.000001'|'1970-01-01 00:00:01'|'0000-00-00'"),
          Map.entry(
              "time(3)",
              "'838:59:59'|'-838:59:59'|'-00:00:00.5'|'-00:30:00'|'25:00:00.001'|'100:00:00'|'00:00:00'"),
          Map.entry("varbinary(4)", "x''|x'00'|x'ff'|x'7f00'|x'275c'"),
          Map.entry("blob", "x''|x'00'|x'ff'"),
          Map.entry("varchar(5) COLLATE utf8mb4_bin", TEXTS));
  private static final Map<String, String> UNSORTED =
      Map.of(
          "float", "0.1|-3.5e20|0",
          "varchar(5)", TEXTS,
          "text", TEXTS,
          "char(3) CHARSET latin1", "'é'|'€'",
          "enum('z','2','1') COLLATE utf8mb4_bin", "'z'|'1'|'2'",
          "set('z','a') COLLATE utf8mb4_bin", "''|'z,a'|'a'",
          "json", "'{\"a\": [1, 2.5, \"😀\"]}'|'null'|'\"x\"'",
          "geometry", "POINT(1, 2)");

  private final List<String> faults = new ArrayList<>();

  @OnEachBackend(only = {MARIADB, MYSQL})
  void valuesGoBackUnchangedAndSortAsOnTheServer(Backend server) throws Exception {
    Map<String, String> types = new HashMap<>(SORTED);
    types.putAll(UNSORTED);
    if (server == MARIADB) {
      types.putAll(Map.of("uuid", "'550e8400-e29b-41d4-a716-446655440000'", "inet6", "'::1'"));
    }
    for (String options : OPTIONS) {
      try (MySqlShard shard = new MySqlShard(server, options, "Europe/Berlin")) {
        for (Map.Entry<String, String> type : types.entrySet()) {
          shard.column(type.getKey() + ", n int AUTO_INCREMENT PRIMARY KEY");
          // Under the binary protocol, MariaDB's driver fails on a DATE that no calendar has.
          boolean unreadable =
              server == MARIADB && options.contains("ServerPrep") && type.getKey().equals("date");
          String values =
              unreadable ? DATES.substring(0, DATES.indexOf("|'2026-00")) : type.getValue();
          MySqlLoader.withIrregularDates(
              shard.connection,
              () ->
                  shard.execute(
                      "INSERT INTO t (k) VALUES (NULL), (" + values.replace("|", "), (") + ")"));
          try {
            roundTrip(shard, options + " " + type.getKey());
            sort(shard, options + " " + type.getKey(), SORTED.containsKey(type.getKey()));
          } catch (SQLException | RuntimeException e) {
            faults.add(options + " " + type.getKey() + ": " + e);
          }
        }
      }
    }
    assertThat(faults).isEmpty();
  }

  private void roundTrip(MySqlShard shard, String label) throws SQLException {
    Column column = shard.describe("t").column("k");
    // Row 8 of the dates is 30 February, of which MySQL's max() gives NULL.
    for (String query :
        List.of(
            "SELECT k, n FROM t",
            "SELECT k, min(n) n FROM t GROUP BY k",
            "SELECT max(k) k, n FROM t WHERE n < 8 GROUP BY n",
            "SELECT coalesce(k, k) k, n FROM t")) {
      if (column.type().equals("geometry") && query.contains("GROUP")) {
        continue;
      }
      shard.execute(shard.storage.dropScratch("s"));
      shard.scratch("s", query);
      List<Fetched[]> fetched = new ArrayList<>();
      MySqlLoader.withIrregularDates(shard.connection, () -> fetched.addAll(shard.fetch(query)));
      shard.backend.values().load(shard.connection, "s", fetched, shard.dialect);
      shard.execute("DROP TEMPORARY TABLE IF EXISTS q");
      MySqlLoader.withIrregularDates(
          shard.connection,
          () -> shard.execute("CREATE TEMPORARY TABLE q LIKE s", "INSERT INTO q " + query));
      List<String> expected = shard.texts("SELECT HEX(CONCAT(k)) FROM q ORDER BY n");
      List<String> loaded = shard.texts("SELECT HEX(CONCAT(k)) FROM s ORDER BY n");
      if (!loaded.equals(expected)) {
        faults.add(label + ": " + query + " loaded " + loaded + " for " + expected);
      }
    }
    for (Fetched[] row : shard.fetch("SELECT k, n FROM t")) {
      String same = "SELECT n FROM t WHERE " + shard.dialect.sameValue(column, "?1", true);
      if (!MySqlKind.IRREGULAR_DATE.describes(row[0])
          && !shard.run(same, row[0]).stream()
              .map(found -> found[0])
              .toList()
              .equals(List.of(row[1]))) {
        faults.add(label + ": " + row[0] + " does not find exactly its row");
      }
    }
  }

  private void sort(MySqlShard shard, String label, boolean expected) throws SQLException {
    String collation = shard.describe("t").column("k").collation();
    MySqlLoader.withIrregularDates(
        shard.connection,
        () ->
            shard.execute(
                "DROP TEMPORARY TABLE IF EXISTS u", "CREATE TEMPORARY TABLE u AS SELECT k FROM t"));
    try (PreparedStatement statement =
            shard.connection.prepareStatement(
                "SELECT t.k, "
                    + (expected ? "(SELECT count(*) FROM u WHERE u.k < t.k)" : "0")
                    + " FROM t WHERE n > 1 ORDER BY "
                    + (expected ? "t.k" : "n"));
        ResultSet rows = statement.executeQuery()) {
      Values.SortOrder order = shard.backend.values().sortOrder(rows.getMetaData(), 1, collation);
      if ((order != null) != expected) {
        faults.add(label + (expected ? " has no order" : " has an order"));
      }
      Map<Object, Integer> ranks = new HashMap<>();
      while (order != null && rows.next()) {
        ranks.put(order.key().read(rows), rows.getInt(2));
        assertThat(rows.getInt(2)).as(label).isEqualTo(Collections.max(ranks.values()));
      }
      ranks.forEach(
          (a, x) ->
              ranks.forEach(
                  (b, y) -> {
                    if (Integer.signum(order.comparator().compare(a, b)) != Integer.compare(x, y)) {
                      faults.add(label + " sorts " + a + " and " + b + " wrongly");
                    }
                  }));
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aFloatIsFetchedWithAllItsDigits(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      shard.column("float");
      shard.execute("INSERT INTO t VALUES (1.2345678)");
      shard.scratch("s", "SELECT k FROM t");
      String selected =
          ((MySqlDialect) shard.dialect).lossless(shard.describe("t").column("k"), "k");
      shard
          .backend
          .values()
          .load(
              shard.connection, "s", shard.fetch("SELECT " + selected + " FROM t"), shard.dialect);
      assertThat(shard.texts("SELECT s.k = t.k FROM s, t")).containsExactly("1");
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aBitExpressionWithTwoReadingsIsRefused(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      shard.column("bit(7)");
      shard.execute("INSERT INTO t VALUES (5)");
      assertThatThrownBy(() -> shard.fetch("SELECT coalesce(k, k) FROM t"))
          .hasFieldOrPropertyWithValue("SQLState", "0A000");
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aLargeLoadKeepsEveryRow(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      shard.scratch(
          "s",
          "SELECT "
              + shard.dialect.sampleOf("bigint")
              + " a, "
              + shard.dialect.sampleOf("text")
              + " b");
      List<Fetched[]> rows =
          IntStream.range(0, 10_001)
              .mapToObj(
                  i ->
                      new Fetched[] {
                        new Fetched(Long.MAX_VALUE - i, null),
                        new Fetched("x".repeat(i % 100 == 0 ? 20_000 : 1), null)
                      })
              .toList();
      shard.backend.values().load(shard.connection, "s", rows, shard.dialect);
      shard.storage.indexScratch(shard.connection, "s", List.of("a", "b"));
      assertThat(shard.texts("SELECT concat(count(DISTINCT a), ' ', sum(length(b))) FROM s"))
          .containsExactly("10001 2029900");
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void splitAggregatesGiveThePlainValueTypeAndScale(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      shard.execute(
          "CREATE TABLE t (part int, i int, u bigint unsigned, d decimal(8,3), f double, s varchar(5), e enum('z','a'), t datetime(2))",
          "INSERT INTO t VALUES (1, 1, 18446744073709551615, 1.111, 0.5, '1', 'z', '2026-01-01 01:02:03.4'), (1, 2, 3, 2.222, 0.25, '2', 'z', NULL),"
              + " (2, 2, 7, -0.005, 4, '10', 'a', '2025-01-01'), (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL)");
      for (String function :
          List.of("count", "sum", "avg", "min", "max", "bit_and", "bit_or", "bit_xor")) {
        for (String argument :
            function.startsWith("bit")
                ? List.of("i", "u")
                : List.of("i", "u", "d", "f", "s", "e", "t", "i * d")) {
          AggregateSplit split =
              shard.dialect.split(function, (name, suffix) -> name + "(" + argument + ")");
          String items =
              IntStream.range(0, split.partials().size())
                  .mapToObj(i -> split.partials().get(i) + " c" + i)
                  .collect(Collectors.joining(", "));
          String finish =
              "SELECT " + split.finish().replace("{0}", "c0").replace("{1}", "c1") + " FROM s";
          String plain = "SELECT " + function + "(" + argument + ") FROM t";
          shard.execute(shard.storage.dropScratch("s"));
          shard.scratch("s", "SELECT " + items + " FROM t GROUP BY part");
          compare(shard, finish, plain + " WHERE part = 0");
          shard
              .backend
              .values()
              .load(
                  shard.connection,
                  "s",
                  shard.fetch("SELECT " + items + " FROM t GROUP BY part"),
                  shard.dialect);
          compare(shard, finish, plain);
        }
      }
      assertThat(faults).isEmpty();
      assertThat(shard.dialect.split("sum", (name, suffix) -> name + "(i / 3)")).isNull();
    }
  }

  private void compare(MySqlShard shard, String finish, String plain) throws SQLException {
    Values.Reader<String> shown =
        row ->
            row.getString(1)
                + " "
                + row.getMetaData().getColumnClassName(1)
                + " "
                + (row.getMetaData().getColumnType(1) == Types.DECIMAL
                    ? row.getMetaData().getScale(1)
                    : 0);
    String actual = Jdbc.first(shard.connection, shown, finish);
    String expected = Jdbc.first(shard.connection, shown, plain);
    if (!actual.equals(expected)) {
      faults.add(plain + " gives " + expected + ", but split " + actual);
    }
  }
}
