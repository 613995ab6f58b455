package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerGate;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.plan.Lanes;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A gate that is the lock of an empty table: ROW EXCLUSIVE against SHARE. PostgreSQL serves those
 * in order of arrival, so neither side starves. The marks are sequences, which no snapshot hides.
 */
final class PostgresGate implements ServerGate {
  private static final String IDLE =
      "pg_catalog.set_config('idle_in_transaction_session_timeout', '"
          + IDLE_LIMIT.toMillis()
          + "', true)";

  private final Storage storage;
  private final String table;
  private final String mark;
  private final String moves;
  private final List<String> laneMarks;

  /** The texts by their lanes. */
  private final Map<Integer, String> entering = new ConcurrentHashMap<>();

  private final Map<Integer, String> enteringToMove = new ConcurrentHashMap<>();

  PostgresGate(Storage storage) {
    this.storage = storage;
    this.table = storage.internalTable("sherd_gate");
    this.mark = storage.internalTable("sherd_gate_mark");
    this.moves = storage.internalTable("sherd_gate_moves");
    this.laneMarks =
        IntStream.range(0, Lanes.COUNT)
            .mapToObj(lane -> storage.internalTable("sherd_gate_lane" + lane))
            .toList();
  }

  private String lock(String mode) {
    return "LOCK TABLE " + table + " IN " + mode + " MODE";
  }

  /** They hold no data, and a role that may only read needs them too. */
  @Override
  public void create(Connection connection) throws SQLException {
    if (!Jdbc.list(
            connection,
            row -> row.getBoolean(1),
            "SELECT pg_catalog.to_regclass(?) IS NULL",
            laneMarks.get(0))
        .get(0)) {
      return;
    }
    storage.createInternalTable(connection, "sherd_gate", "sherd_unused bigint");
    List<String> sequences = Stream.concat(Stream.of(mark, moves), laneMarks.stream()).toList();
    Jdbc.execute(
        connection,
        "%1$s; SELECT sherd_unused FROM %2$s; CREATE SEQUENCE IF NOT EXISTS %3$s; GRANT SELECT, UPDATE ON %2$s, %4$s TO PUBLIC"
            .formatted(
                PostgresStorage.creationLock(),
                table,
                String.join("; CREATE SEQUENCE IF NOT EXISTS ", sequences),
                String.join(", ", sequences)));
  }

  @Override
  public void requireUsable(Connection connection) throws SQLException {
    String sql =
        "SELECT has_table_privilege(?, 'UPDATE') AND has_sequence_privilege(?, 'UPDATE')"
            + " AND NOT pg_catalog.pg_is_in_recovery() FROM "
            + mark;
    if (!Jdbc.list(connection, row -> row.getBoolean(1), sql, table, laneMarks.get(0)).get(0)) {
      throw SqlState.REFUSED.error(
          "The server is a standby, or this user lacks UPDATE on sherd_gate or sherd_gate_mark.");
    }
  }

  @Override
  public boolean passesInline() {
    return true;
  }

  @Override
  public boolean hasLanes() {
    return true;
  }

  private Stream<String> marksOf(int lanes) {
    return IntStream.range(0, Lanes.COUNT)
        .filter(lane -> (lanes >> lane & 1) != 0)
        .mapToObj(laneMarks::get);
  }

  /** One who may have written any table changes just the mark that every reader looks at. */
  @Override
  public ShardSql entering(int shard, int ticket, boolean movesRows, int lanes) {
    return ShardSql.of(
        shard,
        (movesRows ? enteringToMove : entering)
            .computeIfAbsent(lanes, first -> entering(lanes, movesRows)));
  }

  private String entering(int lanes, boolean movesRows) {
    Stream<String> changed = lanes == Lanes.ALL ? Stream.of(mark) : marksOf(lanes);
    return Stream.concat(changed, movesRows ? Stream.of(moves) : Stream.empty())
        .map(PostgresGate::changing)
        .collect(Collectors.joining("", lock("ROW EXCLUSIVE") + "; SELECT ", IDLE));
  }

  /** Unlike nextval, setval leaves the session's lastval() alone. */
  private static String changing(String sequence) {
    return "pg_catalog.setval('" + sequence.replace("'", "''") + "', pg_catalog.txid_current()), ";
  }

  @Override
  public String enteringAlone() {
    return lock("ROW SHARE");
  }

  @Override
  public String closing(boolean exclusive) {
    return "SELECT pg_catalog.set_config('lock_timeout', '200', true), "
        + IDLE
        + "; "
        + lock(exclusive ? "EXCLUSIVE" : "SHARE");
  }

  @Override
  public String markQuery(int lanes) {
    return Stream.concat(Stream.of(mark), marksOf(lanes))
        .map(PostgresGate::value)
        .collect(Collectors.joining(", ", "SELECT ", ""));
  }

  /** The function behind the view pg_sequences, at half the cost of a subquery. NULL reads as 0. */
  private static String value(String sequence) {
    return "pg_catalog.pg_sequence_last_value('" + sequence.replace("'", "''") + "')";
  }

  @Override
  public String marksQuery() {
    return markQuery(Lanes.ALL) + ", " + value(moves);
  }
}
