package dev.sherd.testing;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Opens the shards directly and checks that every row lies where its table's layout says. */
final class PlacementCheck {
  private static final Pattern HASH = Pattern.compile("(?i)DISTRIBUTED BY HASH\\s*\\(([^)]*)\\)");
  private static final Pattern PARTITION =
      Pattern.compile(
          "(?i)PARTITION BY"
              + " VALUE\\s*\\(\\s*(?:(DATE_FORMAT|FROM_UNIXTIME)\\s*\\()?([^,)]+)(?:,\\s*'([^']*)')?");

  private final Cluster cluster;
  private final Backend backend;
  private final Client sherd;
  private final ZoneId zone;
  private final Map<Integer, List<String>> tablesOfShard = new HashMap<>();

  PlacementCheck(Cluster cluster, ZoneId zone) throws SQLException {
    this.cluster = cluster;
    this.backend = cluster.backend();
    this.sherd = cluster.sherd();
    this.zone = zone;
  }

  void run() throws SQLException {
    List<String> distributed = new ArrayList<>();
    for (String table : sherd.tables()) {
      // Global indexes have statements of their own, with layouts too.
      String ddl = sherd.ddl(table).replaceAll("CREATE (UNIQUE )?GLOBAL INDEX .*", "");
      if (!ddl.endsWith("DISTRIBUTED BY SINGLE")) {
        distributed.add(backend.quote(table));
      }
      Matcher hash = HASH.matcher(ddl);
      if (hash.find()) {
        checkStandIns(table);
        checkHashed(table, ddl, Stream.of(hash.group(1).split(",")).map(String::strip).toList());
      } else if (ddl.contains("DISTRIBUTED BY BROADCAST")) {
        checkStandIns(table);
        checkCopies(table);
      }
    }
    if (!distributed.isEmpty()) {
      assertThat(sherd.lines("CHECK TABLE " + String.join(", ", distributed)))
          .allMatch(line -> line.endsWith("|status|OK"));
    }
    assertThat(cluster.shard(0).lines(backend.preparedBranches()))
        .as("prepared branches")
        .isEmpty();
  }

  /** Listing a server's tables is slow, so each shard is asked once. */
  private List<String> physicalTables(int shard, String table) throws SQLException {
    if (!tablesOfShard.containsKey(shard)) {
      tablesOfShard.put(shard, cluster.shard(shard).tables());
    }
    return Cluster.physicalTables(tablesOfShard.get(shard), table);
  }

  private void checkStandIns(String table) throws SQLException {
    for (int i : cluster.members()) {
      assertThat(cluster.shard(i).count(table)).as("stand-in of %s on shard %d", table, i).isZero();
    }
  }

  private void checkCopies(String table) throws SQLException {
    Set<List<String>> copies = new HashSet<>();
    for (int i : cluster.members()) {
      List<String> rows = new ArrayList<>();
      for (String physical : physicalTables(i, table)) {
        rows.addAll(cluster.shard(i).lines("SELECT * FROM " + backend.quote(physical)));
      }
      copies.add(rows.stream().sorted().toList());
    }
    assertThat(copies).as("distinct copies of %s", table).hasSize(1);
  }

  private void checkHashed(String table, String ddl, List<String> key) throws SQLException {
    if (table.length() > 40) {
      return; // Its physical names may be shortened.
    }
    Matcher partitioning = PARTITION.matcher(ddl);
    boolean partitioned = partitioning.find();
    List<String> live = ddl.contains("LIFECYCLE") ? sherd.partitions(table) : null;
    long total = 0;
    for (int i : cluster.members()) {
      Map<List<Object>, Long> rowsByKey = new HashMap<>();
      for (String physical : physicalTables(i, table)) {
        if (partitioned) {
          String value = physical.substring(physical.indexOf("__p", table.length()) + 3);
          checkPartition(cluster.shard(i), physical, value, partitioning);
          if (live != null && !live.contains(value)) {
            continue;
          }
        }
        String sql = "SELECT " + String.join(", ", key) + " FROM " + backend.quote(physical);
        cluster.shard(i).rows(sql).values().forEach(row -> rowsByKey.merge(row, 1L, Long::sum));
      }
      for (Map.Entry<List<Object>, Long> entry : rowsByKey.entrySet()) {
        checkFound(table, key, entry.getKey(), entry.getValue());
        if (key.size() == 1 && hashesAsItself(entry.getKey().get(0), ddl)) {
          assertThat(i)
              .as("shard of %s %s", table, entry.getKey())
              .isEqualTo(cluster.shardOf(entry.getKey().get(0)));
        }
        total += entry.getValue();
      }
    }
    assertThat(sherd.count(table)).as("rows of %s, against those stored", table).isEqualTo(total);
  }

  /**
   * SHERD_BUCKET knows no column, so it cannot speak for a collation or for text that is a uuid.
   */
  private boolean hashesAsItself(Object value, String ddl) {
    return value instanceof Integer
        || value instanceof Long
        || (value instanceof String
            && !backend.isMySqlFamily()
            && !Pattern.compile("(?i)\\b(collate|uuid|char|date|timestamp)\\b")
                .matcher(ddl)
                .find());
  }

  private void checkFound(String table, List<String> key, List<Object> values, long stored)
      throws SQLException {
    String where =
        IntStream.range(0, key.size())
            .mapToObj(i -> key.get(i) + (values.get(i) == null ? " IS NULL" : " = ?"))
            .collect(joining(" AND "));
    Object[] parameters =
        values.stream()
            .filter(Objects::nonNull)
            .map(
                value ->
                    value instanceof Rows.Bytes bytes
                        ? HexFormat.of().parseHex(bytes.hex())
                        : value)
            .toArray();
    // A collation may match more rows than those spelled alike.
    assertThat(
            sherd.number(
                "SELECT COUNT(*) FROM " + backend.quote(table) + " WHERE " + where, parameters))
        .as("rows of %s found by %s", table, values)
        .isGreaterThanOrEqualTo(stored);
  }

  private void checkPartition(Client shard, String physical, String suffix, Matcher partitioning)
      throws SQLException {
    String sql = "SELECT DISTINCT " + partitioning.group(2) + " FROM " + backend.quote(physical);
    try (Statement statement = shard.connection().createStatement();
        ResultSet values = statement.executeQuery(sql)) {
      while (values.next()) {
        if (partitioning.group(1) != null) {
          String day = day(values, partitioning.group(1)).format(DateTimeFormatter.BASIC_ISO_DATE);
          assertThat(day.substring(0, partitioning.group(3).length() + 2))
              .as("partition of %s in %s", values.getString(1), physical)
              .isEqualTo(suffix);
        } else {
          assertThat(values.getRow()).as("distinct values in %s", physical).isEqualTo(1);
          if (values.getObject(1) instanceof Number number && number.longValue() >= 0) {
            assertThat(number.toString()).as("value in %s", physical).isEqualTo(suffix);
          }
        }
      }
    }
  }

  private LocalDate day(ResultSet row, String function) throws SQLException {
    if (row.getObject(1) instanceof Number number) {
      long millis = number.longValue() * (function.equalsIgnoreCase("FROM_UNIXTIME") ? 1000 : 1);
      return LocalDate.ofInstant(Instant.ofEpochMilli(millis), zone);
    }
    if (row.getMetaData().getColumnTypeName(1).equals("timestamptz")) {
      return row.getObject(1, OffsetDateTime.class).atZoneSameInstant(zone).toLocalDate();
    }
    return LocalDate.parse(row.getString(1).substring(0, 10));
  }
}
