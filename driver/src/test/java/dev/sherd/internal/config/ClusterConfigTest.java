package dev.sherd.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterConfigTest {
  private static ClusterConfig parse(String rest) throws SQLException {
    return parse(rest, Map.of());
  }

  private static ClusterConfig parse(String rest, Map<String, ?> properties) throws SQLException {
    Properties info = new Properties();
    info.putAll(properties);
    return ClusterConfig.parse("jdbc:sherd:" + rest, info);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "a.db | a.db",
        "s{9..11}.db | s9.db s10.db s11.db",
        "s{08..10}.db | s08.db s09.db s10.db",
        "{west, ../east}.db | west.db ../east.db"
      })
  void expandsBracesInOrder(String location, String files) throws SQLException {
    assertThat(parse("sqlite:" + location).shardUrls())
        .isEqualTo(Stream.of(files.split(" ")).map(file -> "jdbc:sqlite:" + file).toList());
  }

  @Test
  void passesOtherOptionsOnAsTyped() throws SQLException {
    ClusterConfig config =
        parse("postgresql://db{0..1}/shop?a=x%20y&sherd.admin=true&password={1..2}");
    assertThat(config.shardUrls())
        .last()
        .isEqualTo("jdbc:postgresql://db1/shop?a=x%20y&password={1..2}");
    assertThat(config.shardName(1)).isEqualTo("jdbc:postgresql://db1/shop");
    assertThat(config.backendOption("a")).isEqualTo("x y");
    assertThat(config.backendOption("sherd.admin")).isNull();
  }

  @Test
  void hasTheDocumentedDefaults() throws SQLException {
    assertThat(parse("sqlite:a.db").options())
        .isEqualTo(
            new Options(
                null,
                null,
                Options.KeyKind.ORDERED,
                Options.ConstraintMode.STRICT,
                Options.CommitMode.ATOMIC,
                Options.Visibility.ATOMIC,
                Duration.ofSeconds(3),
                Duration.ofSeconds(1),
                null,
                Duration.ofHours(24),
                1_000_000,
                Options.ScatterMode.ALLOW,
                Integer.MAX_VALUE,
                List.of(),
                Duration.ofSeconds(5),
                false,
                false,
                Clock.systemUTC()));
  }

  @Test
  void readsOptionsFromTheUrlAndFromObjects() throws SQLException {
    Clock clock = Clock.fixed(Instant.EPOCH, ZoneOffset.UTC);
    Options options =
        parse(
                "sqlite:a.db?sherd.zone=+02:00&sherd.keys=BIT_REVERSED",
                Map.of(
                    "sherd.clock", clock, "sherd.maxGatherRows", 5, "sherd.keys", "bit_reversed"))
            .options();
    assertThat(options.zone()).isEqualTo(ZoneOffset.ofHours(2));
    assertThat(options.keys()).isEqualTo(Options.KeyKind.BIT_REVERSED);
    assertThat(options.maxGatherRows()).isEqualTo(5);
    assertThat(options.clock()).isSameAs(clock);
  }

  @Test
  void copiesBackendPropertiesWithTheirDefaults() throws SQLException {
    Properties defaults = new Properties();
    defaults.setProperty("user", "app");
    defaults.setProperty("sherd.admin", "true");
    ClusterConfig config =
        ClusterConfig.parse("jdbc:sherd:mysql://db/shop", new Properties(defaults));
    config.backendProperties().clear();
    assertThat(config.backendProperties()).isEqualTo(Map.of("user", "app"));
    assertThat(config.options().admin()).isTrue();
  }

  @Test
  void differsByCredentials() throws SQLException {
    ClusterConfig config = parse("mysql://db/shop", Map.of("password", "a"));
    assertThat(config)
        .isEqualTo(parse("mysql://db/shop", Map.of("password", "a")))
        .hasSameHashCodeAs(parse("mysql://db/shop", Map.of("password", "a")))
        .isNotEqualTo(parse("mysql://db/shop", Map.of("password", "b")));
    assertThat(parse("mysql://u:a@db/shop")).isNotEqualTo(parse("mysql://u:b@db/shop"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "postgresql://db{0..1}/shop?user=app&password=hunter2&sslpassword=hunter2",
        "postgresql://db{0..1}/shop?user=app;password=hunter2",
        "mysql://app:hunter2@db{0..1}/shop",
        "mysql://{app:hunter2@db0,app:hunter2@db1}/shop",
        "mysql://(host=db{0..1},password=hunter2)/shop"
      })
  void showsNoPassword(String url) throws SQLException {
    ClusterConfig config = parse(url);
    assertThat(config + config.displayUrl() + config.shardName(0))
        .contains("db0")
        .doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "oracle:thin:app/hunter2@db | Unknown backend 'oracle'",
        "sqlite | must start with",
        "sqlite: | names no database",
        "sqlite:s{0..3.db?password=hunter2 | without its partner",
        "sqlite:s{0..1}{0..2} | different lengths",
        "sqlite:s{3..0} | backwards",
        "sqlite:s{a..c} | two whole numbers",
        "sqlite:s{a,,b} | empty entry",
        "sqlite:s.db&sherd.admin=true | must start with '?'",
        "mysql://app:hunter2@{a,b,a}/shop | shards 0 and 2",
        "mysql://app:hunter2?x@db/shop | %3F",
        "postgresql://db/shop?currentSchema=s{0..3} | before the '?'",
        "sqlite:a?sherd.comit=atomic | Did you mean sherd.commit?",
        "sqlite:a?Sherd.DropAfter=PT1H | Did you mean sherd.dropAfter?",
        "sqlite:a?sherd.keys=ordered;password=hunter2 | one of ordered, bit_reversed",
        "sqlite:a?sherd.zone=UTC?password=hunter2 | a zone such as",
        "sqlite:a?sherd.dropAfter=-PT1H | zero or more",
        "sqlite:a?sherd.maxGatherRows=0 | 1 or more",
        "sqlite:a?sherd.admin=yes | one of true, false",
        "sqlite:a?sherd.clock=now | java.time.Clock",
        "sqlite:a?sherd.admin=true&sherd.admin=false | given twice"
      })
  void explainsBadInput(String url, String explanation) {
    SQLException error = catchThrowableOfType(SQLException.class, () -> parse(url));
    assertThat((Throwable) error)
        .hasMessageContaining(explanation)
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
    assertThat(error.getSQLState()).isEqualTo("08001");
  }

  @Test
  void limitsTheNumberOfShards() throws SQLException {
    assertThat(parse("sqlite:s{1..1024}").shardUrls()).hasSize(1024);
    for (String group : List.of("0..1024", "0..99999999999999999999999", "a,".repeat(1024) + "a")) {
      assertThat(
              catchThrowableOfType(SQLException.class, () -> parse("sqlite:s{" + group + "}"))
                  .getSQLState())
          .isEqualTo("54000");
    }
  }

  @Test
  void describesOptionsForAnUnfinishedUrl() {
    assertThat(
            ClusterConfig.describeOptions(
                "jdbc:sherd:sqlite:s{?sherd.commit=sequential", new Properties()))
        .extracting(info -> info.name + "=" + info.value)
        .contains("sherd.commit=sequential", "sherd.keys=ordered");
  }

  @Test
  void braceGroupsAdvanceTogether() throws SQLException {
    ClusterConfig config =
        ClusterConfig.parse(
            "jdbc:sherd:postgresql://db{0..1}a,db{0..1}b/{x,y}?sherd.replicas=r{0..1}/shop&sherd.replicas=s/shop{0..1};t/{a, b}",
            new Properties());
    assertThat(config.shardUrls())
        .containsExactly("jdbc:postgresql://db0a,db0b/x", "jdbc:postgresql://db1a,db1b/y");
    assertThat(config.replicas())
        .map(replicas -> replicas.shardUrl(1))
        .containsExactly(
            "jdbc:postgresql://r1/shop", "jdbc:postgresql://s/shop1", "jdbc:postgresql://t/b");
  }
}
