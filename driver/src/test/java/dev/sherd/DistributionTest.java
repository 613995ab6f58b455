package dev.sherd;

import static dev.sherd.testing.Backend.POSTGRESQL_AS_INSTALLED;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** The DISTRIBUTED BY clause, its defaults, and what each shard stores. */
class DistributionTest {
  private static final String ROWS = Sql.values(1, 60, i -> i + ", " + i % 7);

  @OnEachBackend
  void theDocumentedExampleRunsAsItStands(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.execute(
        """
        CREATE TABLE logins (
          customer_id bigint NOT NULL COMMENT 'Who',
          city        varchar NOT NULL,
          login_time  timestamp NOT NULL,
          PRIMARY KEY (login_time, customer_id)
        )
        DISTRIBUTED BY HASH(customer_id)
        PARTITION BY VALUE(DATE_FORMAT(login_time, '%Y%m%d')) LIFECYCLE 30
        COMMENT 'Sign-ins';
        """);
    sherd.execute("INSERT INTO logins VALUES (7, 'Oslo', '2026-03-28 09:00:00')");
    assertThat(sherd.lines("SELECT city FROM logins WHERE customer_id = 7"))
        .containsExactly("Oslo");
    assertThat(cluster.shard(cluster.shardOf(7)).count("logins__g1__p20260328")).isEqualTo(1);
  }

  @OnEachBackend
  void eachDistributionPutsRowsWhereItSays(Twin twin) throws SQLException {
    twin.create("CREATE TABLE one (a bigint, b int)", "DISTRIBUTED BY HASH(a)");
    twin.create("CREATE TABLE two (a bigint, b int)", "DISTRIBUTED BY HASH(a, b)");
    twin.create("CREATE TABLE copied (a bigint, b int)", "distributed by broadcast");
    twin.create("CREATE TABLE lone (a bigint, b int)", "DISTRIBUTED BY SINGLE");
    twin.execute("CREATE TABLE keyed (a bigint PRIMARY KEY, b int)");
    for (String table : List.of("one", "two", "copied", "lone", "keyed")) {
      twin.execute("INSERT INTO " + table + ROWS);
    }
    Cluster cluster = twin.cluster();
    assertThat(cluster.storedRows("one")).doesNotContain(0L).isEqualTo(cluster.storedRows("keyed"));
    assertThat(cluster.storedRows("two")).doesNotContain(0L);
    assertThat(cluster.storedRows("copied")).containsOnly(60L);
    assertThat(cluster.shard(0).count("lone")).isEqualTo(60);
    assertThat(twin.sherd().route("SELECT * FROM lone").shards()).containsExactly(0);
    assertThat(twin.sherd().route("SELECT * FROM two WHERE b = 1 AND a = 8").shards()).hasSize(1);
    assertThat(twin.sherd().route("SELECT * FROM two WHERE a = 8").shards()).hasSize(4);
    twin.query("SELECT * FROM two WHERE a IN (1, 8, 9) AND b IN (1, 2)");
    assertThat(cluster.physicalTables(3, "one")).containsExactly("one__g1");
    assertThat(cluster.shard(3).tables())
        .allMatch(name -> name.matches("(one|two|copied|keyed)(__g1)?|lone|sherd_.*"));
  }

  @OnEachBackend
  void aTableWithNoKeyGetsAHiddenOne(Twin twin) throws Exception {
    twin.execute("CREATE TABLE t (a bigint, b int)");
    twin.execute("INSERT INTO t" + Sql.values(1, 60, i -> "1, 1"));
    twin.queries(
        """
        SELECT * FROM t
        SELECT DISTINCT * FROM t
        SELECT x.* FROM t x WHERE a = 1
        SELECT * FROM (SELECT * FROM t) d
        SELECT * FROM t NATURAL JOIN t u
        SELECT * FROM t UNION SELECT 1, 2
        """);
    twin.script(
        """
        ALTER TABLE t ADD COLUMN c int
        INSERT INTO t VALUES (2, 3, 4)
        INSERT INTO t SELECT * FROM t
        """);
    twin.same(
        c ->
            Rows.of(c.getMetaData().getColumns(c.getCatalog(), null, "t", "%"))
                .column("COLUMN_NAME"));
    twin.same(
        c ->
            Rows.of(c.getMetaData().getPrimaryKeys(c.getCatalog(), null, "t"))
                .column("COLUMN_NAME"));
    assertThat(twin.sherd().numbers("SELECT __adb_auto_id__ FROM t"))
        .hasSize(122)
        .doesNotHaveDuplicates();
    assertThat(twin.cluster().storedRows("t")).doesNotContain(0L);
  }

  @OnEachBackend
  void aStandInRejectsWrites(Cluster cluster) throws SQLException {
    cluster.sherd().execute("CREATE TABLE t (a bigint PRIMARY KEY, b int)");
    for (int i = 0; i < 4; i++) {
      Client shard = cluster.shard(i);
      assertThat(shard.rows("SELECT * FROM t").labels()).containsExactly("a", "b");
      assertRefused(() -> shard.execute("INSERT INTO t VALUES (1, 1)"));
    }
  }

  @OnEachBackend
  void aDateAsHashKeyWarnsOfSkew(Cluster cluster) throws SQLException {
    assertThat(
            cluster
                .sherd()
                .warnings("CREATE TABLE t (seen date NOT NULL) DISTRIBUTED BY HASH(seen)"))
        .anyMatch(text -> text.contains("seen"));
    assertThat(cluster.sherd().warnings("CREATE TABLE u (id int NOT NULL) DISTRIBUTED BY HASH(id)"))
        .isEmpty();
  }

  @OnEachBackend
  void aClusteredKeyIsAnIndex(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .execute(
            "CREATE TABLE t (a bigint NOT NULL, b int NOT NULL, CLUSTERED KEY (b)) DISTRIBUTED BY"
                + " HASH(a)");
    assertThat(cluster.sherd().execute("INSERT INTO t" + ROWS)).isEqualTo(60);
    Connection shard = cluster.shard(2).connection();
    assertThat(
            Rows.of(
                    shard
                        .getMetaData()
                        .getIndexInfo(shard.getCatalog(), null, "t__g1", false, true))
                .column("COLUMN_NAME"))
        .contains("b");
  }

  @OnEachBackend
  void badClausesAreRefused(Cluster cluster) throws SQLException {
    String table = "CREATE TABLE t (id bigint, seen date) ";
    String hashed = table + "DISTRIBUTED BY HASH(id) ";
    cluster.refuses(table + "DISTRIBUTED BY HASH(nope)", "nope");
    cluster.refuses(table + "DISTRIBUTED BY SIDEWAYS", "SIDEWAYS", "HASH");
    cluster.refuses(table + "DISTRIBUTED BY HASH()");
    cluster.refuses(table + "DISTRIBUTED BY HASH(id, id)", "id");
    cluster.refuses(hashed + "PARTITION BY VALUE(nope)", "nope");
    cluster.refuses(hashed + "PARTITION BY VALUE(DATE_FORMAT(seen, '%d'))", "%Y%m%d");
    cluster.refuses(hashed + "PARTITION BY VALUE(seen) LIFECYCLE 0", "LIFECYCLE");
    cluster.refuses(hashed + "LIFECYCLE 3", "PARTITION");
    cluster.refuses("CREATE TABLE t (id bigint, id bigint) DISTRIBUTED BY HASH(id)");
    assertThat(cluster.sherd().tables()).isEmpty();
  }

  @OnEachBackend
  void showCreateTableRecreatesTheLayout(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    for (String clauses :
        List.of(
            "DISTRIBUTED BY HASH(a, b)",
            "DISTRIBUTED BY BROADCAST",
            "DISTRIBUTED BY SINGLE",
            "",
            "DISTRIBUTED BY HASH(a) PARTITION BY VALUE(b) LIFECYCLE 9")) {
      sherd.execute("CREATE TABLE t (a bigint NOT NULL, b int DEFAULT 3) " + clauses);
      String ddl = sherd.ddl("t");
      sherd.execute("DROP TABLE t");
      sherd.execute(ddl);
      assertThat(sherd.ddl("t")).isEqualTo(ddl);
      assertThat(ddl.replaceAll("[\"`\\s]", "")).contains(clauses.replace(" ", ""));
      sherd.execute("INSERT INTO t (a) VALUES (1)");
      assertThat(sherd.lines("SELECT * FROM t")).containsExactly("1|3");
      sherd.execute("DROP TABLE t");
    }
  }

  @OnEachBackend
  void longAndOddNamesWork(Twin twin) throws SQLException {
    Backend backend = twin.backend();
    String key = backend.quote("the \"key\"");
    for (String name :
        List.of("n".repeat(61) + "a", "n".repeat(61) + "b", "order", "Two Words", "it's")) {
      String table = backend.quote(name);
      twin.create(
          "CREATE TABLE " + table + " (" + key + " bigint, b int)",
          "DISTRIBUTED BY HASH(" + key + ") PARTITION BY VALUE(b)");
      twin.execute("INSERT INTO " + table + Sql.values(1, 8, i -> i + ", " + i % 2));
      twin.query("SELECT * FROM " + table + " WHERE " + key + " = 5");
    }
  }

  @OnEachBackend
  void aPlainTablesTriggerThatNamesADistributedTableIsRefused(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .script(
"""
CREATE TABLE spread (a bigint PRIMARY KEY)
CREATE TABLE lone (a bigint) DISTRIBUTED BY SINGLE
[postgresql] CREATE FUNCTION spread_gone() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM spread; RETURN NULL; END'
""");
    for (String sql :
        Sql.lines(
            cluster.backend(),
            """
            [sqlite] CREATE TRIGGER g AFTER INSERT ON lone BEGIN DELETE FROM spread; END
            [postgresql] CREATE TRIGGER g AFTER INSERT ON lone EXECUTE FUNCTION spread_gone()
            [mariadb mysql] CREATE TRIGGER g AFTER INSERT ON lone FOR EACH ROW DELETE FROM spread
            """)) {
      cluster.refusesWith("0A000", sql, "spread");
    }
  }

  @OnEachBackend(only = POSTGRESQL_AS_INSTALLED)
  void theDefaultIsSingleWhereCommitsCannotBeAtomic(Cluster cluster) throws SQLException {
    cluster.sherd().script("CREATE TABLE t (a bigint PRIMARY KEY, b int)\nINSERT INTO t" + ROWS);
    assertThat(cluster.shard(0).count("t")).isEqualTo(60);
  }
}
