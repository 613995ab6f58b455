package dev.sherd.internal.backend.postgres;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.POSTGRESQL_AS_INSTALLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.testing.Backend;
import dev.sherd.testing.OnEachBackend;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.postgresql.PGConnection;

/** Sherd reads, makes and locks PostgreSQL's tables. */
class PostgresStorageTest {
  private static final ObjectName T = new ObjectName("public", "t");

  @OnEachBackend(only = POSTGRESQL)
  void aDefinitionRecreatesWhatIsDescribed(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          shard.execute(
              """
          CREATE TYPE mood AS ENUM ('sad');
          CREATE DOMAIN code AS varchar(4) DEFAULT 'x';
          CREATE TABLE t (a int, gone int, "B c" text COLLATE "POSIX" NOT NULL DEFAULT 'it''s', m mood, d code,
            g int GENERATED ALWAYS AS (a * 2) STORED, PRIMARY KEY ("B c", a), UNIQUE (m) INCLUDE (d), CHECK (a > 0));
          ALTER TABLE t DROP gone;
          CREATE INDEX "x USING y" ON t (lower(d), a DESC) WHERE a > 1
          """);
          Table table = shard.describe("t");
          assertThat(table.columns())
              .containsExactly(
                  new Column("a", "integer", "", false, null, false, false, null, null),
                  new Column(
                      "B c", "text", "POSIX", false, "'it''s'::text", false, false, null, null),
                  Column.of("m", "public.mood /* enum */", ""),
                  new Column(
                      "d",
                      "character varying(4)",
                      "default",
                      true,
                      "'x'::character varying",
                      false,
                      false,
                      null,
                      null),
                  new Column("g", "integer", "", true, null, true, false, null, null));
          assertThat(table.indexes())
              .containsExactly(
                  new Index("t_pkey", Index.Kind.PRIMARY, List.of("B c", "a")),
                  new Index("t_m_d_key", Index.Kind.UNIQUE, List.of("m")),
                  new Index("x USING y", Index.Kind.PLAIN, List.of("a")));
          List<String> definition = shard.backend.storage().definition(shard.connection, T);
          assertThat(definition.get(0))
              .startsWith("CREATE TABLE t (")
              .contains("CHECK ((a > 0))")
              .endsWith(")");
          shard.execute("DROP TABLE t");
          assertThat(shard.describe("t")).isNull();
          shard.execute(String.join(";", definition));
          assertThat(shard.describe("t")).isEqualTo(table);
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void aPartitionCopiesItsBase(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          try (Connection admin = DriverManager.getConnection(shard.databases.adminUrl(0))) {
            Jdbc.execute(
                admin, "GRANT pg_signal_backend TO " + shard.texts("SELECT current_user").get(0));
          }
          shard.execute(
              """
          CREATE TABLE t__g1 (a int CONSTRAINT positive CHECK (a > 0), j jsonb DEFAULT '{}',
            CONSTRAINT t_pkey__g9 PRIMARY KEY (a) DEFERRABLE) WITH (fillfactor = 70);
          CREATE UNIQUE INDEX keyed__g9 ON t__g1 (a) WHERE j ? 'k';
          GRANT SELECT ON t__g1 TO PUBLIC;
          GRANT INSERT ON t__g1 TO pg_monitor WITH GRANT OPTION;
          GRANT CREATE ON SCHEMA public TO pg_signal_backend;
          ALTER TABLE t__g1 OWNER TO pg_signal_backend
          """);
          List<Index> indexes =
              List.of(
                  new Index("t_pkey", Index.Kind.PRIMARY, List.of("a")),
                  new Index("keyed", Index.Kind.UNIQUE, List.of("a")));
          Table table =
              new Table(9, T, 1, Distribution.SINGLE, null, List.of(), indexes, List.of(), null);
          Storage storage = shard.backend.storage();
          storage.createPartition(shard.connection, table, PartitionId.of(5));

          assertThat(String.join(";", storage.definition(shard.connection, T.sibling("t__g1__p5"))))
              .isEqualTo(
                  String.join(";", storage.definition(shard.connection, table.base()))
                      .replaceAll("__g\\d", "$0__p5"));
          assertThat(
                  shard.texts(
                      "SELECT DISTINCT concat(relowner, relacl, reloptions) FROM pg_class WHERE relname IN ('t__g1', 't__g1__p5')"))
              .hasSize(1);
          assertThat(
                  failure(
                      shard,
                      () -> storage.createPartition(shard.connection, table, PartitionId.of(5))))
              .isEqualTo(FailureKind.DUPLICATE_OBJECT);
          assertThat(failure(shard, () -> shard.execute("INSERT INTO t__g1__p5 VALUES (1), (1)")))
              .isEqualTo(FailureKind.DUPLICATE_KEY);
          assertThat(storage.sizes(shard.connection, table.base()).primaryKey()).isPositive();
          assertThat(storage.sizes(shard.connection, T))
              .isEqualTo(new Storage.Sizes(null, null, null));
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void aStandInRejectsInsertsAndCopy(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          for (int again = 0; again < 2; again++) {
            shard.table("int");
            for (String sql : shard.backend.storage().guard(T)) {
              shard.execute(sql);
            }
          }
          assertThatThrownBy(() -> shard.execute("INSERT INTO t VALUES (1)"))
              .hasMessageContaining("jdbc:sherd:");
          assertThatThrownBy(
                  () ->
                      shard
                          .connection
                          .unwrap(PGConnection.class)
                          .getCopyAPI()
                          .copyIn("COPY t FROM STDIN", new StringReader("1\n")))
              .hasMessageContaining("jdbc:sherd:");
          assertThat(shard.backend.storage().definition(shard.connection, T))
              .containsExactly("CREATE TABLE t (\n  c integer\n)");
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void internalTablesSurviveARaceAndAnotherSearchPath(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          CyclicBarrier together = new CyclicBarrier(4);
          Callable<Void> create =
              () -> {
                try (Connection connection = shard.backend.connect(0)) {
                  together.await();
                  shard
                      .backend
                      .storage()
                      .createInternalTable(
                          connection, "sherd_shard", "id KEYTEXT PRIMARY KEY, body LONGTEXT");
                  return null;
                }
              };
          ExecutorService threads = Executors.newFixedThreadPool(4);
          try {
            for (Future<Void> outcome : threads.invokeAll(Collections.nCopies(4, create))) {
              outcome.get();
            }
          } finally {
            threads.shutdownNow();
          }
          shard.execute(
              "CREATE SCHEMA app; SET search_path = app; CREATE TABLE mine (a int); CREATE TEMP TABLE brief (a int)");
          shard.backend.start(shard.connection);
          Storage storage = shard.backend.storage();
          assertThat(shard.texts("SELECT count(*) FROM " + storage.internalTable("sherd_shard")))
              .containsExactly("0");
          assertThat(shard.backend.searchPath(shard.connection)).containsExactly("app");
          assertThat(storage.userTables(shard.connection))
              .containsExactly(new ObjectName("app", "mine"));
          assertThat(storage.describe(shard.connection, new ObjectName("app", "brief")))
              .isNotNull();
          assertThat(storage.isTemporary(shard.connection, new ObjectName("app", "brief")))
              .isTrue();
          assertThat(storage.isTemporary(shard.connection, new ObjectName("app", "mine")))
              .isFalse();
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void neitherTheSchemaLockNorADropWaitsLong(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          Storage storage = shard.backend.storage();
          shard.table("int");
          try (Connection other = shard.backend.connect(0)) {
            other.setAutoCommit(false);
            storage.lockSchema(other);
            storage.lockSchema(other);
            Jdbc.execute(other, "SELECT * FROM t");
            assertThat(failure(shard, () -> shard.execute(storage.dropExpired("\"t\""))))
                .isEqualTo(FailureKind.LOCK_TIMEOUT);
            shard.backend.sessions().lockTimeout(Duration.ZERO).applyTo(shard.connection);
            assertThat(failure(shard, () -> storage.lockSchema(shard.connection)))
                .isEqualTo(FailureKind.LOCK_TIMEOUT);
            other.commit();
          }
          storage.lockSchema(shard.connection);
          shard.execute(storage.dropExpired("\"t\""));
          shard.execute(storage.dropExpired("\"t\""));
          assertThat(failure(shard, () -> shard.execute("SELECT * FROM t")))
              .isEqualTo(FailureKind.MISSING_OBJECT);
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void aScratchTableKeepsCollationsAndAcceptsNull(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "&readOnly=true&readOnlyMode=always",
        shard -> {
          Storage storage = shard.backend.storage();
          try (Connection scratch = shard.backend.connect(0)) {
            for (Setting setting : shard.backend.sessions().forScratch()) {
              setting.applyTo(scratch);
            }
            Jdbc.execute(
                scratch,
                "CREATE DOMAIN given AS text NOT NULL; CREATE DOMAIN label AS given; CREATE TABLE t (a label COLLATE \"POSIX\", j json)");
            scratch.setAutoCommit(false);
            storage.createScratch(
                scratch, "s1", List.of(), ShardSql.of(0, "SELECT a, j, ? AS n FROM t LIMIT 0", 5L));
            assertThat(storage.relaxScratch(scratch, "s1")).isTrue();
            assertThat(storage.relaxScratch(scratch, "s1")).isFalse();
            Jdbc.execute(scratch, "INSERT INTO s1 VALUES (NULL, NULL, NULL)");
            storage.indexScratch(scratch, "s1", List.of("j", "n"));
            Table table = storage.describe(scratch, T.sibling("s1"));
            assertThat(table.columns())
                .containsExactly(
                    Column.of("a", "text", "POSIX"),
                    Column.of("j", "json", ""),
                    Column.of("n", "bigint", ""));
            assertThat(table.indexes()).extracting(Index::columns).containsExactly(List.of("n"));
            Jdbc.execute(scratch, storage.dropScratch("s1"));
            assertThat(storage.describe(scratch, T.sibling("s1"))).isNull();
          }
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void theCatalogTellsAFunctionsKind(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          shard.execute(
              """
          CREATE SCHEMA app;
          CREATE FUNCTION app.twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 2';
          CREATE FUNCTION lookup() RETURNS int STABLE LANGUAGE sql AS 'SELECT 1';
          CREATE FUNCTION many() RETURNS SETOF int LANGUAGE sql AS 'SELECT 1';
          CREATE AGGREGATE total(int) (sfunc = int4pl, stype = int)
          """);
          Storage storage = shard.backend.storage();
          assertThat(storage.functionKind(shard.connection, "app.twice"))
              .isEqualTo(FunctionKind.PURE);
          assertThat(storage.functionKind(shard.connection, "twice"))
              .isEqualTo(FunctionKind.UNKNOWN);
          assertThat(storage.functionKind(shard.connection, "lookup"))
              .isEqualTo(FunctionKind.VOLATILE);
          assertThat(storage.functionKind(shard.connection, "many"))
              .isEqualTo(FunctionKind.SET_RETURNING);
          assertThat(storage.functionKind(shard.connection, "total"))
              .isEqualTo(FunctionKind.AGGREGATE);
        });
  }

  @OnEachBackend(only = {POSTGRESQL, POSTGRESQL_AS_INSTALLED})
  void theBackendKnowsItsServer(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          assertThat(shard.texts("SELECT current_database()"))
              .containsExactly(shard.backend.databaseName());
          String obstacle = shard.backend.serverCommits().obstacle(shard.connection);
          assertThat(String.valueOf(obstacle))
              .contains(server == POSTGRESQL ? "null" : "max_prepared_transactions");
          assertThat(shard.backend.advice(new SQLException("out of shared memory", "53200")))
              .contains("max_locks_per_transaction");
          assertThat(
                  failure(
                      shard, () -> shard.execute("SELECT pg_terminate_backend(pg_backend_pid())")))
              .isEqualTo(FailureKind.CONNECTION_LOST);
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void aFailedConnectionHidesThePassword(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          for (String password : List.of("wrong-secret", "secret%zz")) {
            String url =
                shard.databases.sherdUrl("0").replaceFirst("password=\\w+", "password=" + password);
            assertThatThrownBy(
                    () ->
                        new PostgresBackend(ClusterConfig.parse(url, new Properties())).connect(0))
                .isInstanceOf(SQLException.class)
                .hasMessageNotContaining("secret");
          }
        });
  }

  private static FailureKind failure(PostgresShard shard, ThrowingCallable work) {
    return shard.backend.classify(catchThrowableOfType(SQLException.class, work));
  }
}
