package dev.sherd.samples.boot;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Threads;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.BeforeAll;
import org.springframework.boot.logging.LoggingInitializationContext;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.StandardEnvironment;

class NotesApplicationTest {
  private static final String HISTORY =
      "SELECT version, installed_on FROM flyway_schema_history WHERE success ORDER BY installed_rank";

  /** Instances that start at once in one JVM would race to set its logging up. */
  @BeforeAll
  static void setLoggingUpOnce() {
    LoggingSystem.get(NotesApplication.class.getClassLoader())
        .initialize(new LoggingInitializationContext(new StandardEnvironment()), null, null);
    System.setProperty(LoggingSystem.SYSTEM_PROPERTY, LoggingSystem.NONE);
  }

  @OnEachBackend(only = {Backend.SQLITE, Backend.POSTGRESQL})
  void instancesStartAtOnceAndALaterOneMigratesNothing(Cluster cluster) throws Exception {
    String url = cluster.url();
    // With options of its own, an instance shares nothing with the other, as in another JVM.
    // Flyway takes no lock on SQLite, so there it must start alone.
    Threads.run(
        cluster.backend() == Backend.SQLITE ? 1 : 2,
        instance ->
            () -> {
              NotesApplication.start(cluster.url("sherd.maxGatherRows=" + (1000 + instance)))
                  .close();
              return true;
            });
    Client sherd = cluster.sherd();
    List<String> history = sherd.lines(HISTORY);
    assertThat(history).map(row -> row.charAt(0)).containsExactly('1', '2', '3');

    try (ConfigurableApplicationContext context = NotesApplication.start(url)) {
      assertThat(context.getBean(DataSource.class)).isInstanceOf(HikariDataSource.class);
      assertThat(context.getBean(NotesApplication.class).writeAndRead())
          .containsExactly(
              "41 notes",
              "The busiest authors: [author1, author2]",
              "Of 6 by author1: [first note, note 108]");
      assertThat(NotesApplication.twoPhaseCommits(context)).containsPattern("COUNT [1-9]");
      assertThat(context.getBean(PrometheusMeterRegistry.class).scrape())
          .containsPattern("sherd_statements_seconds_count\\{.*step=\"combine\"")
          .containsPattern("sherd_shard_up\\{.*shard=\"3\"} 1");
    }
    assertThat(Flyway.configure().dataSource(url, null, null).load().migrate().initialSchemaVersion)
        .isEqualTo("3");
    assertThat(sherd.lines(HISTORY)).isEqualTo(history);
    assertThat(sherd.route("SELECT * FROM note WHERE author = 'author1'").shards())
        .containsExactly(cluster.shardOf("author1"));
  }
}
