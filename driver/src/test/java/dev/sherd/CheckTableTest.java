package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;

/** CHECK TABLE finds what was damaged behind Sherd's back, and REPAIR TABLE mends it. */
class CheckTableTest {
  private static void assertMends(Twin twin, String table, String... faults) throws SQLException {
    List<String> report = twin.sherd().lines("CHECK TABLE " + table);
    assertThat(report).last().isEqualTo(table + "|check|status|Corrupt");
    assertThat(report.subList(0, report.size() - 1))
        .map(line -> line.replace(table + "|check|error|", ""))
        .containsExactlyInAnyOrder(faults);
    assertThat(twin.sherd().lines("REPAIR TABLE " + table))
        .hasSize(faults.length + 1)
        .last()
        .isEqualTo(table + "|repair|status|OK");
    assertThat(twin.sherd().lines("CHECK TABLE " + table))
        .containsExactly(table + "|check|status|OK");
    twin.assertSameTables();
  }

  @OnEachBackend
  void misplacedRowsAreMoved(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE t (id int, day int, v varchar(9))",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)");
    twin.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 1, 'a'"));
    String rows =
        " VALUES ("
            + twin.cluster().keyOn(2)
            + ", 1, 'x'), ("
            + twin.cluster().keyOn(1)
            + ", 2, 'y')";
    twin.cluster().shard(1).execute("INSERT INTO t__g1__p1" + rows);
    twin.plain().execute("INSERT INTO t" + rows);
    assertMends(
        twin,
        "t",
        "1 rows on shard 1, partition 1 are on the wrong shard",
        "1 rows on shard 1, partition 1 are in the wrong partition");
  }

  @OnEachBackend
  void indexEntriesAreMadeAnew(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id int PRIMARY KEY, code varchar(9))");
    twin.execute("CREATE UNIQUE INDEX by_code ON t (code)");
    twin.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 'c" + i + "'"));
    int key = twin.cluster().keyOn(1);
    for (String sql :
        List.of(
            "UPDATE %s SET code = 'other' WHERE id = " + key,
            "DELETE FROM %s WHERE id = " + twin.cluster().keyOn(2))) {
      twin.plain().execute(sql.formatted("t"));
      twin.cluster().shard(1).execute(sql.formatted("t__g2"));
      twin.cluster().shard(2).execute(sql.formatted("t__g2"));
    }
    assertMends(
        twin,
        "t",
        "1 missing entries in the global index by_code",
        "2 stale entries in the global index by_code");
    twin.query("SELECT id FROM t WHERE code = 'other'");
  }

  @OnEachBackend
  void copiesFollowTheMajority(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE keyed (id int PRIMARY KEY, v varchar(9))", "DISTRIBUTED BY BROADCAST");
    twin.create("CREATE TABLE loose (id int, v varchar(9))", "DISTRIBUTED BY BROADCAST");
    for (String table : List.of("keyed", "loose")) {
      twin.execute("INSERT INTO " + table + " VALUES (1, 'a'), (2, 'b'), (3, NULL)");
      twin.cluster().shard(0).execute("UPDATE " + table + "__g1 SET v = 'A' WHERE id = 1");
      twin.cluster()
          .shard(2)
          .script(
              "DELETE FROM %1$s__g1 WHERE id = 3\nINSERT INTO %1$s__g1 VALUES (4, 'd')"
                  .formatted(table));
      assertMends(
          twin,
          table,
          (table.equals("keyed") ? 1 : 2)
              + " rows of the copy on shard 0 differ from that on shard 1",
          "2 rows of the copy on shard 2 differ from that on shard 1");
    }
  }
}
