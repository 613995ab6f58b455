package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.LongStream;

/** Sequences, and the functions that read them. */
class SequenceTest {
  private static final String NEXT = "SELECT GET_NEXT_SEQUENCE_VALUE(SEQUENCE s)";

  private static long reversed(long counter) {
    return Long.reverse(counter) >>> 1;
  }

  private static List<Long> take(Client client, int count) throws SQLException {
    List<Long> values = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      values.add(client.number(NEXT));
    }
    return values;
  }

  @OnEachBackend
  void eachFunctionTakesTheNextBitReversedValue(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.execute("CREATE SEQUENCE s BIT_REVERSED_POSITIVE");
    assertThat(sherd.number("SELECT nextval('s')")).isEqualTo(4611686018427387904L);
    assertThat(sherd.number("SELECT NEXT VALUE FOR s")).isEqualTo(reversed(2));
    assertThat(sherd.number(NEXT)).isEqualTo(reversed(3));
    assertThat(sherd.number("SELECT currval('s')")).isEqualTo(reversed(3));
    assertThat(sherd.number("SELECT GET_INTERNAL_SEQUENCE_STATE(SEQUENCE s)"))
        .isGreaterThanOrEqualTo(3);
  }

  @OnEachBackend
  void bothSyntaxesSetTheCounterAndAnInclusiveSkipRange(Cluster cluster) throws SQLException {
    long min = reversed(2);
    long max = reversed(1);
    List<Long> expected =
        LongStream.range(1, 99)
            .map(SequenceTest::reversed)
            .filter(v -> v < min || v > max)
            .limit(8)
            .boxed()
            .toList();
    Client sherd = cluster.sherd();
    for (String form :
        List.of(
            "BIT_REVERSED_POSITIVE SKIP RANGE %d, %d START COUNTER WITH 1",
            "BIT_REVERSED_POSITIVE SKIP RANGE %d %d",
            "OPTIONS (sequence_kind = 'bit_reversed_positive', skip_range_min = %d, skip_range_max"
                + " = %d, start_with_counter = 1)")) {
      sherd.execute("CREATE SEQUENCE s " + form.formatted(min, max));
      assertThat(take(sherd, 8)).as(form).isEqualTo(expected);
      sherd.execute("DROP SEQUENCE s");
    }
    sherd.execute("CREATE SEQUENCE s BIT_REVERSED_POSITIVE START COUNTER WITH 100");
    assertThat(sherd.number(NEXT)).isEqualTo(1369094286720630784L);
  }

  @OnEachBackend
  void alterChangesLaterValues(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    long half = 1L << 62;
    sherd.execute("CREATE SEQUENCE s BIT_REVERSED_POSITIVE");
    List<Long> all = take(sherd, 4);
    sherd.execute("ALTER SEQUENCE s SKIP RANGE 1, " + half);
    assertThat(take(sherd, 8)).allMatch(v -> v > half).doesNotContainAnyElementsOf(all);
    sherd.execute("ALTER SEQUENCE s NO SKIP RANGE");
    assertThat(take(sherd, 8)).anyMatch(v -> v < half).doesNotContainAnyElementsOf(all);
    sherd.execute("ALTER SEQUENCE s RESTART COUNTER WITH 1000000");
    assertThat(sherd.number(NEXT)).isEqualTo(reversed(1_000_000));
    sherd.execute(
        "ALTER SEQUENCE s SET OPTIONS (skip_range_min = "
            + half
            + ", skip_range_max = "
            + Long.MAX_VALUE
            + ")");
    assertThat(take(sherd, 8)).allMatch(v -> v < half);
  }

  @OnEachBackend
  void aPlainSequenceIsOrderedAcrossJvms(Cluster cluster) throws SQLException {
    Client one = cluster.sherd();
    one.execute("CREATE SEQUENCE s START WITH 1 INCREMENT BY 50");
    Client other = cluster.connectAsAnotherJvm();
    assertThat(List.of(one.number(NEXT), other.number(NEXT), one.number(NEXT), other.number(NEXT)))
        .containsExactly(1L, 51L, 101L, 151L);
  }

  @OnEachBackend
  void functionsWorkInValuesInDefaultsAndForEachRow(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.script(
        """
        CREATE SEQUENCE s BIT_REVERSED_POSITIVE
        CREATE TABLE t (id bigint DEFAULT (GET_NEXT_SEQUENCE_VALUE(SEQUENCE s)), v int, PRIMARY KEY (id))
        INSERT INTO t (v) VALUES (1), (2)
        INSERT INTO t VALUES (nextval('s'), 3), (NEXT VALUE FOR s, 4), (GET_NEXT_SEQUENCE_VALUE(SEQUENCE s), 5)
        """);
    assertThat(sherd.numbers("SELECT id FROM t ORDER BY v"))
        .isEqualTo(LongStream.rangeClosed(1, 5).map(SequenceTest::reversed).boxed().toList());
    assertThat(sherd.numbers("SELECT nextval('s') FROM t")).hasSize(5).doesNotHaveDuplicates();
  }

  @OnEachBackend
  void generateUuidGivesVersionFour(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.script(
        """
        CREATE TABLE t (id varchar(36) DEFAULT (GENERATE_UUID()), v int, PRIMARY KEY (id))
        INSERT INTO t (v) VALUES (1), (2), (3)
        INSERT INTO t VALUES (GENERATE_UUID(), 4), (GENERATE_UUID(), 5)
        """);
    List<String> ids = new ArrayList<>(sherd.lines("SELECT id FROM t"));
    ids.addAll(sherd.lines("SELECT GENERATE_UUID()"));
    assertThat(ids)
        .hasSize(6)
        .doesNotHaveDuplicates()
        .allMatch(id -> UUID.fromString(id).version() == 4);
  }

  @OnEachBackend
  void aRollbackOrReopeningRepeatsNoValue(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.script("CREATE SEQUENCE s BIT_REVERSED_POSITIVE\nCREATE TABLE t (id bigint PRIMARY KEY)");
    sherd.connection().setAutoCommit(false);
    sherd.execute("INSERT INTO t" + Sql.values(1, 20, Integer::toString));
    List<Long> values = take(sherd, 100);
    sherd.connection().rollback();
    values.addAll(take(cluster.connectAsAnotherJvm(), 100));
    cluster.disconnect();
    values.addAll(take(cluster.sherd(), 100));
    assertThat(values).doesNotHaveDuplicates();
  }

  @OnEachBackend
  void badSequencesAreRefused(Cluster cluster) throws SQLException {
    cluster.refuses("SELECT nextval('absent')", "absent");
    cluster.refuses("DROP SEQUENCE absent", "absent");
    cluster.refuses("CREATE SEQUENCE s BIT_REVERSED_POSITIVE SKIP RANGE 9, 1", "skip");
    cluster.refuses("CREATE SEQUENCE s BIT_REVERSED_POSITIVE START COUNTER WITH 0", "counter");
    cluster.refuses("CREATE SEQUENCE s OPTIONS (sequence_kind = 'sideways')", "sideways");
    cluster.refuses("CREATE SEQUENCE s OPTIONS (colour = 1)", "colour");
    cluster.refuses("CREATE SEQUENCE s INCREMENT BY 0", "increment");
    cluster.sherd().execute("CREATE SEQUENCE taken");
    cluster.refuses("CREATE SEQUENCE taken", "taken");
  }
}
