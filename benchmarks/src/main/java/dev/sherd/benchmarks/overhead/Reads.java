package dev.sherd.benchmarks.overhead;

import dev.sherd.benchmarks.Turns;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** The queries. Each checks its answer. */
final class Reads {
  static final String POINT = "SELECT name, balance FROM @account WHERE id = ";

  private final Client client;
  private final int accounts;
  private long turn;

  Reads(Client client) {
    this.client = client;
    this.accounts = client.site.accounts();
  }

  static void check(boolean right) {
    if (!right) {
      throw new IllegalStateException("A wrong result");
    }
  }

  /** The next of a fixed, scattered series. */
  private long nextId() {
    return ++turn * 7919 % accounts;
  }

  private static void checkAccount(ResultSet result, long id) throws SQLException {
    try (ResultSet row = result) {
      check(
          row.next()
              && !row.getString(1).isEmpty()
              && row.getLong(2) == Site.balanceOf(id)
              && !row.next());
    }
  }

  Turns.Work reused() throws SQLException {
    PreparedStatement[] selects = client.prepare(POINT + "?");
    return () -> {
      long id = nextId();
      PreparedStatement select = selects[client.of(id)];
      select.setLong(1, id);
      checkAccount(select.executeQuery(), id);
    };
  }

  Turns.Work preparedEachTime() {
    String sql = client.sql(POINT + "?");
    return () -> {
      long id = nextId();
      try (PreparedStatement select = client.connections.get(client.of(id)).prepareStatement(sql)) {
        select.setLong(1, id);
        checkAccount(select.executeQuery(), id);
      }
    };
  }

  Turns.Work withLiterals() {
    String sql = client.sql(POINT);
    return () -> {
      long id = nextId();
      try (Statement select = client.connections.get(client.of(id)).createStatement()) {
        checkAccount(select.executeQuery(sql + id), id);
      }
    };
  }

  Turns.Work byDay() throws SQLException {
    String sql = "SELECT pages FROM @visit%s WHERE id = ? AND visited = ?";
    LocalDate[] days =
        Site.FIRST_DAY
            .datesUntil(Site.FIRST_DAY.plusDays(client.site.days()))
            .toArray(LocalDate[]::new);
    PreparedStatement[][] selects = new PreparedStatement[days.length][];
    for (int day = 0; day < days.length; day++) {
      boolean byHand = client.contender.byHand();
      selects[day] =
          byHand || day == 0
              ? client.prepare(sql.formatted(byHand ? "_" + (day + 1) : ""))
              : selects[0];
    }
    return () -> {
      long id = nextId() % Site.VISITORS;
      int day = (int) (turn * 101 % days.length);
      PreparedStatement select = selects[day][client.of(id)];
      select.setLong(1, id);
      select.setObject(2, days[day]);
      try (ResultSet row = select.executeQuery()) {
        check(row.next() && row.getInt(1) == id + day + 1 && !row.next());
      }
    };
  }

  Turns.Work topTen() throws SQLException {
    record Account(String name, long balance) {}
    PreparedStatement[] selects =
        client.prepare("SELECT name, balance FROM @account ORDER BY balance DESC LIMIT 10");
    return () -> {
      List<Account> top = new ArrayList<>();
      for (PreparedStatement select : selects) {
        try (ResultSet rows = select.executeQuery()) {
          while (rows.next()) {
            top.add(new Account(rows.getString(1), rows.getLong(2)));
          }
        }
      }
      if (selects.length > 1) {
        top.sort(Comparator.comparingLong(Account::balance).reversed());
      }
      check(
          top.get(0).name.equals("Account " + (accounts - 1))
              && top.get(9).balance == Site.balanceOf(accounts - 10));
    };
  }

  Turns.Work groupBy() throws SQLException {
    List<PreparedStatement> selects =
        List.of(client.prepare("SELECT region, sum(amount) FROM @sale GROUP BY region"));
    Executor threads =
        client.contender == Contender.THREADED ? task -> new Thread(task).start() : Runnable::run;
    return () -> {
      AtomicLongArray sums = new AtomicLongArray(Site.REGIONS);
      selects.stream()
          .map(select -> CompletableFuture.runAsync(() -> addUp(select, sums), threads))
          .toList()
          .forEach(CompletableFuture::join);
      check(
          IntStream.range(0, Site.REGIONS)
              .allMatch(region -> sums.get(region) == 2L * client.site.rows() / Site.REGIONS));
    };
  }

  private static void addUp(PreparedStatement select, AtomicLongArray sums) {
    try (ResultSet rows = select.executeQuery()) {
      while (rows.next()) {
        sums.addAndGet(rows.getInt(1), rows.getLong(2));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Only plans and routes, each time with a text that no cache has seen. */
  Turns.Work coldPlan(String sql, int shards) {
    return () -> {
      try (Statement explain = client.connections.get(0).createStatement();
          ResultSet route =
              explain.executeQuery(
                  "EXPLAIN ROUTE " + sql.replaceFirst(" ", " /* " + System.nanoTime() + " */ "))) {
        int found = 0;
        while (route.next()) {
          found++;
        }
        check(found == shards);
      }
    };
  }
}
