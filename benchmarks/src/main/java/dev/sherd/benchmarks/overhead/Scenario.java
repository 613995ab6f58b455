package dev.sherd.benchmarks.overhead;

import static java.util.stream.Collectors.joining;

import dev.sherd.benchmarks.Turns;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** What is measured, with the ratio to the raw driver that Sherd aims at. */
public enum Scenario {
  REUSED("Point select, statement reused", 1.10),
  PREPARED("Point select, prepared each time", 1.10),
  LITERALS("Point select with literals", 1.25),
  BY_DAY("Point select by key and day, 365 partitions", 1.15),
  THREADS("Point select on 8 threads", 0),
  INSERT("One-row insert", 1.15),
  INSERT_KEY("One-row insert, bit-reversed key", 1.15),
  BATCH_SEQUENTIAL("Batch of 1,000, sequential commit", 1.0),
  BATCH_ATOMIC("Batch of 1,000, atomic commit", 1.5),
  TOP_TEN("Top 10 over all shards", 0),
  TOP_TEN_SHARD("Top 10 over all shards, sherd.visibility=shard", 1.15),
  GROUP_BY("GROUP BY over a million rows", 0.7),
  START("JVM start to first query", 2.0),
  PLAN_POINT("Cold plan of a point select", 0),
  PLAN_VALUES_100("Cold plan of 100 rows of VALUES", 0),
  PLAN_VALUES_1000("Cold plan of 1,000 rows of VALUES", 0),
  PLAN_IN_1000("Cold plan of an IN list of 1,000", 0),
  PLAN_IN_10000("Cold plan of an IN list of 10,000", 0);

  final String title;

  /** 0 if there is none. */
  final double target;

  Scenario(String title, double target) {
    this.title = title;
    this.target = target;
  }

  boolean onlyPlans() {
    return name().startsWith("PLAN");
  }

  boolean writes() {
    return name().matches("INSERT.*|BATCH.*");
  }

  /** Those that are set beside the raw driver. */
  List<Contender> contenders(Site site) {
    if (onlyPlans()) {
      return site.isSqlite() ? List.of(Contender.SHERD) : List.of();
    }
    List<Contender> all = new ArrayList<>(List.of(Contender.SHERD));
    // ShardingSphere cannot open SQLite, and needs a transaction manager to commit atomically.
    if (!site.isSqlite() && this != BATCH_ATOMIC && this != TOP_TEN_SHARD) {
      all.add(Contender.SHARDINGSPHERE);
    }
    if (this == GROUP_BY) {
      all.add(Contender.THREADED);
    }
    return all;
  }

  Client connect(Site site, Contender contender) throws IOException, SQLException {
    return new Client(
        site,
        contender,
        this == BY_DAY ? Site.DAYS : Site.MAIN,
        switch (this) {
          case BATCH_SEQUENTIAL -> "&sherd.commit=sequential";
          case TOP_TEN_SHARD -> "&sherd.visibility=shard";
          default -> "";
        });
  }

  Turns.Work prepare(Client client) throws IOException, SQLException {
    Reads reads = new Reads(client);
    Writes writes = new Writes(client);
    return switch (this) {
      case REUSED, THREADS -> reads.reused();
      case PREPARED -> reads.preparedEachTime();
      case LITERALS -> reads.withLiterals();
      case BY_DAY -> reads.byDay();
      case INSERT -> writes.oneRow();
      case INSERT_KEY -> writes.oneRowWithKey();
      case BATCH_SEQUENTIAL, BATCH_ATOMIC -> writes.batch();
      case TOP_TEN, TOP_TEN_SHARD -> reads.topTen();
      case GROUP_BY -> reads.groupBy();
      case START -> Start.of(client);
      case PLAN_POINT -> reads.coldPlan(client.sql(Reads.POINT + 7), 1);
      case PLAN_VALUES_100, PLAN_VALUES_1000 ->
          reads.coldPlan("INSERT INTO event VALUES " + list("(%d, 'text')"), Site.SHARDS);
      case PLAN_IN_1000, PLAN_IN_10000 ->
          reads.coldPlan("SELECT name FROM account WHERE id IN (" + list("%d") + ")", Site.SHARDS);
    };
  }

  private String list(String item) {
    return IntStream.range(0, Integer.parseInt(name().replaceAll("\\D", "")))
        .mapToObj(item::formatted)
        .collect(joining(", "));
  }
}
