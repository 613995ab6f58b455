package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.EntryCodec;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.keygen.UuidKeys;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and writes Sherd's own tables on a shard. Their layout is a storage format. */
public final class MetadataTables {
  private static final int WRITES_AT_ONCE = 20;

  private final Storage storage;
  private final Syntax syntax;
  private final String shardTable;
  private final String catalogTable;
  private final String partitionTable;
  private final String useTable;
  private final String windowTable;
  private final ShardSql versionQuery;
  private final CommitTables commitTables;

  /** Creates the tables that the commit protocol keeps on a shard. */
  @FunctionalInterface
  public interface CommitTables {
    void create(Connection connection, int shard) throws SQLException;
  }

  MetadataTables(Storage storage, Syntax syntax, CommitTables commitTables) {
    this.commitTables = commitTables;
    this.storage = storage;
    this.syntax = syntax;
    shardTable = storage.internalTable("sherd_shard");
    catalogTable = storage.internalTable("sherd_catalog");
    partitionTable = storage.internalTable("sherd_partition");
    useTable = storage.internalTable("sherd_partition_use");
    windowTable = storage.internalTable("sherd_window");
    versionQuery =
        ShardSql.of(0, "SELECT catalog_version, partition_version, ready FROM " + shardTable);
  }

  /**
   * Creates the tables and then the identity, so a shard that has an identity has them all. If
   * another JVM wrote one first, that stays.
   */
  void writeIdentity(ShardConnection connection, ShardIdentity identity) throws SQLException {
    connection.run(physical -> create(physical, identity.shard()));
    insertIdentity(connection, identity);
  }

  void insertIdentity(ShardConnection connection, ShardIdentity identity) throws SQLException {
    connection.findUnless(
        FailureKind.DUPLICATE_KEY,
        physical ->
            Jdbc.update(
                physical,
                "INSERT INTO " + shardTable + " VALUES (1, ?, ?, ?, ?, ?, ?, ?, 0, 0)",
                identity.format(),
                identity.cluster(),
                identity.shard(),
                identity.shardCount(),
                identity.zone().getId(),
                identity.ready() ? 1 : 0,
                identity.ring()));
  }

  private void create(Connection connection, int shard) throws SQLException {
    storage.createInternalTable(
        connection,
        "sherd_catalog",
        "schema_name KEYTEXT NOT NULL, entry_name KEYTEXT NOT NULL, definition LONGTEXT NOT NULL,"
            + " PRIMARY KEY (schema_name, entry_name)");
    storage.createInternalTable(
        connection,
        "sherd_partition",
        "table_id bigint NOT NULL, label KEYTEXT NOT NULL, partition_value LONGTEXT NOT NULL,"
            + " expired_at bigint NOT NULL, PRIMARY KEY (table_id, label)");
    storage.createInternalTable(
        connection,
        "sherd_partition_use",
        "id KEYTEXT NOT NULL PRIMARY KEY, table_id bigint NOT NULL, label KEYTEXT NOT NULL, kinds"
            + " bigint NOT NULL");
    storage.createInternalTable(
        connection,
        "sherd_window",
        "table_id bigint NOT NULL PRIMARY KEY, epoch bigint NOT NULL, edge LONGTEXT NOT NULL");
    if (shard == 0) {
      storage.createInternalTable(
          connection,
          "sherd_ddl_log",
          "version bigint NOT NULL PRIMARY KEY, definition LONGTEXT NOT NULL");
    }

    storage.createInternalTable(
        connection,
        "sherd_shard",
        "id bigint NOT NULL PRIMARY KEY, format bigint NOT NULL, cluster_id KEYTEXT NOT NULL, shard"
            + " bigint NOT NULL, shard_count bigint NOT NULL, zone KEYTEXT NOT NULL, ready bigint"
            + " NOT NULL, ring LONGTEXT NOT NULL, catalog_version bigint NOT NULL,"
            + " partition_version bigint NOT NULL");
    createNewerTables(connection, shard);
  }

  /** The tables that format 2 has added. */
  void createNewerTables(Connection connection, int shard) throws SQLException {
    WriteTimes.createTable(connection, storage);
    commitTables.create(connection, shard);
  }

  void raiseFormat(ShardConnection connection) throws SQLException {
    update(
        connection,
        "UPDATE " + shardTable + " SET format = ? WHERE format < ?",
        ShardIdentity.FORMAT,
        ShardIdentity.FORMAT);
  }

  /** See {@link Versions#gatesAll}. */
  public void gateAll(ShardConnection connection) throws SQLException {
    update(connection, "UPDATE " + shardTable + " SET ready = 2");
  }

  void markReady(Connection connection) throws SQLException {
    Jdbc.update(connection, "UPDATE " + shardTable + " SET ready = 1 WHERE ready = 0");
  }

  /** Null if the shard has none. Call it in auto-commit mode. */
  public @Nullable ShardIdentity readIdentity(ShardConnection connection) throws SQLException {
    return connection.findUnless(
        FailureKind.MISSING_OBJECT,
        physical ->
            Jdbc.first(physical, MetadataTables::identityOf, "SELECT * FROM " + shardTable));
  }

  private static ShardIdentity identityOf(ResultSet row) throws SQLException {
    long format = row.getLong("format");
    if (format > ShardIdentity.FORMAT) {
      throw SqlState.CANNOT_CONNECT.error(
          "The cluster is stored in format "
              + format
              + ", which is newer than this driver's "
              + ShardIdentity.FORMAT
              + ". Upgrade Sherd.");
    }
    return new ShardIdentity(
        row.getString("cluster_id"),
        row.getInt("shard"),
        row.getInt("shard_count"),
        format,
        ZoneId.of(row.getString("zone")),
        row.getInt("ready") > 0,
        row.getString("ring"));
  }

  public Versions versions(ShardConnection connection) throws SQLException {
    return requireNonNull(
        connection.<@Nullable Versions>asLoginUser(
            () -> connection.first(versionQuery, row -> versionsIn(Jdbc.numbers(row)))));
  }

  /**
   * Has the versions read in the round trip of the next statement, if that can be done. The
   * connection must have the role that it logged in with.
   */
  public void askForVersions(ShardConnection connection) {
    if (connection.pipelines()) {
      connection.askAfter(versionQuery.sql());
    }
  }

  /** Null unless {@link #askForVersions} had them read after the latest statement. */
  public @Nullable Versions askedVersions(ShardConnection connection) {
    long[] row = connection.answer(versionQuery.sql());
    return row == null ? null : versionsIn(row);
  }

  private static Versions versionsIn(long[] row) {
    return new Versions(row[0], row[1], row[2] == 2);
  }

  /** The shard's own copy of the catalog, whatever this JVM has cached. */
  public Catalog storedCatalog(ShardConnection connection) throws SQLException {
    ShardIdentity identity = requireNonNull(readIdentity(connection));
    return readCatalog(
        connection,
        versions(connection).catalog(),
        Ring.fromStored(identity.ring(), identity.shardCount()));
  }

  /** The version is read first, so the content may be newer than it but never older. */
  public Catalog readCatalog(ShardConnection connection, long version, Ring ring)
      throws SQLException {
    String sql = "SELECT definition FROM " + catalogTable;
    List<String> definitions =
        call(connection, physical -> Jdbc.list(physical, row -> row.getString(1), sql));
    // Format 1 did not record this, and the upgrade rewrites no entry.
    Set<ObjectName> deferrable = Set.copyOf(connection.call(storage::tablesWithDeferrableKey));
    try {
      return new Catalog(
          version,
          syntax,
          ring,
          definitions.stream()
              .map(EntryCodec::decode)
              .map(
                  entry ->
                      entry instanceof Table table && deferrable.contains(table.name())
                          ? table.withInexactPrimaryKey()
                          : entry)
              .toList());
    } catch (IllegalArgumentException e) {
      throw SqlState.CANNOT_CONNECT.error(
          "The table sherd_catalog on shard "
              + connection.shard()
              + " is damaged: "
              + e.getMessage()
              + ". Restore it from another shard.",
          e);
    }
  }

  void writeCatalog(ShardConnection connection, Collection<Entry> entries, long version)
      throws SQLException {
    List<Write> writes = new ArrayList<>();
    for (Entry entry : entries) {
      ObjectName key = entry.name().key(syntax);
      writes.add(
          new Write(
              "DELETE FROM " + catalogTable + " WHERE schema_name = ? AND entry_name = ?",
              List.of(key.schema(), key.name())));
      writes.add(
          new Write(
              "INSERT INTO " + catalogTable + " VALUES (?, ?, ?)",
              List.of(key.schema(), key.name(), EntryCodec.encode(entry))));
    }
    String raise = " SET catalog_version = ?, partition_version = partition_version + 1";
    writes.add(new Write("UPDATE " + shardTable + raise, List.of(version)));
    writeAll(connection, writes);
  }

  /** In one round trip, where the backend's driver can. */
  static void writeAll(ShardConnection connection, List<Write> writes) throws SQLException {
    int atOnce = connection.pipelines() ? WRITES_AT_ONCE : 1;
    for (int from = 0; from < writes.size(); from += atOnce) {
      List<Write> some = writes.subList(from, Math.min(from + atOnce, writes.size()));
      update(
          connection,
          some.stream().map(Write::sql).collect(Collectors.joining("; ")),
          some.stream().flatMap(write -> write.values.stream()).toArray());
    }
  }

  record Write(String sql, List<Object> values) {}

  /** These run seldom, so they are kept out of the connection's statement cache. */
  private static void update(ShardConnection connection, String sql, Object... values)
      throws SQLException {
    call(connection, physical -> Jdbc.update(physical, sql, values));
  }

  static <T> T call(ShardConnection connection, Jdbc.Call<T> work) throws SQLException {
    return connection.asLoginUser(() -> connection.call(work));
  }

  /** As {@link #update}, for a statement that runs often. */
  private static void send(ShardConnection connection, String sql, Object... values)
      throws SQLException {
    connection.runAsLoginUser(() -> connection.update(sql, values));
  }

  /** Whether it is one of the statements that this class has written for a schema change. */
  boolean isOwnStep(String sql) {
    return Stream.of(partitionTable, useTable, windowTable)
        .anyMatch(
            table ->
                sql.startsWith("DELETE FROM " + table + " ")
                    || sql.startsWith("UPDATE " + table + " "));
  }

  public ShardState readState(ShardConnection connection, long version) throws SQLException {
    return new ShardState(version, call(connection, this::readPartitions));
  }

  private Map<Long, Partitions> readPartitions(Connection connection) throws SQLException {
    Map<String, Integer> kinds = new HashMap<>();
    Jdbc.forEach(
        connection,
        "SELECT table_id, label, kinds FROM " + useTable,
        row ->
            kinds.merge(row.getLong(1) + " " + row.getString(2), row.getInt(3), (a, b) -> a | b));
    Map<Long, NavigableMap<PartitionId, Partitions.Partition>> tables = new HashMap<>();
    Jdbc.forEach(
        connection,
        "SELECT table_id, label, partition_value, expired_at FROM " + partitionTable,
        row -> {
          PartitionId id = PartitionId.fromStored(row.getString(3));
          int used = kinds.getOrDefault(row.getLong(1) + " " + row.getString(2), 0);
          Partitions.Partition partition = new Partitions.Partition(id, used, row.getLong(4));
          tables.computeIfAbsent(row.getLong(1), table -> new TreeMap<>()).put(id, partition);
        });
    Map<Long, Partitions> all = new HashMap<>();
    tables.forEach((table, partitions) -> all.put(table, new Partitions(partitions, 0, null)));
    Jdbc.forEach(
        connection,
        "SELECT table_id, epoch, edge FROM " + windowTable,
        row -> {
          long table = row.getLong(1);
          PartitionId edge = PartitionId.fromStored(row.getString(3));
          all.put(
              table,
              new Partitions(tables.getOrDefault(table, new TreeMap<>()), row.getInt(2), edge));
        });
    return all;
  }

  public List<PartitionId> partitionsOf(ShardConnection connection, long table)
      throws SQLException {
    String sql = "SELECT partition_value FROM " + partitionTable + " WHERE table_id = ?";
    Values.Reader<PartitionId> id = row -> PartitionId.fromStored(row.getString(1));
    return call(connection, physical -> Jdbc.list(physical, id, sql, table));
  }

  /** The caller holds the shard's schema lock, as for every change that raises a version. */
  void addPartition(Connection connection, Table table, PartitionId id) throws SQLException {
    String sql = "INSERT INTO " + partitionTable + " VALUES (?, ?, ?, 0)";
    Jdbc.update(connection, sql, table.id(), PhysicalNames.label(id), id.stored());
  }

  /**
   * It only inserts, so two transactions that write a partition's first rows never wait for each
   * other.
   */
  public void markUsed(Connection connection, Table table, PartitionId id, int kind)
      throws SQLException {
    String sql = "INSERT INTO " + useTable + " VALUES (?, ?, ?, ?)";
    Jdbc.update(connection, sql, UuidKeys.next(), table.id(), PhysicalNames.label(id), kind);
  }

  /** Reads all that {@link #markUsed} has written, for the sake of the locks that this takes. */
  public void readMarks(ShardConnection connection) throws SQLException {
    send(connection, "SELECT max(kinds) FROM " + useTable);
  }

  public void raisePartitionVersion(Connection connection) throws SQLException {
    Jdbc.update(
        connection, "UPDATE " + shardTable + " SET partition_version = partition_version + 1");
  }

  /** Reads what {@link #lockCopy} writes, so that a serializable transaction depends on it. */
  public void readCopyLock(ShardConnection connection, long table) throws SQLException {
    send(
        connection,
        "SELECT writes FROM " + storage.internalTable("sherd_broadcast") + " WHERE table_id = ?",
        table);
  }

  /**
   * Locks a broadcast table on one server, until the transaction ends. The lock is a write, so on
   * PostgreSQL a transaction whose snapshot misses the last writer fails.
   */
  public void lockCopy(ShardConnection connection, long table, ServerCommits commits)
      throws SQLException {
    send(
        connection,
        "INSERT INTO "
            + storage.internalTable("sherd_broadcast")
            + " VALUES (?, 1) "
            + commits.onDuplicate("table_id")
            + " writes = sherd_broadcast.writes + 1",
        table);
  }

  public void storeEdge(Connection connection, Table table, int epoch, PartitionId edge)
      throws SQLException {
    Jdbc.update(connection, "DELETE FROM " + windowTable + " WHERE table_id = ?", table.id());
    String sql = "INSERT INTO " + windowTable + " VALUES (?, ?, ?)";
    Jdbc.update(connection, sql, table.id(), epoch, edge.stored());
  }

  public void markExpired(Connection connection, Table table, PartitionId id, long now)
      throws SQLException {
    String sql =
        "UPDATE " + partitionTable + " SET expired_at = ? WHERE table_id = ? AND label = ?";
    Jdbc.update(connection, sql, Math.max(1, now), table.id(), PhysicalNames.label(id));
  }

  public String forgetExpiry(Table table) {
    return "UPDATE " + partitionTable + " SET expired_at = 0 WHERE table_id = " + table.id();
  }

  /** Statements that forget the given partitions or, for null, all of the table and its window. */
  public List<String> forget(Table table, @Nullable Collection<PartitionId> partitions) {
    String which =
        partitions == null
            ? ""
            : partitions.stream()
                .map(id -> syntax.quoteString(PhysicalNames.label(id)))
                .collect(Collectors.joining(", ", " AND label IN (", ")"));
    List<String> tables =
        partitions == null
            ? List.of(partitionTable, useTable, windowTable)
            : List.of(partitionTable, useTable);
    return tables.stream()
        .map(each -> "DELETE FROM " + each + " WHERE table_id = " + table.id() + which)
        .toList();
  }

  void clear(Connection connection) throws SQLException {
    for (String table : List.of(catalogTable, partitionTable, useTable, windowTable)) {
      Jdbc.execute(connection, "DELETE FROM " + table);
    }
  }
}
