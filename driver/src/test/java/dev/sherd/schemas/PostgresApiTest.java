package dev.sherd.schemas;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.io.ByteArrayInputStream;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyManager;
import org.postgresql.core.BaseConnection;
import org.postgresql.largeobject.LargeObject;
import org.postgresql.largeobject.LargeObjectManager;

/** What libraries reach through {@code unwrap(PGConnection.class)}. */
class PostgresApiTest {
  private static long copyIn(Connection connection, String sql, String data) throws Exception {
    // A small buffer cuts rows, escapes and characters apart.
    return connection
        .unwrap(PGConnection.class)
        .getCopyAPI()
        .copyIn(
            sql, new ByteArrayInputStream(data.getBytes(UTF_8)), data.length() < 1000 ? 3 : 8192);
  }

  private static String copyOut(Connection connection, String sql) throws Exception {
    StringWriter text = new StringWriter();
    long rows = new CopyManager(connection.unwrap(BaseConnection.class)).copyOut(sql, text);
    return rows + " rows: " + text;
  }

  private static String numbers(int from, int to) {
    return IntStream.rangeClosed(from, to)
        .mapToObj(i -> i + "\t" + i + "\n")
        .collect(Collectors.joining());
  }

  @OnEachBackend(only = POSTGRESQL)
  void copyReadsAndWritesBothFormats(Twin twin) throws Exception {
    twin.create(
        "CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, d date NOT NULL DEFAULT '2026-01-02', s text UNIQUE, b bytea, ok bool, twice int GENERATED ALWAYS AS (id * 2) STORED)",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(d)");
    twin.execute("CREATE TABLE keyless (s text, n int)");
    twin.create("CREATE TABLE single (s text, n int)", "DISTRIBUTED BY SINGLE");
    twin.create("CREATE TABLE copies (s text, n int)", "DISTRIBUTED BY BROADCAST");
    twin.same(
        c ->
            copyIn(
                c,
                "COPY t FROM STDIN",
                "101\t2026-01-01\té\\t\\303\\251\\x41\\\\N\\\n\t\\\\x00ff\tt\r\n102\t2026-01-02\t\\N\t\\N\tf\r\n\\.\r\n"));
    twin.same(
        c ->
            copyIn(
                c,
                "COPY t (s, ok) FROM STDIN (FORMAT csv, HEADER, FORCE_NULL (ok));",
                "a,b,c\n\"x,\"\"\ny\",\"\"\n\"\",true\n,\n\"\\.\",f"));
    for (String table : List.of("keyless", "single", "copies")) {
      twin.same(
          c ->
              copyIn(
                  c,
                  "COPY "
                      + table
                      + " FROM STDIN WITH DELIMITER AS E'\\t' NULL 'nil' CSV ESCAPE '\\'",
                  "\"a\\\"b\\c\"\t1\nnil\tnil\n\"nil\"\t3\n"));
    }
    twin.assertSameTables();
    for (String options :
        List.of(
            "",
            "CSV HEADER",
            "(FORMAT csv, FORCE_QUOTE (s, id), DELIMITER ';', NULL '-')",
            "DELIMITER ','")) {
      twin.same(
          c ->
              copyOut(c, "COPY (SELECT *, ARRAY[s] AS a FROM t ORDER BY id) TO STDOUT " + options));
    }
    twin.same(
        c ->
            copyOut(c, "COPY keyless TO STDOUT")
                .lines()
                .map(line -> line.replace("3 rows: ", ""))
                .sorted()
                .toList());

    for (String bad : List.of("a\t1\nb\n", "a\t1\t2\n", "a\t1\nb\tx\n", "\\377\t1\n")) {
      twin.fails(c -> copyIn(c, "COPY keyless FROM STDIN", bad));
    }
    twin.fails(c -> copyIn(c, "COPY t (id, s) FROM STDIN", "200\tsame\n201\tsame\n"));
  }

  @OnEachBackend(only = POSTGRESQL)
  void aLongCopyIsAllOrNothing(Cluster cluster) throws Exception {
    Client sherd = cluster.sherd();
    Connection connection = sherd.connection();
    sherd.execute("CREATE TABLE t (id int PRIMARY KEY, n int)");
    String rows = numbers(1, 21_000);
    assertThatThrownBy(() -> copyIn(connection, "COPY t FROM STDIN", rows + "7\t7\n"))
        .hasMessageContaining("duplicate");

    CopyIn abandoned =
        connection.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY t FROM STDIN");
    abandoned.writeToCopy(rows.getBytes(UTF_8), 0, rows.length());
    sherd.execute("INSERT INTO t VALUES (0, 0)");
    assertThatThrownBy(abandoned::endCopy).hasMessageContaining("another statement");
    assertThat(cluster.connect().count("t")).isEqualTo(1);

    assertThat(copyIn(connection, "COPY t FROM STDIN", rows)).isEqualTo(21_000);
    assertThat(cluster.connect().number("SELECT sum(n) FROM t WHERE id = n"))
        .isEqualTo(21_000L * 21_001 / 2);
    sherd.execute("DELETE FROM t WHERE id > 20");
    assertThat(cluster.storedRows("t")).allMatch(count -> count > 0);
  }

  private static CopyIn beginCopy(Connection connection, String rows) throws Exception {
    CopyIn copy = connection.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY t FROM STDIN");
    copy.writeToCopy(rows.getBytes(UTF_8), 0, rows.length());
    return copy;
  }

  @OnEachBackend(only = POSTGRESQL)
  void anErrorInAnEarlyPartFailsTheCopy(Twin twin) throws Exception {
    twin.execute("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n >= 0))");
    // The last part has one row, and so reaches only one of the shards.
    for (int shard = 0; shard < twin.cluster().shards(); shard++) {
      String rows = twin.cluster().keyOn(shard) + "\t-1\n" + numbers(1001, 5000);
      twin.fails(c -> copyIn(c, "COPY t FROM STDIN", rows));
      twin.begin();
      twin.execute("INSERT INTO t VALUES (?, 0)", -1 - shard);
      twin.execute("SAVEPOINT s");
      twin.fails(c -> copyIn(c, "COPY t FROM STDIN", rows));
      twin.execute("ROLLBACK TO SAVEPOINT s");
      twin.commit();
      twin.assertSameTables();
    }
    twin.same(c -> copyIn(c, "COPY t FROM STDIN", numbers(1, 4000)));
  }

  @OnEachBackend(only = POSTGRESQL)
  void aTransactionThatEndsDuringACopyKeepsNoneOfIt(Cluster cluster) throws Exception {
    Client sherd = cluster.sherd();
    Connection connection = sherd.connection();
    sherd.execute("CREATE TABLE t (id int PRIMARY KEY, n int)");
    connection.setAutoCommit(false);
    CopyIn committed = beginCopy(connection, numbers(1, 5000));
    assertThat(connection.isValid(5)).isTrue();
    assertThatThrownBy(connection::commit).hasMessageContaining("not finished");
    assertThatThrownBy(committed::endCopy).hasMessageContaining("another statement");
    CopyIn rolledBack = beginCopy(connection, numbers(1, 5000));
    connection.rollback();
    assertThatThrownBy(rolledBack::endCopy).hasMessageContaining("another statement");
    beginCopy(connection, numbers(1, 5000)).cancelCopy();
    connection.rollback();
    assertThat(sherd.count("t")).isZero();
    var unused = beginCopy(connection, numbers(1, 5000));
    connection.close();
    assertThat(cluster.connect().count("t")).isZero();
  }

  @OnEachBackend(only = POSTGRESQL)
  void ofTwoCopiesOfTheSameKeysOneIsKept(Cluster cluster) throws Exception {
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, n int)");
    List<CompletableFuture<Long>> ends = new ArrayList<>();
    List<CopyIn> copies =
        List.of(
            beginCopy(cluster.connect().connection(), numbers(1, 2001)),
            beginCopy(cluster.connect().connection(), numbers(5001, 7001)));
    for (int i = 0; i < 2; i++) {
      CopyIn copy = copies.get(i);
      byte[] others = (i == 0 ? numbers(5001, 7000) : numbers(1, 2000)).getBytes(UTF_8);
      ends.add(
          CompletableFuture.supplyAsync(
              () -> {
                try {
                  copy.writeToCopy(others, 0, others.length);
                  return copy.endCopy();
                } catch (SQLException e) {
                  assertThat(e.getSQLState()).isIn("40001", "40P01", "23505");
                  return 0L;
                }
              },
              task -> new Thread(task).start()));
    }
    assertThat(ends.get(0).get() + ends.get(1).get()).isEqualTo(4001);
    assertThat(cluster.sherd().count("t")).isEqualTo(4001);
  }

  @OnEachBackend(only = POSTGRESQL)
  void notificationsAndLargeObjectsAreShardZeros(Cluster cluster) throws Exception {
    Client listener = cluster.sherd();
    PGConnection api = listener.connection().unwrap(PGConnection.class);
    listener.execute("LISTEN jobs");
    cluster.connect().execute("NOTIFY jobs, 'one'");
    assertThat(api.getNotifications(10_000))
        .extracting(PGNotification::getParameter)
        .containsExactly("one");

    LargeObjectManager objects = api.getLargeObjectAPI();
    listener.execute("CREATE TABLE t (id int PRIMARY KEY, object bigint)");
    listener.connection().setAutoCommit(false);
    long id = objects.createLO();
    try (LargeObject object = objects.open(id)) {
      object.write(new byte[] {65, 66});
    }
    listener.execute("INSERT INTO t VALUES (?, ?)", cluster.keyOn(2), id);
    listener.connection().commit();
    assertThat(cluster.connect().lines("SELECT encode(lo_get(" + id + "), 'escape')"))
        .containsExactly("AB");
    assertThatThrownBy(api::cancelQuery).isInstanceOf(SQLFeatureNotSupportedException.class);
  }
}
