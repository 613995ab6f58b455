package dev.sherd;

import static dev.sherd.testing.Backend.POSTGRESQL_AS_INSTALLED;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.sql.SQLException;

/** With no prepared transactions, nothing is written to two shards unless the user allows it. */
class PostgresAsInstalledTest {
  @OnEachBackend(only = POSTGRESQL_AS_INSTALLED)
  void plainDdlAndTransactionsWorkUnchanged(Twin twin) throws SQLException {
    twin.script(
        """
        CREATE TABLE a (id serial PRIMARY KEY, name text UNIQUE)
        CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a ON DELETE CASCADE)
        BEGIN
        INSERT INTO a (name) VALUES ('x'), ('y'), ('z')
        INSERT INTO b VALUES (7, 1), (8, 2), (9, 3)
        DELETE FROM a WHERE name = 'y'
        COMMIT
        """);
    twin.fails("INSERT INTO a (name) VALUES ('x')");
    assertThat(twin.cluster().shard(0).count("b")).isEqualTo(2);
  }

  @OnEachBackend(only = POSTGRESQL_AS_INSTALLED)
  void aSecondShardIsRefusedWithTheCures(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.execute("CREATE TABLE t (id int, p int) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)");
    int first = cluster.keyOn(1);
    int second = cluster.keyOn(2);
    String both = "INSERT INTO t VALUES (%d, 1), (%d, 1)".formatted(first, second);
    cluster.refusesWith("0A000", both, "max_prepared_transactions", "sherd.commit");
    sherd.connection().setAutoCommit(false);
    sherd.execute("INSERT INTO t VALUES (?, 1), (?, 2)", first, first);
    assertThat(sherd.count("t")).isEqualTo(2);
    assertRefused(() -> sherd.execute("INSERT INTO t VALUES (?, 1)", second), "sherd.commit");
    sherd.connection().rollback();
    assertThat(cluster.connect("sherd.commit=sequential").execute(both)).isEqualTo(2);
    assertThat(cluster.storedRows("t")).containsExactly(0L, 1L, 1L, 0L);
  }

  @OnEachBackend(only = POSTGRESQL_AS_INSTALLED)
  void rowsMoveWithNoPreparedTransaction(Twin twin) throws SQLException {
    Cluster cluster = twin.cluster().withShards(2).withSpares(1);
    twin.before(
        "CREATE TABLE t (id serial PRIMARY KEY, code int)\nINSERT INTO t (code) SELECT generate_series(1, 40)");
    cluster.refusesWith(
        "0A000", "ALTER TABLE t DISTRIBUTED BY HASH(code)", "max_prepared_transactions");
    twin.sherd()
        .script(
            "ALTER TABLE t DISTRIBUTED BY HASH(id)\n"
                + cluster.adding(2)
                + "\nALTER CLUSTER REBALANCE");
    twin.script("INSERT INTO t (code) VALUES (41)");
    assertThat(cluster.storedRows("t")).hasSize(3).allMatch(rows -> rows > 0);
  }
}
