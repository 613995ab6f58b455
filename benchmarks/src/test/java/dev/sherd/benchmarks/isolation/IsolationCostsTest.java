package dev.sherd.benchmarks.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.sherd.benchmarks.Reports;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;

class IsolationCostsTest {
  @OnEachBackend(only = Backend.SQLITE)
  void reportsRatiosAndKeepsTheTotal(Cluster cluster) throws Exception {
    String report = new IsolationCosts(cluster.url(), 2, 1).run();

    double[] commit = Reports.figuresBefore("two-shard commit", report);
    assertThat(commit[2]).isCloseTo(commit[1] / commit[0], within(0.02));
    assertThat(Reports.figuresBefore("transfers beside a reader", report)[1]).isPositive();
    assertThat(cluster.sherd().number("SELECT sum(balance) FROM account")).isZero();
    assertThat(cluster.sherd().number("SELECT sum(abs(balance)) FROM account")).isPositive();
  }
}
