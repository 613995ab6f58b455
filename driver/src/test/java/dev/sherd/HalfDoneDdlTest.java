package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Where DDL is not transactional, a reader can meet a change that has reached some partitions. */
class HalfDoneDdlTest {
  private static final int PARTITIONS = 2;

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void aQueryOfAllColumnsWaitsForTheChange(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.withShards(2).databases().url(0))) {
      Client changer = cluster.sherd();
      changer.execute(
          "CREATE TABLE t (id int, p int) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)");
      changer.execute("INSERT INTO t" + Sql.values(1, 30, i -> i + ", " + i % PARTITIONS));
      Client reader = cluster.connectAsAnotherJvm();
      for (int step = 1; step <= 2 * (PARTITIONS + 1); step++) {
        int columns = reader.rows("SELECT * FROM t").labels().size();
        FutureTask<Rows> read = new FutureTask<>(() -> reader.rows("SELECT * FROM t"));
        AtomicInteger left = new AtomicInteger(step);
        driver.set(
            (call, proceed) -> {
              Object result = proceed.call();
              if (call.sql().matches("ALTER TABLE .*t__g.*") && left.decrementAndGet() == 0) {
                new Thread(read).start();
                Thread.sleep(100);
              }
              return result;
            });
        changer.execute("ALTER TABLE t ADD COLUMN c" + step + " int DEFAULT 5");

        Rows rows = read.get(1, TimeUnit.MINUTES);
        assertThat(rows.labels()).hasSizeBetween(columns, columns + 1);
        assertThat(rows.values()).hasSize(30).allMatch(row -> row.size() == rows.labels().size());
      }
      cluster.disconnect();
    }
  }
}
