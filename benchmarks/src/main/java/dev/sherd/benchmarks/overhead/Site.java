package dev.sherd.benchmarks.overhead;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;

/**
 * Where the data is: four databases for each set of tables. Sherd has its tables there, and the
 * other two share a copy.
 *
 * @param template a backend's URL, in which # stands for the database
 * @param rows how many sales there are. There are a tenth as many accounts
 */
record Site(String template, int rows) {
  static final int SHARDS = 4;
  static final String MAIN = "main";

  /** A set of its own, since its partitions make a SQLite file slow to open. */
  static final String DAYS = "days";

  static final LocalDate FIRST_DAY = LocalDate.of(2025, 1, 1);
  static final int VISITORS = 100;
  static final int REGIONS = 50;

  /** Set by {@link #options} in each JVM that JMH starts. */
  static Site ofFork() {
    return new Site(
        requireNonNull(System.getProperty("site.template")), Integer.getInteger("site.rows", 0));
  }

  String[] options() {
    return new String[] {"-Dsite.template=" + template, "-Dsite.rows=" + rows};
  }

  boolean isSqlite() {
    return template.startsWith("jdbc:sqlite:");
  }

  int accounts() {
    return rows / 10;
  }

  int days() {
    return Math.min(365, rows / 1000);
  }

  static long balanceOf(long id) {
    return id * 31 + 7;
  }

  /** The prime keeps bit-reversed keys, whose low bits are zero, from all meeting on one shard. */
  static int shardByHand(long key) {
    return (int) (key % 1021 % SHARDS);
  }

  String rawUrl(String set, int shard) {
    return template.replace("#", set + shard);
  }

  String sherdUrl(String set) {
    return template
        .replace("#", set + "{0.." + (SHARDS - 1) + "}")
        .replaceFirst("jdbc:", "jdbc:sherd:");
  }

  /** Writes its rules to a temporary file. */
  String shardingSphereUrl(String set) throws IOException {
    StringBuilder yaml = new StringBuilder("dataSources:\n");
    for (int shard = 0; shard < SHARDS; shard++) {
      yaml.append(
          """
            ds%d:
              dataSourceClassName: com.zaxxer.hikari.HikariDataSource
              driverClassName: org.postgresql.Driver
              jdbcUrl: '%s'
              username: '%s'
              minimumIdle: 1
          """
              .formatted(shard, rawUrl(set, shard), template.replaceAll(".*user=([^&]*).*", "$1")));
    }
    yaml.append("rules:\n- !SHARDING\n  tables:\n");
    for (String table :
        set.equals(MAIN)
            ? List.of("raw_account", "raw_event", "raw_keyed", "raw_sale")
            : List.<String>of()) {
      yaml.append("    %1$s:\n      actualDataNodes: ds${0..3}.%1$s\n".formatted(table));
    }
    if (set.equals(DAYS)) {
      yaml.append(
          """
              raw_visit:
                actualDataNodes: ds${0..3}.raw_visit_${1..%d}
                tableStrategy: {standard: {shardingColumn: visited, shardingAlgorithmName: by_day}}
          """
              .formatted(days()));
    }
    yaml.append(
        """
          defaultDatabaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: by_id}}
          shardingAlgorithms:
            by_id: {type: INLINE, props: {algorithm-expression: 'ds${id % 1021 % 4}'}}
            by_day: {type: INLINE, props: {algorithm-expression: 'raw_visit_${visited.getDayOfYear()}'}}
        """);
    Path file = Files.writeString(Files.createTempFile("shardingsphere", ".yaml"), yaml);
    file.toFile().deleteOnExit();
    return "jdbc:shardingsphere:absolutepath:" + file;
  }
}
