package dev.sherd.samples.hibernate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.hibernate.ColocatedId;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import java.util.List;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.TenantId;

class ColocatedIdTest {
  @Entity(name = "project")
  static class Project {
    @Id
    @ColocatedId(with = "tenant")
    long id;

    @TenantId
    @Column(name = "tenant_id")
    String tenant;
  }

  @Entity(name = "task")
  static class Task {
    @Id
    @ColocatedId(with = "project")
    long id;

    @ManyToOne Project project;
  }

  @OnEachBackend
  void aTenantsEntitiesAreWrittenToOneShard(Cluster cluster) throws Exception {
    try (SessionFactory factory =
        Shop.configure(cluster.url(), "update", List.of(Project.class, Task.class))
            .buildSessionFactory()) {
      for (String tenant : List.of("Acme", "Bolt", "Crane")) {
        try (Session session =
            factory.withOptions().tenantIdentifier((Object) tenant).openSession()) {
          List<String> lines =
              StatementLog.during(
                  () -> session.inTransaction(transaction -> persistProject(session)));
          assertThat(lines).hasSize(2);
          assertThat(lines.stream().map(line -> line.split("[ :]", -1)[1]).distinct())
              .singleElement()
              .asString()
              .matches("shards=.\\d.");
        }
      }
    }
    assertThat(cluster.sherd().numbers("SELECT count(*) FROM task GROUP BY project_id"))
        .containsExactly(5L, 5L, 5L);
  }

  private static void persistProject(Session session) {
    Project project = new Project();
    session.persist(project);
    for (int i = 0; i < 5; i++) {
      Task task = new Task();
      task.project = project;
      session.persist(task);
    }
  }
}
