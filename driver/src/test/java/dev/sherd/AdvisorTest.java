package dev.sherd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code SherdTool advise}. */
class AdvisorTest {
  private static final String WAREHOUSES =
"""
CREATE TABLE warehouse (w_id int PRIMARY KEY)
CREATE TABLE item (i_id int PRIMARY KEY)
CREATE TABLE stock (s_w_id int, s_i_id int, PRIMARY KEY (s_w_id, s_i_id), FOREIGN KEY (s_w_id) REFERENCES warehouse (w_id), FOREIGN KEY (s_i_id) REFERENCES item (i_id))
CREATE TABLE district (d_w_id int, d_id int, PRIMARY KEY (d_w_id, d_id), FOREIGN KEY (d_w_id) REFERENCES warehouse (w_id) ON DELETE CASCADE)
CREATE TABLE line (l_supply_w_id int NOT NULL, l_i_id int NOT NULL, l_w_id int, l_d_id int, n int, PRIMARY KEY (l_w_id, l_d_id, n), FOREIGN KEY (l_supply_w_id, l_i_id) REFERENCES stock (s_w_id, s_i_id), FOREIGN KEY (l_w_id, l_d_id) REFERENCES district (d_w_id, d_id))
INSERT INTO warehouse VALUES (1), (2)
INSERT INTO district VALUES (1, 1), (2, 1)
INSERT INTO item VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)
INSERT INTO stock SELECT w_id, i_id FROM warehouse, item
INSERT INTO line SELECT w_id, a.i_id, w_id, 1, 100 * a.i_id + 10 * b.i_id + c.i_id FROM warehouse, item a, item b, item c
""";

  private static final List<String> BY_WAREHOUSE =
      List.of(
          "ALTER TABLE warehouse DISTRIBUTED BY HASH(w_id);",
          "ALTER TABLE district DISTRIBUTED BY HASH(d_w_id);",
          "ALTER TABLE item DISTRIBUTED BY BROADCAST;",
          "ALTER TABLE stock DISTRIBUTED BY HASH(s_w_id);",
          "ALTER TABLE line DISTRIBUTED BY HASH(l_w_id);");

  private static String run(int status, String... arguments) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    PrintStream out = new PrintStream(bytes, true, UTF_8);
    int actual = SherdTool.run(List.of(arguments), out, out);
    assertThat(actual).as(bytes.toString(UTF_8)).isEqualTo(status);
    return bytes.toString(UTF_8);
  }

  private static String advise(String url) {
    return run(0, "advise", url);
  }

  private static List<String> rules(String advice) {
    return advice.lines().filter(line -> !line.isEmpty() && !line.startsWith("--")).toList();
  }

  @OnEachBackend
  void itsRulesMoveADatabaseAndItChangesNothing(Twin twin) throws SQLException {
    twin.before(WAREHOUSES);
    List<String> tables = twin.plain().tables();
    String advice = advise(twin.plainUrl());
    assertThat(rules(advice)).isEqualTo(BY_WAREHOUSE);
    assertThat(advice)
        .contains("line has 2 values of it", "5 of the 5 references", "Nothing was found");
    assertThat(rules(advise(twin.cluster().url()))).isEqualTo(BY_WAREHOUSE);
    assertThat(twin.plain().tables()).isEqualTo(tables);
    assertThat(twin.cluster().shard(0).tables()).isEqualTo(tables);

    twin.sherd().execute("ALTER TABLE warehouse DISTRIBUTED BY BROADCAST");
    assertThat(advise(twin.cluster().url())).contains("It is now DISTRIBUTED BY BROADCAST");
    twin.sherd().script(String.join("\n", BY_WAREHOUSE));
    assertThat(rules(advise(twin.cluster().url()))).isEqualTo(BY_WAREHOUSE);
    assertThat(run(1, "advise", twin.cluster().databases().url(1))).contains("is a shard");
  }

  @OnEachBackend(only = Backend.SQLITE)
  void aHundredTablesFollowTheirTenant(Cluster cluster, @TempDir Path folder) throws Exception {
    List<String> tables =
        new ArrayList<>(
            List.of(
                "CREATE TABLE tenants (id INTEGER PRIMARY KEY)",
                "CREATE TABLE currencies (id INTEGER PRIMARY KEY)",
                "CREATE TABLE t0 (id INTEGER PRIMARY KEY, tenant_id int NOT NULL)"));
    for (int i = 1; i < 100; i++) {
      tables.add(
          "CREATE TABLE t%d (id INTEGER PRIMARY KEY, author int NOT NULL REFERENCES t0, up int REFERENCES t%d, currency_id int NOT NULL, tenant_id int NOT NULL)"
              .formatted(i, i / 2));
    }
    String url = "jdbc:sqlite:" + folder.resolve("plain.db");
    try (Client plain = new Client(Backend.SQLITE, DriverManager.getConnection(url))) {
      plain.script("BEGIN\n" + String.join("\n", tables) + "\nCOMMIT");
    }
    byte[] before = Files.readAllBytes(folder.resolve("plain.db"));
    String advice = advise(url);
    assertThat(folder.resolve("plain.db")).hasBinaryContent(before);
    assertThat(rules(advice))
        .contains(
            "ALTER TABLE tenants DISTRIBUTED BY HASH(id);",
            "ALTER TABLE currencies DISTRIBUTED BY BROADCAST;")
        .filteredOn(
            rule ->
                rule.endsWith(
                    "HASH(tenant_id), ALTER COLUMN id SET GENERATED BY DEFAULT AS IDENTITY (COLOCATED);"))
        .hasSize(100);

    cluster.with("sherd.rules", Files.writeString(folder.resolve("rules.sql"), advice));
    cluster.sherd().script(String.join("\n", tables.subList(0, 4)));
    assertThat(cluster.sherd().ddl("t1")).contains("(COLOCATED)", "tenant_id");
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void itWeighsTheServersStatisticsAndListsEveryObstacle(Cluster cluster) throws SQLException {
    cluster.shard(0).script(WAREHOUSES);
    cluster
        .shard(0)
        .script(
"""
CREATE VIEW pg_stat_statements AS SELECT d.oid AS dbid, s.* FROM pg_database d, (VALUES ('SELECT * FROM line l JOIN item ON i_id = l_i_id JOIN district ON d_w_id = l_w_id WHERE d_w_id = $1', 60), ('INSERT INTO line VALUES ($1, $2, $3, $4, $5)', 30), (E'SELECT count(*)\\nFROM stock WHERE s_i_id = $1', 10), ('SELECT interval $1 FROM nowhere', 500)) AS s (query, calls)
CREATE RULE kept AS ON DELETE TO line DO INSTEAD NOTHING
ALTER TABLE line ADD EXCLUDE (n WITH =) WHERE (n < 0)
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE c CURSOR FOR SELECT * FROM item; BEGIN OPEN c; RETURN NEW; END $$
CREATE TRIGGER odd BEFORE INSERT ON stock FOR EACH ROW EXECUTE FUNCTION f()
""");
    String advice = advise(cluster.databases().url(0));
    assertThat(rules(advice)).isEqualTo(BY_WAREHOUSE);
    assertThat(advice)
        .contains("90.0% of the 100 statements", "Every shard, 10.0%: SELECT count(*) FROM stock")
        .containsPattern("line: .*kept")
        .containsPattern("line: .*exclusion")
        .containsPattern("stock: .*odd");
  }

  @Test
  void aMistakeGetsItsOwnStatus(@TempDir Path folder) {
    assertThat(run(0, "--help")).contains("advise URL");
    assertThat(run(2, "advice", "jdbc:sqlite:x")).contains("Usage");
    assertThat(run(1, "advise", "jdbc:sqlite:" + folder.resolve("none.db")))
        .contains("no database");
    assertThat(folder).isEmptyDirectory();
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void itKeepsWhatAKeyWasDeclaredWith(Cluster cluster) throws SQLException {
    cluster
        .shard(0)
        .script(
"""
CREATE TABLE tenants (id bigint PRIMARY KEY)
CREATE TABLE strict (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, tenant_id bigint NOT NULL REFERENCES tenants)
CREATE TABLE stepped (id bigint GENERATED BY DEFAULT AS IDENTITY (INCREMENT BY 50) PRIMARY KEY, tenant_id bigint NOT NULL REFERENCES tenants)
""");
    List<String> rules = rules(advise(cluster.databases().url(0)));
    assertThat(rules)
        .contains(
            "ALTER TABLE stepped DISTRIBUTED BY HASH(tenant_id);",
            "ALTER TABLE strict DISTRIBUTED BY HASH(tenant_id), ALTER COLUMN id SET GENERATED ALWAYS AS IDENTITY (COLOCATED);");
    cluster.sherd().script(String.join("\n", rules));
    cluster.refusesWith("428C9", "INSERT INTO strict VALUES (1, 1)");
  }
}
