package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Cluster;
import dev.sherd.testing.Jvm;
import dev.sherd.testing.OnEachBackend;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** With a fetch size, a result may be larger than the heap. */
class StreamingTest {
  /** A multiple of 100,000. Whatever it is, the rows hold at least 100 MB. */
  private static final int ROWS = Integer.getInteger("sherd.test.streamedRows", 100_000);

  @OnEachBackend
  void rowsStreamInOrderThroughASmallHeap(Cluster cluster) throws Exception {
    cluster
        .sherd()
        .execute(
            "CREATE TABLE t (id int NOT NULL, owner int NOT NULL, pad text, PRIMARY KEY (id,"
                + " owner)) DISTRIBUTED BY HASH(owner)");
    String pad = "x".repeat(Math.max(20, 100_000_000 / ROWS));
    for (int shard = 0; shard < 4; shard++) {
      // Ids are dealt out in turn, and loaded directly for speed.
      for (int from = 0; from < ROWS / 4; from += 25_000) {
        cluster
            .shard(shard)
            .execute(
                """
                INSERT INTO t__g1 WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 249)
                SELECT (%d + a.i * 250 + b.i) * 4 + %d, %d, '%s' FROM n a, n b WHERE a.i < 100\
                """
                    .formatted(from, shard, cluster.keyOn(shard), pad));
      }
    }
    cluster.disconnect();
    assertThat(Jvm.run(List.of("-Xmx64m"), Reader.class, cluster.url()))
        .containsExactly(ROWS + " in order", ROWS + " in all");
  }

  /** Reads the table in order and then, in a transaction, in no order, and prints the counts. */
  static final class Reader {
    public static void main(String[] arguments) throws SQLException {
      try (Connection connection = DriverManager.getConnection(arguments[0]);
          Statement statement = connection.createStatement()) {
        statement.setFetchSize(500);
        int count = 0;
        try (ResultSet rows = statement.executeQuery("SELECT id, pad FROM t ORDER BY id")) {
          while (rows.next() && rows.getInt(1) == count && !rows.getString(2).isEmpty()) {
            count++;
          }
        }
        System.out.println(count + " in order");
        // Connector/J cannot share a transaction's connection with a stream.
        connection.setAutoCommit(arguments[0].startsWith("jdbc:sherd:mysql:"));
        count = 0;
        try (ResultSet rows = statement.executeQuery("SELECT pad FROM t")) {
          while (rows.next()) {
            count++;
          }
        }
        System.out.println(count + " in all");
      }
    }
  }
}
