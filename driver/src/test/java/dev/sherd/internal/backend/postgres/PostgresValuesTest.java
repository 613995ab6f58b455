package dev.sherd.internal.backend.postgres;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.AggregateSplit;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Fetched;
import dev.sherd.testing.Backend;
import dev.sherd.testing.OnEachBackend;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.assertj.core.api.SoftAssertions;

/** Values leave PostgreSQL and return unchanged, and sort and add up as they do there. */
class PostgresValuesTest {
  /** pgjdbc uses binary transfer from the sixth run. */
  private static final int RUNS = 7;

  private static final Map<String, String> SORTED =
      samples(
          """
          serial: 1|-5|2147483647
          bigint: 0|-9223372036854775808|9223372036854775807
          numeric: 1.50|1.5|-0.00000001|1e30|0.000|NaN|Infinity|-Infinity|1e400|10000
          real: 0.1|-0|0|NaN|Infinity|-Infinity|1e-45|3.4028235e38
          float8: 0.1|-0|0|NaN|-Infinity|5e-324|0.30000000000000004|2e23
          boolean: t|f
          uuid: ffffffff-0000-0000-0000-000000000000|0fffffff-0000-0000-8000-000000000000|a0000000-0000-0000-0000-000000000000
          bytea: \\x|\\x00|\\xff|\\x7f00|\\x5c78
          text: a|A|a ||😀|ﬁ|"q" \\ ,{}|NULL
          char(3): a|a\t|ab|
          date: 2026-01-02|1582-10-10|0001-02-29 BC|0001-01-01|5874897-12-31|infinity|-infinity
          timestamp: 2026-03-29 02:30:00.000001|2026-03-29 02:30:00.25|1500-02-28 01:00|4713-01-01 00:00:00.5 BC|294276-12-31 23:59:59|infinity|-infinity
          timestamptz: 2026-10-25 00:30+00|2026-10-25 01:30:00.12+00|1800-01-01 00:00+00|0044-03-15 12:00+00 BC|infinity|-infinity
          time: 00:00|24:00|10:00:00.5|10:00:00.000001|10:00|23:59:59.999999
          """);

  private static final Map<String, String> UNSORTED =
      samples(
          """
          timetz: 10:00:00.000001+05:45|24:00-03|01:00+00
          interval: 1 mon -2 days 00:00:00.000001|-1 year
          bit(3): 101
          varbit: 1|0101|
          "char": a
          json: {"a":  1, "a": 2}|null
          jsonb: {"a": 1.50}
          xml: <a>b</a>
          money: 12.34
          inet: 10.0.0.1|10.0.0.0/8
          point: (0.1,1e-300)
          box: (1.5,2),(0,0)
          int4range: [1,5)|empty
          oid: 4294967295
          mood: sad
          "Other"."Mood": it's
          "Other"."Mood"[]: {it's,NULL}
          pair: (1,"a b")|(,)
          int[]: {1,NULL}|{}|{{1,2},{3,4}}|[0:1]={5,6}|[2:2][-1:0]={{5,6}}
          float8[]: {0.1,NaN,-0}
          real[]: {0.1,-Infinity}
          text[]: {"a\\"b","c\\\\","NULL",NULL,""," "}
          bytea[]: {"\\\\x00ff",NULL}
          char(2)[]: {a}
          timestamptz[]: {"2026-01-02 03:04:05+00"}
          """);

  private static Map<String, String> samples(String lines) {
    Map<String, String> samples = new TreeMap<>();
    lines
        .lines()
        .map(line -> line.split(": ", 2))
        .forEach(parts -> samples.put(parts[0], parts[1]));
    return samples;
  }

  private static Column fill(PostgresShard shard, String type, String values) throws SQLException {
    Column column = shard.table(type);
    for (String value : values.split("\\|", -1)) {
      shard.execute("INSERT INTO t VALUES (" + shard.dialect.syntax().quoteString(value) + ")");
    }
    shard.execute(column.nullable() ? "INSERT INTO t VALUES (NULL)" : "");
    return column;
  }

  @OnEachBackend(only = POSTGRESQL)
  void valuesRoundTripInTextAndBinaryTransfer(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          shard.execute(
              "CREATE TYPE mood AS ENUM ('sad'); CREATE TYPE pair AS (a int, b text); SET TimeZone = 'Europe/Berlin'");
          shard.execute(
              "CREATE SCHEMA \"Other\"; CREATE TYPE \"Other\".\"Mood\" AS ENUM ('it''s')");
          Map<String, String> all = new TreeMap<>(SORTED);
          all.putAll(UNSORTED);
          SoftAssertions softly = new SoftAssertions();
          for (Map.Entry<String, String> sample : all.entrySet()) {
            String type = sample.getKey();
            Column column = fill(shard, type, sample.getValue());
            String show = "SELECT format('%%s %%L', pg_typeof(c), c) FROM %s";
            List<String> expected = shard.texts(show.formatted("t"));
            for (int run = 0; run < RUNS; run++) {
              List<Fetched> values = shard.column("SELECT c FROM t -- " + type);
              if (run % (RUNS - 1) != 0) {
                continue;
              }
              List<Object> returned = new ArrayList<>();
              for (Fetched value : values) {
                returned.add(
                    shard.column(show.formatted("(SELECT ?1) AS one (c)"), value).get(0).value());
                softly
                    .assertThat(
                        shard.column(
                            "SELECT 1 FROM t WHERE " + shard.dialect.sameValue(column, "?1", true),
                            value))
                    .as("%s finds its row", value)
                    .hasSize(1);
              }
              softly.assertThat(returned).as("%s bound, run %d", type, run).isEqualTo(expected);
              shard.execute("DROP TABLE IF EXISTS copy; CREATE TABLE copy (LIKE t)");
              shard
                  .backend
                  .values()
                  .load(
                      shard.connection,
                      "copy",
                      values.stream().map(value -> new Fetched[] {value}).toList(),
                      shard.dialect);
              softly
                  .assertThat(shard.texts(show.formatted("copy")))
                  .as("%s loaded, run %d", type, run)
                  .isEqualTo(expected);
            }
          }
          softly.assertAll();
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void aLargeLoadKeepsItsRowsTogether(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          shard.execute("CREATE TABLE wide (n int, body text)");
          List<Fetched[]> rows = new ArrayList<>();
          for (int n = 0; n < 5000; n++) {
            rows.add(
                new Fetched[] {
                  new Fetched(Integer.toString(n), "int4"), new Fetched("x".repeat(n), "text")
                });
          }
          shard.backend.values().load(shard.connection, "wide", rows, shard.dialect);
          assertThat(
                  shard.texts(
                      "SELECT count(*) || ' ' || count(DISTINCT n) FILTER (WHERE length(body) = n) FROM wide"))
              .containsExactly("5000 5000");
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void javaSortsAsTheServerDoes(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          shard.execute("SET TimeZone = 'America/Lima'");
          for (Map.Entry<String, String> sample : SORTED.entrySet()) {
            Column column = fill(shard, sample.getKey(), sample.getValue());
            // Keys of all runs are compared, since one shard may send text while another sends
            // binary.
            List<Map.Entry<Integer, Object>> ranked = new ArrayList<>();
            Values.SortOrder order = null;
            try (PreparedStatement query =
                shard.connection.prepareStatement(
                    "SELECT c, rank() OVER (ORDER BY c) FROM t -- " + sample.getKey())) {
              for (int run = 0; run < RUNS; run++) {
                try (ResultSet rows = query.executeQuery()) {
                  order =
                      shard.backend.values().sortOrder(rows.getMetaData(), 1, column.collation());
                  while (rows.next()) {
                    Object key = order.key().read(rows);
                    assertThat(key == null).isEqualTo(rows.getBytes(1) == null);
                    if (key != null) {
                      ranked.add(Map.entry(rows.getInt(2), key));
                    }
                  }
                }
              }
            }
            for (Map.Entry<Integer, Object> a : ranked) {
              for (Map.Entry<Integer, Object> b : ranked) {
                assertThat(Integer.signum(order.comparator().compare(a.getValue(), b.getValue())))
                    .as("%s: %s, %s", sample.getKey(), a, b)
                    .isEqualTo(a.getKey().compareTo(b.getKey()));
              }
            }
          }
          try (PreparedStatement query = shard.connection.prepareStatement("SELECT 'a'::text")) {
            assertThat(shard.backend.values().sortOrder(query.getMetaData(), 1, "und-x-icu"))
                .isNull();
            assertThat(shard.backend.values().sortOrder(query.getMetaData(), 1, null)).isNull();
          }
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void splitAggregatesKeepValueTypeAndScale(Backend server) throws Exception {
    String[][] cases = {
      {"smallint", "32767|32767|1|2", "count sum avg min max bit_and bit_or bit_xor"},
      {"int", "1|2|2|2147483647|7|9", "sum avg"},
      {"bigint", "9223372036854775807|9223372036854775807|5", "sum avg"},
      {"numeric", "1.50|2.125|1e-20|7", "sum avg min"},
      {"numeric(5, 2)", "1|2|2", "sum avg max"},
      {"real", "16777216|1|1|0.5", "avg"},
      {"real", "1.5|2|4", "sum max"},
      {"float8", "1.5|2|4", "sum avg"},
      {"interval", "1 mon|1 day|1 sec", "sum avg min"},
      {"money", "1|2.5", "sum"},
      {"varchar(3)", "b|a|c", "min max"},
      {"boolean", "t|f|t", "bool_and bool_or every"}
    };
    PostgresShard.use(
        server,
        "",
        shard -> {
          for (String[] each : cases) {
            fill(shard, each[0], each[1]);
            for (String function : each[2].split(" ", -1)) {
              for (String rows : List.of("t", "t WHERE c IS NULL")) {
                assertThat(inTwoSteps(shard, function, rows))
                    .as("%s of %s in %s", function, each[0], rows)
                    .isEqualTo(shard.column("SELECT " + function + "(c) FROM " + rows));
              }
            }
          }
          assertThat(shard.dialect.split("stddev", (function, suffix) -> function)).isNull();
        });
  }

  private static List<Fetched> inTwoSteps(PostgresShard shard, String aggregate, String rows)
      throws SQLException {
    AggregateSplit split =
        shard.dialect.split(aggregate, (function, suffix) -> function + "((c)" + suffix + ")");
    String partials =
        "(SELECT "
            + String.join(", ", split.partials())
            + ", 0 FROM "
            + rows
            + " GROUP BY (ctid::text::point)[1] > 2) AS p (p0, p1)";
    String type = shard.column("SELECT p0 FROM " + partials).get(0).type();
    return shard.column(
        "SELECT "
            + split.finish().replace("{0}", "p0").replace("{1}", "p1").replace("{type}", type)
            + " FROM "
            + partials);
  }

  @OnEachBackend(only = POSTGRESQL)
  void arraysGiveTheirElements(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          ValueType numbers = shard.dialect.valueType(shard.table("bigint"));
          for (Argument array :
              List.of(
                  Argument.Bound.of(new Long[][] {{1L}, {null}, {-2L}}),
                  new Argument.Literal("'{1, null, \"-2\"}'"),
                  Argument.Bound.of(
                      shard.connection.createArrayOf("bigint", new Long[] {1L, null, -2L})),
                  Argument.Bound.of(
                      shard.connection.createArrayOf("INTEGER", new Object[] {1, null, -2})),
                  shard.column("SELECT '[0:2]={1,NULL,-2}'::int[]").get(0))) {
            assertThat(keys(shard, numbers, array)).as("%s", array).containsExactly(1L, null, -2L);
          }
          ValueType texts = shard.dialect.valueType(shard.table("text"));
          String[] awkward = {"a\"b", "c\\", "NULL", null, "", " x, {y} ", "p q"};
          Argument bound = Argument.Bound.of(shard.connection.createArrayOf("varchar", awkward));
          for (Argument array :
              List.of(bound, Argument.Bound.of(awkward), shard.evaluate("?1", bound))) {
            assertThat(keys(shard, texts, array))
                .as("%s", array)
                .containsExactly((Object[]) awkward);
          }
          assertThat(shard.backend.elements(Argument.Bound.of(new int[0]))).isEmpty();
          assertThat(shard.backend.elements(Argument.Bound.of(new byte[] {1}))).isNull();
          assertThat(shard.backend.elements(new Argument.Literal("'{\"a}'"))).isNull();
        });
  }

  private static List<Object> keys(PostgresShard shard, ValueType type, Argument array)
      throws SQLException {
    List<Object> keys = new ArrayList<>();
    for (Argument element : shard.backend.elements(array)) {
      keys.add(type.compared(element, shard));
    }
    return keys;
  }
}
