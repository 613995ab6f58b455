package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;

/** The sherd.rules file, which lays out tables made with plain DDL. */
class RulesFileTest {
  @TempDir Path directory;

  @OnEachBackend
  void rulesLayOutPlainTables(Twin twin) throws Exception {
    twin.cluster()
        .with(
            "sherd.rules",
            write(
                """
                -- Orders follow their customer.
                ALTER TABLE orders DISTRIBUTED BY HASH(customer_id)
                  PARTITION BY VALUE(DATE_FORMAT(placed, '%Y%m')) LIFECYCLE 12;
                ALTER TABLE product DISTRIBUTED BY BROADCAST;
                ALTER TABLE never_created DISTRIBUTED BY SINGLE;
                """));
    twin.script(
        """
        CREATE TABLE orders (id bigint, customer_id bigint NOT NULL, placed date NOT NULL)
        CREATE TABLE product (id int PRIMARY KEY)
        INSERT INTO orders VALUES (1, 7, '2026-02-03'), (2, 8, '2026-03-01')
        INSERT INTO product VALUES (1), (2)
        """);
    assertThat(twin.sherd().route("SELECT * FROM orders WHERE customer_id = 7").shards())
        .containsExactly(twin.cluster().shardOf(7));
    assertThat(twin.sherd().partitions("orders")).containsExactly("202602", "202603");
    assertThat(twin.cluster().storedRows("product")).containsOnly(2L);
  }

  @OnEachBackend
  void oneRuleServesEveryTableWithAColumn(Twin twin) throws Exception {
    twin.cluster()
        .with(
            "sherd.rules",
            write(
                """
                ALTER TABLES WITH COLUMN Tenant_Id DISTRIBUTED BY HASH(tenant_id);
                ALTER TABLES WITH COLUMN region DISTRIBUTED BY BROADCAST;
                ALTER TABLE plans DISTRIBUTED BY SINGLE;
                ALTER TABLE events PARTITION BY VALUE(day);
                """));
    twin.script(
        """
        CREATE TABLE orders (id int PRIMARY KEY, region int, tenant_id int NOT NULL)
        CREATE TABLE items (id int PRIMARY KEY, order_id int, tenant_id int NOT NULL)
        CREATE TABLE plans (id int PRIMARY KEY, tenant_id int)
        CREATE TABLE events (tenant_id int, day int)
        CREATE TABLE late (id int PRIMARY KEY)
        ALTER TABLE late ADD COLUMN tenant_id int
        INSERT INTO orders VALUES (1, 0, 7), (2, 0, 8)
        INSERT INTO items VALUES (1, 1, 7), (2, 1, 7), (3, 2, 8)
        CREATE TABLE copied AS SELECT id, tenant_id FROM items
        """);
    Client reopened = twin.cluster().connectAsAnotherJvm();
    assertThat(reopened.ddl("events")).containsPattern("HASH\\(.?tenant_id.*\\sPARTITION BY");
    assertThat(reopened.ddl("copied")).containsPattern("HASH\\(.?tenant_id");
    assertThat(reopened.ddl("plans")).endsWith("SINGLE");
    assertThat(reopened.ddl("late")).containsPattern("HASH\\(.?id");
    String join =
        "SELECT i.id FROM orders o JOIN items i ON i.order_id = o.id WHERE o.tenant_id = 7 AND i.tenant_id = 7";
    twin.query(join);
    assertThat(reopened.route(join).shards()).containsExactly(twin.cluster().shardOf(7));
  }

  @OnEachBackend
  void rulesOnTheClassPathSetAKeysKind(Cluster cluster) throws SQLException {
    Client sherd =
        cluster.with("sherd.rules", "classpath:dev/sherd/bit-reversed-rules.sql").sherd();
    sherd.execute("CREATE TABLE t (id " + cluster.backend().identityType() + ", v int)");
    assertThat(sherd.insert("INSERT INTO t (v) VALUES (1)")).containsExactly(4611686018427387904L);
  }

  @OnEachBackend
  void aBadFileIsNamed(Cluster cluster) throws Exception {
    assertRefused(
        () -> cluster.connect("sherd.rules=" + directory.resolve("absent.sql")), "absent.sql");
    assertRefused(() -> cluster.connect("sherd.rules=classpath:absent.sql"), "absent.sql");
    for (String text :
        List.of(
            "ALTER TABLE t DISTRIBUTED BY SIDEWAYS;",
            "DROP TABLE t;",
            "ALTER TABLE t DISTRIBUTED BY HASH(")) {
      Path file = write(text);
      assertRefused(() -> cluster.connect("sherd.rules=" + file), file.getFileName().toString());
    }
  }

  @OnEachBackend
  void aRuleForAnUnknownColumnRefusesTheTable(Cluster cluster) throws Exception {
    cluster.with("sherd.rules", write("ALTER TABLE t DISTRIBUTED BY HASH(nope);"));
    cluster.refuses("CREATE TABLE t (id int PRIMARY KEY)", "nope");
  }

  @OnEachBackend
  void aRuleThatDisagreesNamesTheAlterThatMendsIt(Cluster cluster) throws Exception {
    cluster.shard(0).execute("CREATE TABLE adopted (id int PRIMARY KEY)");
    Client sherd = cluster.sherd();
    sherd.script(
        """
        CREATE TABLE t (id int NOT NULL, k int NOT NULL, p int NOT NULL) DISTRIBUTED BY HASH(id)
        CREATE TABLE counted (id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY) DISTRIBUTED BY SINGLE
        INSERT INTO t VALUES (1, 2, 3)
        """);
    for (String rule :
        List.of(
            "alter table T distributed by hash(K)",
            "ALTER TABLE t PARTITION BY VALUE(p) LIFECYCLE 3",
            "ALTER TABLE t DISTRIBUTED BY HASH(k) PARTITION BY VALUE(p) LIFECYCLE 9",
            "ALTER TABLE adopted DISTRIBUTED BY BROADCAST",
            "ALTER TABLE counted ALTER COLUMN ID SET GENERATED BY DEFAULT AS IDENTITY (BIT_REVERSED_POSITIVE)")) {
      String option = "sherd.rules=" + write("-- Layouts\n" + rule);
      String message =
          assertRefused(() -> cluster.connect(option), "line 2", "disagrees").getMessage();
      sherd.execute(message.substring(message.indexOf("ALTER TABLE"), message.lastIndexOf(';')));
      assertThat(cluster.connect(option).lines("SELECT * FROM t"))
          .as(rule)
          .containsExactly("1|2|3");
    }
  }

  private Path write(String rules) throws IOException {
    return Files.writeString(Files.createTempFile(directory, "rules", ".sql"), rules);
  }
}
