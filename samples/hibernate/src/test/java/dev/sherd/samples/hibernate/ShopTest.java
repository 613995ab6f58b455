package dev.sherd.samples.hibernate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Databases;
import dev.sherd.testing.OnEachBackend;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.SessionFactory;

class ShopTest {
  /** On SQLite, Hibernate tries to create its tables for bulk HQL at every start. */
  private static final String SCRATCH_TABLE = ".* failed=.*: create table HTE?_.*";

  private static SessionFactory open(String url, String schemaAction) {
    return Shop.configure(url, schemaAction, Shop.ENTITIES).buildSessionFactory();
  }

  private static List<String> run(SessionFactory factory) {
    List<String> report = new ArrayList<>();
    new Shop(factory, report::add).run();
    return report;
  }

  /** Creates the schema, runs the shop on it, and compares all with one plain database. */
  private static void actsAsOneDatabase(Cluster cluster, String firstAction) throws Exception {
    List<String> expected;
    try (Databases plain = cluster.backend().createDatabases(1);
        SessionFactory factory = open(plain.url(0), firstAction)) {
      expected = run(factory);
    }
    assertThat(expected).hasSize(22).contains("Lazy one-to-many: 3", "An old version is refused");
    assertThat(
            StatementLog.during(
                () -> {
                  try (SessionFactory factory = open(cluster.url(), firstAction)) {
                    assertThat(run(factory)).containsExactlyElementsOf(expected);
                  }
                }))
        .filteredOn(line -> line.contains(" failed="))
        .as("statements that failed, which Hibernate does not always tell")
        .filteredOn(line -> !line.matches(".*: (alter table \\w+ drop |drop table ).*"))
        .singleElement()
        .asString()
        .contains("insert into customer");
    assertThat(StatementLog.during(() -> open(cluster.url(), "update").close()))
        .noneMatch(
            line ->
                line.matches("(?i).*: (create|alter|drop|insert) .*")
                    && !line.matches(SCRATCH_TABLE));
    open(cluster.url(), "validate").close();
  }

  private static List<String> layouts(Cluster cluster) throws SQLException {
    return cluster
        .sherd()
        .lines(
            "SELECT table_name, distribution, distribution_key FROM information_schema.sherd_tables");
  }

  @OnEachBackend
  void runsWithNoRules(Cluster cluster) throws Exception {
    actsAsOneDatabase(cluster, "create");
    assertThat(layouts(cluster)).contains("customer|HASH|id", "tag|HASH|name");
    assertThat(cluster.storedRows("purchase")).allMatch(rows -> rows > 0);

    open(cluster.url(), "create").close();
    assertThat(cluster.sherd().count("customer")).isZero();
  }

  @OnEachBackend(only = Backend.POSTGRESQL_AS_INSTALLED)
  void runsOnPostgresAsInstalled(Cluster cluster) throws Exception {
    actsAsOneDatabase(cluster, "create");
    assertThat(layouts(cluster)).hasSize(7).allMatch(table -> table.endsWith("|SINGLE|null"));
  }

  @OnEachBackend
  void rulesKeepACustomerOnOneShard(Cluster cluster) throws Exception {
    actsAsOneDatabase(cluster.with("sherd.rules", "classpath:sharding.sql"), "update");
    assertThat(cluster.sherd().partitions("purchase"))
        .containsExactly("20260301", "20260302", "20260303");

    String own = "shards=[" + cluster.shardOf(7) + "]: ";
    try (SessionFactory factory = open(cluster.url(), "none")) {
      assertThat(
              StatementLog.during(
                  () ->
                      factory.inTransaction(
                          session ->
                              session
                                  .createSelectionQuery(
                                      "from Purchase p join fetch p.customer join fetch p.product where p.customerId = 7 and p.placed = :day",
                                      Purchase.class)
                                  .setParameter("day", Shop.OPENING)
                                  .getSingleResult()
                                  .quantity++)))
          .satisfiesExactly(
              line -> assertThat(line).startsWith("route " + own + "select "),
              line -> assertThat(line).contains(own + "update purchase "));
      assertThat(
              StatementLog.during(
                  () ->
                      factory.inSession(
                          session ->
                              session
                                  .createSelectionQuery(
                                      "from Customer where email = 'c7@example.com'",
                                      Customer.class)
                                  .getSingleResult())))
          .singleElement()
          .asString()
          .matches("route shards=\\[\\d(,\\d)?]: .*");
    }
  }
}
