package dev.sherd.closed;

import static dev.sherd.testing.Backend.MYSQL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Random uses of each dialect's own types, through every kind of plan, equal one database's. */
class RandomTypesTest {
  private static final long SEED = Long.getLong("sherd.test.seed", 15);
  private static final int STATEMENTS = Integer.getInteger("sherd.test.queries", 400) / 4;
  private static final int ROWS = 24;

  /** A column's type, with values for it and expressions over it, in which # is the column. */
  private record Kind(
      String type, List<String> values, List<String> expressions, List<String> conditions) {
    Kind(String type, String values, String expressions, String conditions) {
      this(type, split(values), split(expressions), split(conditions));
    }

    private static List<String> split(String list) {
      return List.of(list.split("; ", -1));
    }
  }

  private static final List<Kind> OF_MYSQL =
      List.of(
          new Kind(
              "enum('low', 'high', '3')",
              "'low'; 'high'; '3'; NULL",
              "#; # + 0; concat(#)",
              "# = 1; # = 'high'; # > 1; # IN ('3', 'low')"),
          new Kind(
              "set('x', 'b')",
              "'x'; 'b'; 'x,b'; ''",
              "#; # + 0",
              "# & 2; find_in_set('b', #); # = 3"),
          new Kind(
              "json",
              "'{\"a\": 1}'; '[1, 2]'; '\"s\"'; NULL",
              "cast(json_object('d', #) AS char); cast(json_array(#) AS char); json_type(#)",
              "json_extract(#, '$.a') = 1"),
          new Kind(
              "bigint unsigned",
              "0; 7; 18446744073709551615; 9223372036854775808",
              "#; # DIV 2; # | 1",
              "# > 9223372036854775807; # = 7"),
          new Kind(
              "int(4) zerofill", "1; 22; NULL", "concat(#); # + 0", "# = 22; concat(#) = '0001'"),
          new Kind(
              "date",
              "'0000-00-00'; '2025-00-10'; '2025-03-04'",
              "concat(#); year(#)",
              "# < '2025-01-01'; month(#) = 0"),
          new Kind(
              "time(3)",
              "'-838:59:59'; '00:00:00.125'; '100:00:00'",
              "concat(#); time_to_sec(#)",
              "# > '24:00:00'"),
          new Kind("bit(9)", "b'1'; b'100000001'; 0", "# + 0; hex(#)", "# = 257"));

  private static final List<Kind> OF_POSTGRES =
      List.of(
          new Kind("mood", "'sad'; 'glad'; NULL", "#; #::text", "# > 'sad'; # = 'glad'"),
          new Kind(
              "int[]",
              "'{}'; '[0:1]={5,6}'; '{{1,2},{3,NULL}}'; NULL",
              "#::text; #[0]; array_dims(#)",
              "# @> '{5}'; 3 = ANY (#)"),
          new Kind("positive", "1; 2; 30", "#; # - 5", "# > 1"),
          new Kind(
              "jsonb",
              "'{\"a\": 1.50}'; '[1, 2]'; 'null'; NULL",
              "#::text; # ->> 'a'; jsonb_build_array(#)::text",
              "# @> '[1]'"),
          new Kind(
              "pair",
              "ROW(1, 'a,b'); ROW(NULL, NULL); NULL",
              "#::text; (#).b",
              "# IS NULL; (#).a = 1"),
          new Kind(
              "interval",
              "'1 mon'; '30 days'; '-1 sec'",
              "#::text; extract(day FROM #)",
              "# > '0'"),
          new Kind("int4range", "'empty'; '[1,5)'; '(,3]'", "#::text; upper(#)", "# @> 2"),
          new Kind("numeric", "'NaN'; 1.50; 1e30", "#::text; scale(#)", "# > 2"));

  private static final List<Kind> OF_SQLITE =
      List.of(
          new Kind("", "1; 1.5; '1'; x'31'; NULL", "quote(#); typeof(#)", "# = 1; # > 'a'"),
          new Kind("numeric", "'7'; 7.5; 'x'", "quote(#); # || ''", "# = '7'; # < 8"),
          new Kind("text COLLATE NOCASE", "'a'; 'B'; 'c '", "#; upper(#)", "# = 'b'; # > 'A'"));

  /** In these, @ is an expression over the type, # the column, and ? a condition. */
  private static final List<String> QUERIES =
      List.of(
          "SELECT n, @ FROM t WHERE id = 1 ORDER BY n",
          "SELECT n, @ FROM t WHERE id = 2 AND d = 1 AND ? ORDER BY n",
          "SELECT n, @ FROM t WHERE ? ORDER BY n LIMIT 9",
          "SELECT n FROM t WHERE id = 3 ORDER BY #, n",
          "SELECT n FROM t ORDER BY # DESC, n LIMIT 7",
          "SELECT count(*), min(n) FROM t GROUP BY # ORDER BY 2",
          "SELECT n, rank() OVER (PARTITION BY id ORDER BY #) FROM t ORDER BY n",
          "SELECT id, count(DISTINCT #) FROM t WHERE ? GROUP BY id ORDER BY id",
          "SELECT n, @ FROM t JOIN other ON other.k = t.n + 1 WHERE ? OR other.k = 2 ORDER BY n",
          "SELECT n, @ FROM (SELECT * FROM t ORDER BY n LIMIT 11) t ORDER BY n");

  private static final List<String> WRITES =
      List.of(
          "UPDATE t SET id = (id + 1) % 4 WHERE ?",
          "UPDATE t SET d = (d + 1) % 3 WHERE id = 1 AND ?",
          "UPDATE other SET hits = hits + 1 WHERE k IN (SELECT n FROM t WHERE ?)");

  private final Random random = new Random(SEED);

  private String any(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String fill(String template, List<Kind> kinds, Backend backend) {
    int column = random.nextInt(kinds.size());
    Kind kind = kinds.get(column);
    // The order of JSON values is not the same on every path of one MySQL server.
    String shape =
        backend == MYSQL && kind.type.equals("json") ? template.replace("#", "n") : template;
    return shape
        .replace("?", "\0")
        .replace("@", any(kind.expressions))
        .replace("\0", "(" + any(kind.conditions) + ")")
        .replace("#", "c" + column);
  }

  @OnEachBackend
  void everyPathKeepsTheirBehaviour(Twin twin) throws SQLException {
    List<Kind> kinds = twin.backend().pick(OF_SQLITE, OF_POSTGRES, OF_MYSQL);
    twin.script(
"""
[postgresql] CREATE TYPE mood AS ENUM ('sad', 'glad')
[postgresql] CREATE TYPE pair AS (a int, b text)
[postgresql] CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0)
CREATE TABLE other (k int PRIMARY KEY, hits int)
""");
    twin.execute("INSERT INTO other" + Sql.values(1, ROWS, i -> i + ", 0"));
    String columns =
        IntStream.range(0, kinds.size())
            .mapToObj(i -> "c" + i + " " + kinds.get(i).type)
            .collect(Collectors.joining(", "));
    twin.create(
        "CREATE TABLE t (id int NOT NULL, d int NOT NULL, n int NOT NULL, "
            + columns
            + ", PRIMARY KEY (n, id, d))",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(d)");
    String rows =
        Sql.values(
            1,
            ROWS,
            i ->
                i % 4
                    + ", "
                    + i % 3
                    + ", "
                    + i
                    + ", "
                    + kinds.stream()
                        .map(kind -> any(kind.values))
                        .collect(Collectors.joining(", ")));
    // MySQL's default mode lets zero dates in only with IGNORE.
    twin.execute(
        (twin.backend().isMySqlFamily() ? "INSERT IGNORE INTO t" : "INSERT INTO t") + rows);
    for (int i = 0; i < STATEMENTS; i++) {
      if (i == STATEMENTS * 3 / 4) {
        twin.sherd().execute("ALTER TABLE t DISTRIBUTED BY HASH(n)");
      } else if (i % 10 == 9) {
        twin.execute(fill(any(WRITES), kinds, twin.backend()));
      } else {
        String query = fill(any(QUERIES), kinds, twin.backend());
        assertThat(twin.sherd().lines(query)).as(query).isEqualTo(twin.plain().lines(query));
      }
    }
    for (int column = 0; column < kinds.size(); column++) {
      String all =
          "SELECT n, id, d, "
              + kinds.get(column).expressions.get(0).replace("#", "c" + column)
              + " FROM t ORDER BY n";
      assertThat(twin.sherd().lines(all)).as(all).isEqualTo(twin.plain().lines(all));
    }
    twin.execute("DROP TABLE t");
  }
}
