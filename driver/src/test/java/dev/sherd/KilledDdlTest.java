package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Jvm;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.RunningJvm;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Tripwire;
import dev.sherd.testing.Twin;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.junit.jupiter.api.Tag;

/** DDL that {@code kill -9} cuts off is finished or undone, on every shard and partition alike. */
@Tag("stress")
class KilledDdlTest {
  private static final String LAYOUT = "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)";
  private static final int SHARDS = 3;
  private static final List<String> CHANGES =
      List.of(
          "ALTER TABLE t ADD COLUMN extra int DEFAULT 5",
          "CREATE INDEX by_extra ON t (extra)",
          "ALTER TABLE t RENAME COLUMN extra TO more",
          "CREATE TABLE u (id int PRIMARY KEY, p int)",
          "DROP TABLE t");

  /** Each further round moves every kill to another moment. */
  private static final int ROUNDS = Integer.getInteger("sherd.test.killRounds", 1);

  @OnEachBackend
  void theNextJvmLeavesEveryShardAlike(Twin twin) throws Exception {
    twin.cluster().withShards(SHARDS);
    for (int round = 0; round < ROUNDS; round++) {
      twin.execute("DROP TABLE IF EXISTS u");
      twin.create("CREATE TABLE t (id int, p int)", LAYOUT);
      twin.execute("INSERT INTO t" + Sql.values(1, 30, i -> i + ", " + i % 2));
      for (int i = 0; i < CHANGES.size(); i++) {
        twin.cluster().disconnect();
        int moment = i + round;
        Tripwire.Step step = moment % 2 == 0 ? Tripwire.Step.DDL_COMMIT : Tripwire.Step.DDL;
        // Each change takes three commits. A new table may take only its trial and a call for each
        // shard.
        int calls = CHANGES.get(i).startsWith("CREATE TABLE") ? 1 + SHARDS : 5;
        int number =
            step == Tripwire.Step.DDL_COMMIT
                ? 1 + (1 + moment / 2) % SHARDS
                : 1 + moment * 3 % calls;
        kill(twin, CHANGES.get(i), step, number);
        assertSettled(twin, CHANGES.get(i));
      }
    }
  }

  @OnEachBackend
  void aJvmThatWasOpenAllAlongSeesOneOutcome(Twin twin) throws Exception {
    // With no atomic commit, the log alone must finish the change.
    twin.cluster().withShards(SHARDS).with("sherd.commit", "sequential");
    twin.create("CREATE TABLE t (id int, p int)", LAYOUT);
    twin.execute("INSERT INTO t" + Sql.values(1, 30, i -> i + ", " + i % 2));
    twin.query("SELECT * FROM t");
    boolean transactional = !twin.backend().isMySqlFamily();
    kill(
        twin,
        CHANGES.get(0),
        transactional ? Tripwire.Step.DDL_COMMIT : Tripwire.Step.DDL,
        transactional ? 2 : 4);
    assertSettled(twin, CHANGES.get(0));
  }

  private static void kill(Twin twin, String ddl, Tripwire.Step step, int number)
      throws IOException {
    try (RunningJvm victim =
        Jvm.start(
            Victim.class,
            twin.cluster().url(),
            twin.plainUrl(),
            ddl,
            step.name(),
            Integer.toString(number))) {
      assertThat(victim.receive()).as("%s at %s %d", ddl, step, number).isEqualTo(Tripwire.STOPPED);
    }
  }

  private static void assertSettled(Twin twin, String ddl) throws SQLException {
    Map<String, String> before = describe(twin.plain());
    twin.plain().execute(ddl);
    Map<String, String> after = describe(twin.plain());
    Map<String, String> found = describe(twin.sherd());
    assertThat(found).as("after a kill in %s", ddl).isIn(before, after);
    assertPhysicalTablesAlike(twin.cluster(), found.keySet());
    if (found.equals(before)) {
      twin.sherd().execute(ddl);
    }
    for (String table : after.keySet()) {
      long next = twin.plain().count(table) + 1;
      twin.execute(
          "INSERT INTO " + table + " (id, p)" + Sql.values(0, 9, i -> (next + i) + ", " + next));
    }
    twin.assertSameTables();
    assertPhysicalTablesAlike(twin.cluster(), after.keySet());
  }

  /** Each table's columns, row count and number of indexes. */
  private static Map<String, String> describe(Client client) throws SQLException {
    Map<String, String> tables = new TreeMap<>();
    for (String table : client.tables()) {
      tables.put(table, shape(client, table) + ", rows " + client.count(table));
    }
    return tables;
  }

  private static String shape(Client client, String table) throws SQLException {
    Connection connection = client.connection();
    List<String> columns = client.rows("SELECT * FROM " + table).labels();
    Rows indexes =
        Rows.of(
            connection
                .getMetaData()
                .getIndexInfo(connection.getCatalog(), null, table, false, true));
    return columns + ", indexed " + new TreeSet<>(indexes.column("COLUMN_NAME"));
  }

  private static void assertPhysicalTablesAlike(Cluster cluster, Set<String> existing)
      throws SQLException {
    for (String table : List.of("t", "u")) {
      Set<String> shapes = new TreeSet<>();
      for (int shard = 0; shard < SHARDS; shard++) {
        assertThat(cluster.shard(shard).tables().contains(table))
            .as("stand-in of %s on shard %d", table, shard)
            .isEqualTo(existing.contains(table));
        for (String physical : cluster.physicalTables(shard, table)) {
          shapes.add(shape(cluster.shard(shard), physical));
        }
      }
      assertThat(shapes)
          .as("physical tables of %s", table)
          .isEqualTo(existing.contains(table) ? Set.of(shape(cluster.sherd(), table)) : Set.of());
    }
  }

  /** Runs one statement up to the given step. */
  static final class Victim {
    public static void main(String[] arguments) throws SQLException {
      Tripwire tripwire = new Tripwire(arguments[1]);
      try (Connection connection = DriverManager.getConnection(arguments[0]);
          Statement statement = connection.createStatement()) {
        tripwire.arm(Tripwire.Step.valueOf(arguments[3]), Integer.parseInt(arguments[4]));
        statement.execute(arguments[2]);
        System.out.println("finished");
      }
    }
  }
}
