package dev.sherd.benchmarks.application;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Simulates shards of a fixed capacity, and runs BenchBase's TPC-C on 1 to 8 of them, with a
 * warehouse on each. Each shard is a database behind a {@link Relay} of its own.
 *
 * <p>Properties: {@code folder}, where BenchBase was built; {@code server.url}; and {@code only},
 * which picks numbers of shards.
 */
public final class Scaling {
  /** So long that even eight shards leave the machine's processors half idle. */
  private static final Duration SERVICE_TIME = Duration.ofMillis(2);

  private static final int TERMINALS_A_SHARD = 4;
  private static final int WARM_UP_SECONDS = 5;
  private static final int SECONDS = 30;
  private static final Map<String, String> KEYS =
      Map.of(
          "warehouse",
          "w_id",
          "stock",
          "s_w_id",
          "district",
          "d_w_id",
          "customer",
          "c_w_id",
          "history",
          "h_w_id",
          "oorder",
          "o_w_id",
          "new_order",
          "no_w_id",
          "order_line",
          "ol_w_id");

  private final Server server;
  private final int count;
  private final BenchBase benchBase;
  private final BenchBase.Workload workload;

  @FunctionalInterface
  private interface Contender {
    String url(List<String> shards) throws IOException;
  }

  private Scaling(Server server, int count) {
    this.server = server;
    this.count = count;
    this.benchBase = new BenchBase(Path.of(System.getProperty("folder", "")), server.folder());
    this.workload = new BenchBase.Workload("tpcc", count, TERMINALS_A_SHARD * count);
  }

  public static void main(String[] args) throws Exception {
    System.out.println("| Shards | Sherd, a second | Failed | ShardingSphere, a second | Failed |");
    for (int count : new int[] {1, 2, 4, 8}) {
      if (Server.picks(Integer.toString(count))) {
        try (Server server = new Server()) {
          new Scaling(server, count).run();
        }
      }
    }
    // ShardingSphere's threads would keep the JVM alive.
    System.exit(0);
  }

  private void run() throws Exception {
    List<String> shards = server.create(count);
    String loading = server.cluster(shards, rules());
    benchBase.create(workload, loading);
    benchBase.load(workload, loading);
    List<String> copies = new ArrayList<>();
    for (String shard : shards) {
      Server.execute(shard, "VACUUM ANALYZE");
      copies.add(underLogicalNames(server.copy(shard)));
    }
    System.out.printf(
        "| %d | %s | %s |%n",
        count,
        measure(shards, relayed -> server.cluster(relayed, rules())),
        measure(copies, this::shardingSphere));
  }

  /** Ranges, since a hash would not give so few warehouses a shard each. */
  private String rules() {
    String splits =
        IntStream.rangeClosed(2, count)
            .mapToObj(Integer::toString)
            .collect(Collectors.joining(", "));
    StringBuilder rules = new StringBuilder("ALTER TABLE item DISTRIBUTED BY BROADCAST;");
    KEYS.forEach(
        (table, key) ->
            rules.append(
                "ALTER TABLE "
                    + table
                    + " DISTRIBUTED BY "
                    + (count == 1
                        ? "HASH(" + key + ");"
                        : "RANGE(" + key + ") SPLIT AT (" + splits + ");")));
    return rules.toString();
  }

  /** ShardingSphere gets the same rows and indexes, and the foreign keys that a shard can check. */
  private static String underLogicalNames(String url) throws SQLException {
    Server.execute(
        url,
        """
        DO $$ DECLARE t text; BEGIN
          FOR t IN SELECT tablename FROM pg_tables WHERE tablename ~ '__g\\d+$' LOOP
            EXECUTE format('DROP TABLE %1$I CASCADE; ALTER TABLE %2$I RENAME TO %1$I', split_part(t, '__g', 1), t);
          END LOOP;
        END $$""");
    return url;
  }

  private String shardingSphere(List<String> shards) throws IOException {
    StringBuilder yaml = new StringBuilder("dataSources:\n");
    for (int i = 0; i < count; i++) {
      yaml.append(
          """
            ds%d:
              dataSourceClassName: com.zaxxer.hikari.HikariDataSource
              driverClassName: org.postgresql.Driver
              jdbcUrl: '%s'
              username: '%s'
              minimumIdle: 1
              maximumPoolSize: 40
          """
              .formatted(i, shards.get(i), shards.get(i).replaceAll(".*user=([^&]*).*", "$1")));
    }
    yaml.append(
        "rules:\n- !BROADCAST\n  tables: [item]\n- !SHARDING\n  bindingTables: ['order_line,stock']\n  tables:\n");
    KEYS.forEach(
        (table, key) ->
            yaml.append(
                """
            %1$s:
              actualDataNodes: ds${0..%2$d}.%1$s
              databaseStrategy: {standard: {shardingColumn: %3$s, shardingAlgorithmName: by_%3$s}}
        """
                    .formatted(table, count - 1, key)));
    yaml.append("  shardingAlgorithms:\n");
    KEYS.values()
        .forEach(
            key ->
                yaml.append(
                    "    by_%1$s: {type: INLINE, props: {algorithm-expression: 'ds${%1$s - 1}'}}\n"
                        .formatted(key)));
    return "jdbc:shardingsphere:absolutepath:"
        + Files.writeString(server.folder().resolve("rules.yaml"), yaml);
  }

  @SuppressWarnings("try") // The connection only keeps the pools warm.
  private String measure(List<String> shards, Contender contender) throws Exception {
    List<Relay> relays = new ArrayList<>();
    List<String> relayed = new ArrayList<>();
    for (String shard : shards) {
      relays.add(new Relay(shard, SERVICE_TIME));
      relayed.add(Server.through(relays.get(relays.size() - 1), shard));
    }
    String url = contender.url(relayed);
    try (Connection unused = DriverManager.getConnection(url)) {
      benchBase.run(workload, url, WARM_UP_SECONDS);
      BenchBase.Tally tally = benchBase.run(workload, url, SECONDS);
      return String.format(Locale.ROOT, "%.1f | %d", tally.rate(), tally.failed());
    } finally {
      for (Relay relay : relays) {
        relay.close();
      }
    }
  }
}
