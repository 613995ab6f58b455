package dev.sherd.samples.libraries;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import dev.sherd.SherdDataSource;
import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.postgres.PostgresPlugin;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.configuration.support.MapJobRegistry;
import org.springframework.batch.core.job.Job;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.parameters.JobParameters;
import org.springframework.batch.core.job.parameters.JobParametersBuilder;
import org.springframework.batch.core.launch.support.TaskExecutorJobOperator;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.repository.support.JdbcJobRepositoryFactoryBean;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.repeat.RepeatStatus;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** Libraries that use PostgreSQL's own features, with nothing changed but the URL. */
class WorkersTest {
  @OnEachBackend(only = Backend.POSTGRESQL)
  void jdbiRunsWithItsPlugin(Cluster cluster) {
    Jdbi jdbi = Jdbi.create(cluster.url()).installPlugin(new PostgresPlugin());
    UUID id = UUID.randomUUID();
    jdbi.useTransaction(
        handle -> {
          handle.execute("CREATE TABLE visit (id uuid PRIMARY KEY, pages int[], stay interval)");
          handle.execute(
              "INSERT INTO visit VALUES (?, ?, ?)", id, new int[] {1, 2}, Duration.ofMinutes(3));
        });
    Duration stay =
        jdbi.withHandle(
            handle ->
                handle
                    .select("SELECT stay FROM visit WHERE id = ? AND 2 = ANY (pages)", id)
                    .mapTo(Duration.class)
                    .one());
    assertThat(stay).hasMinutes(3);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void twoSchedulersRunEachTaskOnce(Cluster cluster) throws Exception {
    Client sherd = cluster.sherd();
    sherd.execute(
"""
CREATE TABLE scheduled_tasks (
  task_name text, task_instance text, task_data bytea, execution_time timestamptz NOT NULL, picked boolean NOT NULL,
  picked_by text, last_success timestamptz, last_failure timestamptz, consecutive_failures int,
  last_heartbeat timestamptz, version bigint NOT NULL, priority smallint, PRIMARY KEY (task_name, task_instance))
""");
    List<String> done = new CopyOnWriteArrayList<>();
    OneTimeTask<Void> task =
        Tasks.oneTime("mail").execute((instance, context) -> done.add(instance.getId()));
    try (SherdDataSource source = new SherdDataSource(cluster.url())) {
      List<Scheduler> schedulers =
          Stream.generate(
                  () ->
                      Scheduler.create(source, task)
                          .pollUsingLockAndFetch(0.5, 1.0)
                          .pollingInterval(Duration.ofMillis(50))
                          .threads(3)
                          .build())
              .limit(2)
              .toList();
      for (int i = 0; i < 30; i++) {
        schedulers.get(0).scheduleIfNotExists(task.instance("to " + i), Instant.now());
      }
      schedulers.forEach(Scheduler::start);
      try {
        Await.untilPasses(() -> assertThat(sherd.count("scheduled_tasks")).isZero());
      } finally {
        schedulers.forEach(Scheduler::stop);
      }
    }
    assertThat(done).hasSize(30).doesNotHaveDuplicates();
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void springBatchKeepsItsJobs(Cluster cluster) throws Exception {
    try (SherdDataSource source = new SherdDataSource(cluster.url())) {
      new ResourceDatabasePopulator(
              new ClassPathResource("org/springframework/batch/core/schema-postgresql.sql"))
          .execute(source);
      JdbcTransactionManager transactions = new JdbcTransactionManager(source);
      JdbcJobRepositoryFactoryBean factory = new JdbcJobRepositoryFactoryBean();
      factory.setDataSource(source);
      factory.setTransactionManager(transactions);
      factory.afterPropertiesSet();
      JobRepository jobs = factory.getObject();
      Job job =
          new JobBuilder("nightly", jobs)
              .start(
                  new StepBuilder("only", jobs)
                      .tasklet((step, context) -> RepeatStatus.FINISHED, transactions)
                      .build())
              .build();
      TaskExecutorJobOperator operator = new TaskExecutorJobOperator();
      operator.setJobRepository(jobs);
      operator.setJobRegistry(new MapJobRegistry());
      operator.afterPropertiesSet();

      JobParameters first = new JobParametersBuilder().addLong("day", 1L).toJobParameters();
      assertThat(operator.start(job, first).getStatus()).isEqualTo(BatchStatus.COMPLETED);
      assertThatThrownBy(() -> operator.start(job, first))
          .hasMessageContaining("already exists and is complete");
      operator.start(job, new JobParametersBuilder().addLong("day", 2L).toJobParameters());
    }
    assertThat(cluster.sherd().lines("SELECT status FROM batch_step_execution"))
        .containsExactly("COMPLETED", "COMPLETED");
  }
}
