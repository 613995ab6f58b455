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

  private Path write(String rules) throws IOException {
    return Files.writeString(Files.createTempFile(directory, "rules", ".sql"), rules);
  }
}
