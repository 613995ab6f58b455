package dev.sherd.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.StringReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A new Sherd cluster with a clock that stands still. Nothing is opened until it is used. */
public final class Cluster implements Fixture {
  /** Where the clock starts. */
  public static final Instant NOW = Instant.parse("2026-03-28T12:00:00Z");

  private final Backend backend;
  private final TestClock clock = new TestClock(NOW);
  private final Map<String, String> options = new LinkedHashMap<>();
  private final Map<Integer, Client> direct = new HashMap<>();
  private final List<Client> opened = Collections.synchronizedList(new ArrayList<>());
  private final AtomicInteger strangers = new AtomicInteger();
  private int shards = 4;
  private int spares;
  private String prefix;
  private Databases databases;
  private Client sherd;

  public Cluster(Backend backend) {
    this.backend = backend;
  }

  public Backend backend() {
    return backend;
  }

  /** Sets the number of shards, before first use. */
  public Cluster withShards(int count) {
    assertThat(databases).as("databases made already").isNull();
    shards = count;
    return this;
  }

  /**
   * Makes more databases, which the URL does not name, and allows ALTER CLUSTER. Before first use.
   */
  public Cluster withSpares(int count) {
    assertThat(databases).as("databases made already").isNull();
    spares = count;
    return with("sherd.admin", true);
  }

  /** Names each database by a prefix and its number, before first use. */
  public Cluster withNames(String prefix) {
    assertThat(databases).as("databases made already").isNull();
    this.prefix = prefix;
    return this;
  }

  /** The statement that adds a spare. */
  public String adding(int shard) {
    return "ALTER CLUSTER ADD SHARD '" + databases().url(shard) + "'";
  }

  /** What shard 0's catalog says of the shards; nothing while they are the founding ones. */
  private Properties topology() throws SQLException {
    Properties stored = new Properties();
    for (String text :
        spares == 0
            ? List.<String>of()
            : shard(0)
                .lines("SELECT definition FROM sherd_catalog WHERE entry_name = 'sherd_cluster'")) {
      assertDoesNotThrow(() -> stored.load(new StringReader(text)));
    }
    return stored;
  }

  /** The numbers of the shards that it has now. */
  public int[] members() throws SQLException {
    Properties stored = topology();
    return IntStream.range(0, Integer.parseInt(stored.getProperty("shards", "" + shards)))
        .filter(shard -> !stored.containsKey("shard." + shard + ".left"))
        .toArray();
  }

  /** Sets a URL option for the connections opened from now on. */
  public Cluster with(String option, Object value) {
    options.put(option, value.toString());
    return this;
  }

  public int shards() {
    return shards;
  }

  public void advanceClock(Duration duration) {
    clock.set(clock.instant().plus(duration));
  }

  public synchronized Databases databases() {
    if (databases == null) {
      try {
        databases =
            prefix == null
                ? backend.createDatabases(shards + spares)
                : backend.createDatabases(prefix, shards + spares);
      } catch (Exception e) {
        throw new IllegalStateException("Could not create databases on " + backend, e);
      }
    }
    return databases;
  }

  /** The cluster's URL, with more options given as {@code name=value}. */
  public String url(String... more) {
    StringBuilder url =
        new StringBuilder(databases().sherdUrl(shards == 1 ? "0" : "{0.." + (shards - 1) + "}"));
    Stream.concat(options.entrySet().stream().map(Object::toString), Stream.of(more))
        .forEach(option -> url.append(url.indexOf("?") < 0 ? '?' : '&').append(option));
    return url.toString();
  }

  /** Properties that hold the clock. */
  public Properties properties() {
    Properties properties = new Properties();
    properties.put("sherd.clock", clock);
    return properties;
  }

  /** The test's main connection. */
  public Client sherd() throws SQLException {
    if (sherd == null) {
      sherd = connect();
    }
    return sherd;
  }

  /** Opens one more connection, which is closed with the cluster. */
  public Client connect(String... more) throws SQLException {
    return open(url(more), properties());
  }

  /**
   * The URL for a new user of a server, who may read and write the tables that the shards have now.
   * It may not run DDL, nor see who waits for a lock.
   */
  public String urlOfLimitedUser(String... more) throws SQLException {
    String user = "u" + UUID.randomUUID().toString().substring(0, 8);
    String password = UUID.randomUUID().toString();
    String account = backend.isPostgres() ? user : user + "@'" + Server.ADDRESS + "'";
    admin(0)
        .execute(
            "CREATE USER "
                + account
                + (backend.isPostgres() ? " PASSWORD '" : " IDENTIFIED BY '")
                + password
                + "'");
    for (int shard : members()) {
      admin(shard)
          .script(
"""
[postgresql] GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO %1$s
          [postgresql] REVOKE EXECUTE ON FUNCTION pg_blocking_pids FROM PUBLIC
          [mariadb mysql] GRANT SELECT, INSERT, UPDATE, DELETE, CREATE TEMPORARY TABLES ON * TO %1$s
          [mysql] GRANT XA_RECOVER_ADMIN ON *.* TO %1$s
          """
                  .formatted(account));
    }
    return url(more)
        .replaceFirst("user=\\w+&password=\\w+", "user=" + user + "&password=" + password);
  }

  /** Opens a connection with caches of its own, as another JVM has. */
  public Client connectAsAnotherJvm() throws SQLException {
    return connect("sherd.maxGatherRows=" + (1_000_000 + strangers.incrementAndGet()));
  }

  public Client open(String url, Properties properties) throws SQLException {
    Client client = new Client(backend, DriverManager.getConnection(url, properties));
    opened.add(client);
    return client;
  }

  /** A connection to one shard that bypasses Sherd. */
  public Client shard(int index) throws SQLException {
    if (!direct.containsKey(index)) {
      direct.put(index, open(databases().url(index), new Properties()));
    }
    return direct.get(index);
  }

  /** A connection to one shard's database as the server's superuser. */
  public Client admin(int index) throws SQLException {
    return open(databases().adminUrl(index), new Properties());
  }

  /** One shard's prepared branches, as the statements that finish them name them. */
  public List<String> preparedBranches(int shard) throws SQLException {
    return backend.preparedBranches(shard(shard), shard(shard).connection().getCatalog());
  }

  /** The physical tables that one shard holds for a distributed table. */
  public List<String> physicalTables(int shard, String table) throws SQLException {
    return physicalTables(shard(shard).tables(), table);
  }

  static List<String> physicalTables(List<String> all, String table) {
    return all.stream()
        .filter(Pattern.compile(Pattern.quote(table) + "__g\\d+(__p.*)?").asMatchPredicate())
        .toList();
  }

  /** How many rows each shard stores for a distributed table, hidden ones included. */
  public List<Long> storedRows(String table) throws SQLException {
    List<Long> counts = new ArrayList<>();
    for (int i : members()) {
      long count = 0;
      for (String physical : physicalTables(i, table)) {
        count += shard(i).count(physical);
      }
      counts.add(count);
    }
    return counts;
  }

  /** The shard of a key, going by SHERD_BUCKET. */
  public int shardOf(Object key) throws SQLException {
    long bucket = sherd().number("SELECT SHERD_BUCKET(?)", key);
    int owner = (int) (bucket * shards / 4096);
    for (String run : topology().getProperty("ring", "").split(" ", -1)) {
      String[] parts = run.split(":", -1);
      owner =
          parts.length == 2 && Integer.parseInt(parts[0]) <= bucket
              ? Integer.parseInt(parts[1])
              : owner;
    }
    return owner;
  }

  /** The smallest positive integer key that a shard owns. */
  public int keyOn(int shard) throws SQLException {
    for (int key = 1; key < 1000; key++) {
      if (shardOf(key) == shard) {
        return key;
      }
    }
    throw new AssertionError("No key falls on shard " + shard);
  }

  /** Asserts that a statement fails with a message that has the names, and changes no shard. */
  public SQLException refuses(String sql, String... names) throws SQLException {
    Client client = sherd();
    Map<String, List<String>> before = contents();
    String what = Sql.of(sql).toString();
    SQLException refusal = assertThrows(SQLException.class, () -> client.execute(sql), what);
    for (String name : names) {
      assertThat(refusal.getMessage()).as(what).containsIgnoringCase(name);
    }
    assertThat(contents()).as("shards after %s", what).isEqualTo(before);
    return refusal;
  }

  /** As {@link #refuses}, with the given SQLState. */
  public void refusesWith(String state, String sql, String... names) throws SQLException {
    SQLException refusal = refuses(sql, names);
    assertThat(refusal.getSQLState()).as("%s: %s", Sql.of(sql), refusal).isEqualTo(state);
  }

  /** Closes every connection. Later calls open new ones. */
  public void disconnect() throws SQLException {
    for (Client client : opened) {
      client.close();
    }
    opened.clear();
    direct.clear();
    sherd = null;
  }

  @Override
  public void check() throws SQLException {
    if (sherd != null && !sherd.connection().isClosed()) {
      if (!sherd.connection().getAutoCommit()) {
        sherd.connection().rollback();
        sherd.connection().setAutoCommit(true);
      }
      new PlacementCheck(this, ZoneId.of(options.getOrDefault("sherd.zone", "UTC"))).run();
    }
  }

  @Override
  public void close() throws Exception {
    try (Databases unused = databases) {
      disconnect();
    }
  }

  /**
   * Every user table of every shard. Empty partitions are left out: they may be made at any time.
   */
  private Map<String, List<String>> contents() throws SQLException {
    Map<String, List<String>> contents = new TreeMap<>();
    for (int i : members()) {
      for (String table : shard(i).tables()) {
        if (table.startsWith("sherd_")) {
          continue;
        }
        Rows rows = shard(i).rows("SELECT * FROM " + backend.quote(table));
        if (!rows.values().isEmpty() || !table.contains("__p")) {
          contents.put(i + " " + table + rows.labels(), rows.lines().stream().sorted().toList());
        }
      }
    }
    return contents;
  }

  /** Asserts that no shard has a table that only a move needs, or an old generation of these. */
  public void assertTidy(String... tables) throws SQLException {
    for (int shard : members()) {
      assertThat(shard(shard).tables())
          .as("shard %d", shard)
          .noneMatch(name -> name.matches("sherd_(log|stage|mover|old|new)_.*"));
      for (String table : tables) {
        assertThat(
                physicalTables(shard, table).stream()
                    .map(name -> name.replaceAll("__p.*", ""))
                    .distinct())
            .hasSizeLessThan(2);
        for (String physical : physicalTables(shard, table)) {
          Connection connection = shard(shard).connection();
          assertThat(
                  Rows.of(
                          connection
                              .getMetaData()
                              .getIndexInfo(connection.getCatalog(), null, physical, false, true))
                      .lines())
              .noneMatch(index -> index.contains("sherd_key_"));
        }
      }
    }
  }

  /** Makes every job look as if its JVM had died long ago. */
  public void forgetHeartbeats() throws SQLException {
    try (Client jobs =
        new Client(
            backend,
            DriverManager.getConnection(
                databases().url(0) + (backend == Backend.SQLITE ? "-sherd" : "")))) {
      jobs.execute("UPDATE sherd_job SET updated_at = updated_at - 60000");
    }
  }
}
