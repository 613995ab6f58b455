package dev.sherd.samples.hibernate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.hibernate.BitReversedId;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.SequenceGenerator;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.SessionFactory;

class BitReversedIdTest {
  @Entity(name = "Pooled")
  static class Pooled {
    @Id
    @GeneratedValue(generator = "spread")
    @SequenceGenerator(name = "spread", sequenceName = "spread", options = "BIT_REVERSED_POSITIVE")
    long id;
  }

  @Entity(name = "OneByOne")
  static class OneByOne {
    @Id
    @GeneratedValue(generator = "spread")
    @SequenceGenerator(
        name = "spread",
        sequenceName = "spread",
        allocationSize = 1,
        options = "BIT_REVERSED_POSITIVE")
    long id;
  }

  @Entity(name = "Narrow")
  static class Narrow {
    @Id @BitReversedId int id;
  }

  private static SessionFactory open(Cluster cluster, String schemaAction, Class<?> entity) {
    return Shop.configure(cluster.url(), schemaAction, List.of(entity))
        .setProperty("hibernate.hbm2ddl.halt_on_error", true)
        .buildSessionFactory();
  }

  @OnEachBackend
  void insertsAreBatchedAndNoKeyComesTwice(Cluster cluster) throws Exception {
    List<Long> ids = new ArrayList<>();
    for (String schemaAction : List.of("create", "update")) {
      try (SessionFactory factory = open(cluster, schemaAction, PageView.class)) {
        assertThat(StatementLog.during(() -> ids.addAll(Shop.countViews(factory, 100))))
            .hasSize(2)
            .allMatch(line -> line.startsWith("insert shards=[0,1,2,3] entries=50: "));
      }
    }
    assertThat(ids).startsWith(4611686018427387904L, 2305843009213693952L).doesNotHaveDuplicates();
    assertThat(cluster.sherd().numbers("SELECT id FROM page_view"))
        .containsExactlyInAnyOrderElementsOf(ids);
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aPooledOptimizerIsRefused(Cluster cluster) {
    assertThatThrownBy(() -> open(cluster, "update", Pooled.class))
        .rootCause()
        .hasMessageContaining("allocationSize = 1");

    try (SessionFactory factory = open(cluster, "update", OneByOne.class)) {
      OneByOne first = new OneByOne();
      factory.inTransaction(session -> session.persist(first));
      assertThat(first.id).isEqualTo(4611686018427387904L);
    }
    assertThatThrownBy(() -> open(cluster, "none", Pooled.class))
        .hasStackTraceContaining("increment size");
  }

  @OnEachBackend(only = Backend.SQLITE)
  void anIntIsRefused(Cluster cluster) {
    assertThatThrownBy(() -> open(cluster, "none", Narrow.class))
        .hasStackTraceContaining("needs a long");
  }
}
