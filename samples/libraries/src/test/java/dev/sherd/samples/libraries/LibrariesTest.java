package dev.sherd.samples.libraries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.SherdDataSource;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import org.jooq.SQLDialect;

class LibrariesTest {
  @OnEachBackend(only = {Backend.SQLITE, Backend.POSTGRESQL})
  void liquibaseMyBatisAndJooqShareATable(Cluster cluster) throws Exception {
    Libraries.migrate(cluster.url());
    Libraries.migrate(cluster.url());
    assertThat(cluster.sherd().lines("SELECT id FROM databasechangelog ORDER BY orderexecuted"))
        .containsExactly("books", "shelves");

    try (SherdDataSource source = new SherdDataSource(cluster.url())) {
      assertThat(Libraries.withMyBatis(source))
          .containsExactly("The last key: 12", "A page: [Volume 10, Volume 8]");
      assertThat(
              Libraries.withJooq(
                  source, cluster.backend().isPostgres() ? SQLDialect.POSTGRES : SQLDialect.SQLITE))
          .containsExactly(
              "A new key: 13", "Books in each room: {hall=4, study=9}", "Tables: [book, shelf]");
    }
    assertThat(cluster.storedRows("book")).allMatch(rows -> rows > 0);
    assertThat(cluster.storedRows("shelf")).containsOnly(2L);
  }
}
