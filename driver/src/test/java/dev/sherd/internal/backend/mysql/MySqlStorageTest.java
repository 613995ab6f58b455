package dev.sherd.internal.backend.mysql;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.testing.Backend;
import dev.sherd.testing.OnEachBackend;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.TimeZone;
import java.util.stream.Stream;

/** Tables, locks, settings and errors on MariaDB and MySQL. */
class MySqlStorageTest {
  private static final ObjectName T = new ObjectName("", "t");

  @OnEachBackend(only = {MARIADB, MYSQL})
  void describesColumnsKeysAndDefaultsThatEvaluate(Backend server) throws Exception {
    for (String options :
        List.of("", "&sessionVariables=sql_mode='ANSI_QUOTES,NO_BACKSLASH_ESCAPES'")) {
      try (MySqlShard shard = new MySqlShard(server, options, TimeZone.getDefault().getID())) {
        shard.execute(
            "CREATE TABLE t (id int NOT NULL DEFAULT -1, `a, (DEFAULT` varchar(20) DEFAULT 'it''s, \\\\ )' COMMENT ' DEFAULT 1', b varbinary(4) NOT NULL DEFAULT x'00ff',"
                + " c varchar(4) NOT NULL DEFAULT '😀', d int DEFAULT (1 + 2), e varchar(9) DEFAULT (concat('a', ' b')), f varchar(4) DEFAULT 'NULL', g date DEFAULT '2026-03-28',"
                + " h int AS (d + 1), i int, PRIMARY KEY (id, c), UNIQUE KEY u (f), KEY p (g, i))",
            "INSERT INTO t () VALUES ()",
            "CREATE VIEW v AS SELECT id FROM t",
            "CREATE TEMPORARY TABLE temp (a int)");
        Table table = shard.describe("t");
        for (Column column : table.columns().subList(0, 8)) {
          assertThat(
                  shard.texts(
                      "SELECT "
                          + shard.dialect.sameValue(column, column.defaultSql(), true)
                          + " FROM t"))
              .as("%s", column)
              .containsExactly("1");
        }
        assertThat(table.columns())
            .filteredOn(Column::computed)
            .extracting(Column::name)
            .containsExactly("h");
        assertThat(table.column("i").defaultSql()).isNull();
        assertThat(table.indexes())
            .containsExactly(
                new Index("PRIMARY", Index.Kind.PRIMARY, List.of("id", "c")),
                new Index("u", Index.Kind.UNIQUE, List.of("f")),
                new Index("p", Index.Kind.PLAIN, List.of("g", "i")));
        assertThat(shard.describe("v").columns()).hasSize(1);
        assertThat(shard.describe("missing")).isNull();
        assertThat(shard.storage.isTemporary(shard.connection, T)).isFalse();
        assertThat(shard.storage.isTemporary(shard.connection, T.sibling("temp"))).isTrue();
        assertThat(shard.storage.userTables(shard.connection))
            .containsExactlyInAnyOrder(T, T.sibling("v"));
        assertThat(shard.storage.sizes(shard.connection, T).data()).isPositive();
      }
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aStandInRejectsRowsAfterChanges(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      shard.execute("CREATE TABLE t (a int PRIMARY KEY, b int, CONSTRAINT z CHECK (a > 0))");
      List<String> definition = shard.storage.definition(shard.connection, T);
      shard.execute(shard.storage.guard(T).toArray(String[]::new));
      assertThat(shard.storage.definition(shard.connection, T)).isEqualTo(definition);
      shard.execute("ALTER TABLE t ADD c int", "RENAME TABLE t TO u", "CREATE TABLE t (a int)");
      shard.execute(shard.storage.guard(T).toArray(String[]::new));
      assertThatThrownBy(() -> shard.execute("INSERT INTO u (a) VALUES (1)"))
          .hasMessageContaining("stand_in");
      shard.execute("ALTER TABLE u DROP b");
      shard.execute(shard.storage.guard(T.sibling("u")).toArray(String[]::new));
      assertThatThrownBy(() -> shard.execute("INSERT INTO u (a) VALUES (1)"))
          .hasMessageContaining("stand_in");
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void keysOfInternalTablesCompareExactly(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      shard.storage.createInternalTable(
          shard.connection,
          "sherd_x",
          "a KEYTEXT NOT NULL, b KEYTEXT NOT NULL, c LONGTEXT, PRIMARY KEY (a, b)");
      shard.execute(
          "INSERT INTO sherd_x (a, b) VALUES ('a', ''), ('A', ''), ('a ', ''), ('á', '')");
      assertThat(shard.texts("SELECT a FROM sherd_x WHERE a = 'a'")).containsExactly("a");
      assertFails(
          shard,
          FailureKind.DUPLICATE_KEY,
          () -> shard.execute("INSERT INTO sherd_x (a, b) VALUES ('a', '')"));
      assertFails(
          shard,
          FailureKind.DUPLICATE_OBJECT,
          () -> shard.execute("ALTER TABLE sherd_x ADD a int"));
      assertFails(shard, FailureKind.MISSING_OBJECT, () -> shard.execute("SELECT * FROM missing"));
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void theSchemaLockIsReentrantAndBelongsToOneDatabase(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server);
        Connection same = shard.backend.connect(1);
        Connection neighbour = shard.backend.connect(0)) {
      shard.backend.sessions().lockTimeout(Duration.ofMillis(10)).applyTo(same);
      Undo outer = shard.storage.lockSchema(shard.connection);
      shard.storage.lockSchema(shard.connection).close();
      shard.storage.lockSchema(neighbour).close();
      assertFails(shard, FailureKind.LOCK_TIMEOUT, () -> shard.storage.lockSchema(same));
      outer.close();
      shard.storage.lockSchema(same).close();
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aPartitionNewerThanTheSnapshotAsksForARetry(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server);
        Connection other = shard.backend.connect(1)) {
      shard.execute(
          "CREATE TABLE t__g1 (a int PRIMARY KEY CHECK (a > 0))", "BEGIN", "SELECT * FROM t__g1");
      Table table = shard.describe("t__g1").withName(T, 1);
      shard.storage.createPartition(other, table, PartitionId.of(7));
      shard.storage.createPartition(other, table, PartitionId.of(7));
      if (server == MARIADB) {
        assertFails(shard, FailureKind.CONFLICT, () -> shard.execute("SELECT * FROM t__g1__p7"));
        assertFails(
            shard,
            FailureKind.CONFLICT,
            () ->
                shard.execute(
                    "INSERT INTO t__g1__p7 VALUES (1), (1) ON DUPLICATE KEY UPDATE a = 2"));
      }
      shard.execute("ROLLBACK", "BEGIN", "INSERT INTO t__g1__p7 VALUES (1)");
      shard
          .backend
          .sessions()
          .lockTimeout(Duration.ofSeconds(server == MARIADB ? 600 : 1))
          .applyTo(other);
      assertFails(
          shard,
          FailureKind.LOCK_TIMEOUT,
          () -> Jdbc.execute(other, shard.storage.dropExpired("t__g1__p7")));
      assertThat(
              shard
                  .backend
                  .transactions()
                  .wasRolledBack(
                      other, new SQLException("", "HY000", MySqlBackend.LOCK_WAIT_TIMEOUT)))
          .isFalse();
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aScratchTableKeepsTypesAndAcceptsNull(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      MySqlLoader.withIrregularDates(
          shard.connection,
          () ->
              shard.execute(
                  "CREATE TABLE t (a int unsigned AUTO_INCREMENT PRIMARY KEY, b enum('z','a') NOT NULL, c varchar(700) COLLATE latin1_bin NOT NULL, d timestamp(3) NOT NULL DEFAULT current_timestamp(3),"
                      + " e decimal(9,2) NOT NULL, f json NOT NULL, g date NOT NULL DEFAULT '0000-00-00', h bit(3) NOT NULL)"));
      shard.scratch("s", "SELECT * FROM t GROUP BY a, b, c, d, e, f, g, h");
      shard.execute("INSERT INTO s VALUES (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)");
      shard.storage.indexScratch(shard.connection, "s", List.of("a", "f"));
      assertThat(shard.fetch("SELECT * FROM s").get(0)).allMatch(each -> each.value() == null);
      assertThat(
              shard.describe("s").columns().stream()
                  .map(column -> column.type() + column.collation()))
          .containsExactlyElementsOf(
              shard.describe("t").columns().stream()
                  .map(column -> column.type() + column.collation())
                  .toList());
      try (Connection scratch = shard.backend.connect(0)) {
        for (Setting setting : shard.backend.sessions().forScratch()) {
          setting.applyTo(scratch);
        }
        assertThat(Jdbc.<String>first(scratch, row -> row.getString(1), "SELECT @@sql_mode"))
            .doesNotContain("ONLY_FULL_GROUP_BY")
            .contains("STRICT");
      }
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void storedFunctionsAreJudgedByTheirDeclaration(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      shard.execute(
          "CREATE FUNCTION twice(x int) RETURNS int DETERMINISTIC RETURN 2 * x",
          "CREATE FUNCTION dice() RETURNS double NO SQL RETURN rand()");
      assertThat(shard.storage.functionKind(shard.connection, "twice"))
          .isEqualTo(FunctionKind.PURE);
      assertThat(shard.storage.functionKind(shard.connection, "dice"))
          .isEqualTo(FunctionKind.VOLATILE);
      assertThat(shard.storage.functionKind(shard.connection, "missing"))
          .isEqualTo(FunctionKind.UNKNOWN);
      if (server == MARIADB) {
        shard.execute(
            "CREATE AGGREGATE FUNCTION one(x int) RETURNS int DETERMINISTIC BEGIN DECLARE CONTINUE HANDLER FOR NOT FOUND RETURN 1; LOOP FETCH GROUP NEXT ROW; END LOOP; END");
        assertThat(shard.storage.functionKind(shard.connection, "one"))
            .isEqualTo(FunctionKind.AGGREGATE);
      }
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void startLearnsTheFirstDatabaseAndRefusesModesThatWouldBeMisread(Backend server)
      throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      String second = shard.connection.getCatalog();
      assertThat(shard.dialect.isOwnDatabase(second)).isFalse();
      assertThat(shard.dialect.isOwnDatabase(second.replaceFirst("1$", "0"))).isTrue();
      shard.execute("SET sql_mode = 'ANSI_QUOTES,NO_AUTO_VALUE_ON_ZERO'");
      Dialect dialect = shard.backend("").start(shard.connection);
      assertThat(dialect.syntax().has(Feature.DOUBLE_QUOTED_STRINGS)).isFalse();
      assertThat(dialect.has(Dialect.Trait.ZERO_ASKS_FOR_KEY)).isFalse();
      shard.execute("SET sql_mode = 'HIGH_NOT_PRECEDENCE'");
      assertThatThrownBy(() -> shard.backend("").start(shard.connection))
          .hasMessageContaining("HIGH_NOT_PRECEDENCE");
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aBadUrlDoesNotShowThePassword(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      String url =
          shard.databases.sherdUrl("0").replaceFirst("password=\\w+", "password=hush%zzhush");
      for (String bad :
          List.of(
              url,
              url + "&connectTimeout=soon",
              url + "&=&&==",
              url.replaceFirst("//([\\d.]+):\\d+", "//$1:port"))) {
        assertThatThrownBy(
                () -> new MySqlBackend(ClusterConfig.parse(bad, new Properties())).connect(0))
            .isInstanceOf(SQLException.class)
            .satisfies(
                error ->
                    assertThat(
                            Stream.iterate(error, Objects::nonNull, Throwable::getCause)
                                .map(Throwable::toString))
                        .noneMatch(text -> text.contains("zz")));
      }
    }
  }

  private static void assertFails(MySqlShard shard, FailureKind expected, MySqlLoader.Work work) {
    assertThatThrownBy(work::run)
        .isInstanceOfSatisfying(
            SQLException.class,
            error -> assertThat(shard.backend.classify(error)).as("%s", error).isEqualTo(expected));
  }
}
