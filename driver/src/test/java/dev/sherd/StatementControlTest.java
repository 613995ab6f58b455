package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Shop;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Row limits, fetch sizes, time-outs and cancel. */
class StatementControlTest {
  /** Takes hours on each shard. */
  private static final String ENDLESS =
      "SELECT SUM(o.qty + a.id + b.id + c.id + d.id + e.id + f.id + g.id + h.id + i.id + j.id +"
          + " k.id) FROM orders o, product a, product b, product c, product d, product e, product"
          + " f, product g, product h, product i, product j, product k";

  @OnEachBackend
  void maxRowsCapsTheFinalResultOnly(Shop shop) throws Exception {
    for (String sql :
        List.of(
            "SELECT id FROM orders ORDER BY amount",
            "SELECT id FROM orders ORDER BY id LIMIT 9 OFFSET 30",
            "SELECT qty, COUNT(*) FROM orders GROUP BY qty ORDER BY 2 DESC, 1",
            "SELECT id FROM orders WHERE customer_id = 7 ORDER BY id",
            "SELECT COUNT(*) FROM customer c JOIN orders o ON o.qty = c.tier")) {
      shop.same(
          connection -> {
            try (Statement statement = connection.createStatement()) {
              statement.setMaxRows(3);
              return Rows.of(statement.executeQuery(sql)).lines();
            }
          });
    }
  }

  @OnEachBackend
  void otherStatementsRunWhileAResultStreams(Shop shop) throws Exception {
    shop.same(
        connection -> {
          List<Long> seen = new ArrayList<>();
          try (Statement statement = connection.createStatement()) {
            statement.setFetchSize(2);
            try (ResultSet customers =
                statement.executeQuery("SELECT id FROM customer ORDER BY id")) {
              while (customers.next()) {
                seen.add(
                    new Client(shop.backend(), connection)
                        .number(
                            "SELECT COUNT(*) FROM orders WHERE customer_id = ?",
                            customers.getLong(1)));
              }
            }
          }
          return seen;
        });
  }

  @OnEachBackend
  void aTimeOutStopsEveryShard(Shop shop) throws SQLException {
    try (Client client = shop.cluster().connect();
        Statement statement = client.connection().createStatement()) {
      statement.setQueryTimeout(1);
      assertRefused(() -> Rows.of(statement.executeQuery(ENDLESS)));
      assertThat(client.count("orders")).isEqualTo(120);
    }
  }

  @OnEachBackend
  void cancelStopsEveryShard(Shop shop) throws Exception {
    ExecutorService thread = Executors.newSingleThreadExecutor();
    try (Client client = shop.cluster().connect();
        Statement statement = client.connection().createStatement()) {
      CountDownLatch ended = new CountDownLatch(1);
      Future<SQLException> outcome =
          thread.submit(
              () -> {
                try {
                  return assertRefused(() -> Rows.of(statement.executeQuery(ENDLESS)));
                } finally {
                  ended.countDown();
                }
              });
      // A cancel that comes before the statement starts does nothing.
      while (!ended.await(200, TimeUnit.MILLISECONDS)) {
        statement.cancel();
      }
      outcome.get();
      assertThat(client.count("orders")).isEqualTo(120);
    } finally {
      thread.shutdownNow();
    }
  }
}
