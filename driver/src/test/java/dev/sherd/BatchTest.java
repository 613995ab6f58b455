package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** JDBC batches. */
class BatchTest {
  @OnEachBackend(only = Backend.SQLITE)
  void rowsThatShareAStatementKeepTheirOwnCounts(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE plain (id int PRIMARY KEY, n int)");
    twin.execute("CREATE TABLE skipping (id int PRIMARY KEY ON CONFLICT IGNORE, n int)");
    twin.execute("CREATE TABLE replacing (id int PRIMARY KEY ON CONFLICT REPLACE, n int)");
    twin.batch(
        "INSERT INTO plain VALUES (?, ? + 1)",
        IntStream.range(0, 333).mapToObj(i -> List.of(i, i)).toList());
    twin.query("SELECT changes()");
    for (String table : List.of("skipping", "replacing")) {
      twin.batch(
          "INSERT INTO " + table + " VALUES (?, ?)",
          IntStream.range(0, 333).mapToObj(i -> List.of(i % 200, i)).toList());
    }
  }

  private static final String TABLE = "CREATE TABLE t (id bigint PRIMARY KEY, n int)";

  @OnEachBackend
  void preparedBatchesCountEachEntry(Twin twin) throws SQLException {
    twin.execute(TABLE);
    twin.batch(
        "INSERT INTO t VALUES (?, ?)",
        IntStream.range(0, 100).mapToObj(i -> List.of(i, i % 5)).toList());
    twin.batch(
        "INSERT INTO t VALUES (?, 1), (?, 2)", List.of(List.of(101, 102), List.of(103, 104)));
    twin.batch(
        "UPDATE t SET n = ? WHERE id = ?", List.of(List.of(7, 1), List.of(8, 999), List.of(9, 1)));
    twin.batch("UPDATE t SET n = n + 1 WHERE n = ?", List.of(List.of(0), List.of(1), List.of(2)));
    twin.batch("DELETE FROM t WHERE id < ?", List.of(List.of(10), List.of(10), List.of(30)));
    twin.batch("DELETE FROM t WHERE id = ?", List.of());
  }

  @OnEachBackend
  void aPlainBatchRunsInOrder(Twin twin) throws Exception {
    twin.execute(TABLE);
    twin.same(
        connection -> {
          try (Statement statement = connection.createStatement()) {
            statement.addBatch("DELETE FROM t");
            statement.clearBatch();
            statement.addBatch("INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)");
            statement.addBatch("UPDATE t SET n = n * 10");
            statement.addBatch("INSERT INTO t VALUES (4, 4)");
            statement.addBatch("DELETE FROM t WHERE n = 20");
            return Arrays.toString(statement.executeBatch());
          }
        });
  }

  @OnEachBackend
  void aFailedBatchKeepsItsCodesAndRollsBack(Twin twin) throws SQLException {
    twin.execute(TABLE);
    twin.begin();
    List<List<Integer>> entries = Stream.of(1, 2, 3, 4, 2, 5).map(id -> List.of(id, 0)).toList();
    SQLException failure =
        twin.fails(
            c -> new Client(twin.backend(), c).batch("INSERT INTO t VALUES (?, ?)", entries));
    assertThat(failure.getClass()).isAssignableTo(BatchUpdateException.class);
    twin.rollback();
    assertThat(twin.sherd().count("t")).isZero();
  }

  @OnEachBackend(only = Backend.SQLITE)
  void theEntriesBeforeAFailureCommitWithTheirNewPartitions(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE t (id bigint, day date, n int NOT NULL CHECK (n <> 70), PRIMARY KEY (id, day))",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(DATE_FORMAT(day, '%Y%m%d'))");
    List<List<Object>> entries =
        IntStream.range(0, 100)
            .mapToObj(i -> List.<Object>of(i, "2024-01-0" + (1 + i / 20), i))
            .toList();
    twin.begin();
    twin.fails(c -> new Client(twin.backend(), c).batch("INSERT INTO t VALUES (?, ?, ?)", entries));
    twin.execute("INSERT INTO t VALUES (100, '2024-01-05', 0)");
    twin.commit();
    assertThat(twin.cluster().connect().count("t")).isEqualTo(71);
  }
}
