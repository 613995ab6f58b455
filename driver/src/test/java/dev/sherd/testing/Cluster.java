package dev.sherd.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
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
        databases = backend.createDatabases(shards);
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

  /** The physical tables that one shard holds for a distributed table. */
  public List<String> physicalTables(int shard, String table) throws SQLException {
    return shard(shard).tables().stream()
        .filter(name -> name.matches(Pattern.quote(table) + "__g\\d+(__p.*)?"))
        .toList();
  }

  /** How many rows each shard stores for a distributed table, hidden ones included. */
  public List<Long> storedRows(String table) throws SQLException {
    List<Long> counts = new ArrayList<>();
    for (int i = 0; i < shards; i++) {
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
    return (int) (sherd().number("SELECT SHERD_BUCKET(?)", key) * shards / 4096);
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
    for (int i = 0; i < shards; i++) {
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
}
