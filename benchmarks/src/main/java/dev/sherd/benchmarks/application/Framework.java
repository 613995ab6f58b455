package dev.sherd.benchmarks.application;

import dev.sherd.benchmarks.Turns;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import javax.sql.DataSource;
import org.flowable.engine.ProcessEngine;
import org.flowable.engine.impl.cfg.StandaloneProcessEngineConfiguration;
import org.jspecify.annotations.Nullable;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.JobKey;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.TriggerBuilder;
import org.quartz.TriggerKey;
import org.quartz.impl.DirectSchedulerFactory;
import org.quartz.impl.jdbcjobstore.JobStoreTX;
import org.quartz.impl.jdbcjobstore.PostgreSQLDelegate;
import org.quartz.simpl.SimpleThreadPool;
import org.quartz.spi.ClassLoadHelper;
import org.quartz.utils.ConnectionProvider;
import org.quartz.utils.DBConnectionManager;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.session.Session;
import org.springframework.session.SessionRepository;
import org.springframework.session.jdbc.JdbcIndexedSessionRepository;
import org.springframework.transaction.support.TransactionTemplate;

/** A library with a schema of its own, and a typical piece of its work. */
enum Framework {
  /** Starts a process with a variable, and completes its two user tasks. */
  FLOWABLE {
    @Override
    void createTables(DataSource source) {
      engine(source).close();
    }

    @Override
    Turns.Work start(DataSource source, boolean byHand) {
      ProcessEngine engine = engine(source);
      engine
          .getRepositoryService()
          .createDeployment()
          .addString("review.bpmn20.xml", PROCESS)
          .deploy();
      return () -> {
        String process =
            engine
                .getRuntimeService()
                .startProcessInstanceByKey("review", Map.of("amount", 7))
                .getId();
        for (int i = 0; i < 2; i++) {
          engine
              .getTaskService()
              .complete(
                  engine
                      .getTaskService()
                      .createTaskQuery()
                      .processInstanceId(process)
                      .singleResult()
                      .getId());
        }
      };
    }
  },

  /** Schedules a job, waits until it has run, and leaves its removal to the scheduler. */
  QUARTZ {
    @Override
    void createTables(DataSource source) {
      run(source, "org/quartz/impl/jdbcjobstore/tables_postgres.sql");
    }

    @Override
    Turns.Work start(DataSource source, boolean byHand) throws Exception {
      String name = UUID.randomUUID().toString();
      DBConnectionManager.getInstance().addConnectionProvider(name, new Provider(source));
      JobStoreTX store = new JobStoreTX();
      store.setDataSource(name);
      store.setDriverDelegateClass(
          (byHand ? JoinsByHand.class : PostgreSQLDelegate.class).getName());
      store.setUseDBLocks(true);
      SimpleThreadPool threads = new SimpleThreadPool(2, Thread.NORM_PRIORITY);
      DirectSchedulerFactory.getInstance().createScheduler(name, "one", threads, store);
      Scheduler scheduler = DirectSchedulerFactory.getInstance().getScheduler(name);
      Semaphore ran = new Semaphore(0);
      scheduler.setJobFactory((fired, owner) -> context -> ran.release());
      scheduler.start();
      return () -> {
        try {
          scheduler.scheduleJob(
              JobBuilder.newJob(Job.class).build(), TriggerBuilder.newTrigger().build());
        } catch (SchedulerException e) {
          throw new SQLException(e);
        }
        ran.acquireUninterruptibly();
      };
    }
  },

  /** Creates a session, and then loads, changes and saves it three times. */
  SPRING_SESSION {
    @Override
    void createTables(DataSource source) {
      run(source, "org/springframework/session/jdbc/schema-postgresql.sql");
    }

    @Override
    Turns.Work start(DataSource source, boolean byHand) {
      SessionRepository<? extends Session> sessions =
          new JdbcIndexedSessionRepository(
              new JdbcTemplate(source),
              new TransactionTemplate(new DataSourceTransactionManager(source)));
      return () -> visit(sessions);
    }
  };

  private static final String PROCESS =
      """
      <definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" targetNamespace="benchmark">
        <process id="review">
          <startEvent id="start"/><userTask id="check"/><userTask id="approve"/><endEvent id="end"/>
          <sequenceFlow sourceRef="start" targetRef="check"/>
          <sequenceFlow sourceRef="check" targetRef="approve"/>
          <sequenceFlow sourceRef="approve" targetRef="end"/>
        </process>
      </definitions>""";

  abstract void createTables(DataSource source);

  /**
   * Returns the piece of work.
   *
   * @param byHand whether the source is {@link ByHand}, which cannot join across shards
   */
  abstract Turns.Work start(DataSource source, boolean byHand) throws Exception;

  /** Creates its tables, and returns the piece of work. */
  Turns.Work start(DataSource source) throws Exception {
    createTables(source);
    return start(source, false);
  }

  private static ProcessEngine engine(DataSource source) {
    return new StandaloneProcessEngineConfiguration()
        .setEngineName(UUID.randomUUID().toString())
        .setDataSource(source)
        .setDatabaseSchemaUpdate("true")
        .buildProcessEngine();
  }

  private static void run(DataSource source, String script) {
    new ResourceDatabasePopulator(new ClassPathResource(script)).execute(source);
  }

  private static <S extends Session> void visit(SessionRepository<S> sessions) {
    S created = sessions.createSession();
    created.setAttribute("user", "someone");
    sessions.save(created);
    for (int page = 0; page < 3; page++) {
      S session = sessions.findById(created.getId());
      session.setLastAccessedTime(Instant.now());
      session.setAttribute("page", page);
      sessions.save(session);
    }
  }

  /** Finds a trigger's job by two queries, in the place of a join. */
  public static final class JoinsByHand extends PostgreSQLDelegate {
    private static final String JOB =
        "SELECT JOB_NAME, JOB_GROUP FROM {0}TRIGGERS WHERE SCHED_NAME = {1} AND TRIGGER_NAME = ? AND TRIGGER_GROUP = ?";

    @Override
    public @Nullable JobDetail selectJobForTrigger(
        Connection connection, ClassLoadHelper classes, TriggerKey trigger, boolean loadsClass)
        throws ClassNotFoundException, SQLException {
      try (PreparedStatement query = connection.prepareStatement(rtp(JOB))) {
        query.setString(1, trigger.getName());
        query.setString(2, trigger.getGroup());
        try (ResultSet job = query.executeQuery()) {
          return job.next()
              ? selectJobDetail(connection, new JobKey(job.getString(1), job.getString(2)), classes)
              : null;
        } catch (IOException e) {
          throw new SQLException(e);
        }
      }
    }
  }

  private record Provider(DataSource source) implements ConnectionProvider {
    @Override
    public Connection getConnection() throws SQLException {
      return source.getConnection();
    }

    @Override
    public void initialize() {}

    @Override
    public void shutdown() {}
  }
}
