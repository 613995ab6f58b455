package dev.sherd.closed;

import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Long statements take other paths than short ones, with the same results. */
class LongStatementsTest {
  @OnEachBackend
  void anInsertOfManyRows(Twin twin) throws SQLException {
    twin.execute(
        "CREATE TABLE t (id int PRIMARY KEY, name varchar(20), n int, extra int DEFAULT 5)");
    IntFunction<String> row =
        i -> i + ", " + (i % 7 == 0 ? "NULL" : "'it''s " + i + "'") + ", -" + i % 5;
    twin.execute("INSERT INTO t (id, name, n)" + Sql.values(1, 10_300, row));
    twin.fails(
        "INSERT INTO t (id, name, n)" + Sql.values(20_000, 20_400, row) + ", (1, 'again', 0)");
    twin.execute(
        "INSERT INTO t (id, name, n)"
            + Sql.values(10_000, 10_400, row)
            + twin.backend()
                .pick(
                    " ON CONFLICT (id) DO UPDATE SET n = 9",
                    " ON CONFLICT (id) DO UPDATE SET n = 9",
                    " ON DUPLICATE KEY UPDATE n = 9"));
    twin.query(
        IntStream.range(0, 20)
            .mapToObj(i -> "SELECT id, name FROM t WHERE id = " + i % 15)
            .collect(Collectors.joining(" UNION ALL ")));
    twin.cluster().refusesWith("54000", "SELECT " + "1,".repeat(1_000_000) + "1", "2,000,000");
  }

  @OnEachBackend(only = SQLITE)
  void aColumnReachesEveryPartition(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE p (id int, d int NOT NULL, CHECK (id > 0))",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(d)");
    twin.execute("INSERT INTO p" + Sql.values(1, 30, i -> i + ", " + (i % 5 - 2)));
    Client other = twin.cluster().connectAsAnotherJvm();
    assertThat(other.count("p")).isEqualTo(30);
    twin.script(
"""
ALTER TABLE p ADD COLUMN note text NOT NULL DEFAULT 'a (b)'
INSERT INTO p VALUES (31, 1, 'old partition'), (32, 9, 'new one')
ALTER TABLE p ADD COLUMN n int
UPDATE p SET n = id
""");
    twin.fails("INSERT INTO p (id, d) VALUES (0, 1)");
    assertThat(other.number("SELECT count(note) + count(n) FROM p")).isEqualTo(64);
    assertThat(other.lines("PRAGMA integrity_check")).containsExactly("ok");
  }
}
