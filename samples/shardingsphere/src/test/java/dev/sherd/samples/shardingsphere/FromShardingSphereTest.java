package dev.sherd.samples.shardingsphere;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Databases;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.apache.shardingsphere.driver.jdbc.core.connection.ShardingSphereConnection;
import org.apache.shardingsphere.infra.metadata.database.resource.unit.StorageUnit;
import org.junit.jupiter.api.io.TempDir;

class FromShardingSphereTest {
  private static final String ORDERS = "INSERT INTO t_order (user_id, city_id, status)";

  @TempDir Path folder;

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aShopThatGoesOnWritingArrivesWhole(Backend backend) throws Exception {
    try (Databases old = backend.createDatabases(2);
        Databases shards = backend.createDatabases(3)) {
      String oldUrl = configure(old);
      String url = shards.sherdUrl("{0..2}");
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      try (Client shop = new Client(backend, DriverManager.getConnection(oldUrl));
          AutoCloseable unused = poolsOf(shop)) {
        shop.script(
            """
            CREATE TABLE t_city (city_id int PRIMARY KEY, name varchar(40) NOT NULL)
            CREATE TABLE t_order (order_id bigint PRIMARY KEY, user_id int NOT NULL, city_id int NOT NULL, status varchar(10) NOT NULL)
            INSERT INTO t_city (city_id, name) VALUES (1, 'Oslo'), (2, 'Lima')
            """);
        shop.execute(ORDERS + Sql.values(1, 600, i -> i % 40 + ", " + (1 + i % 2) + ", 'new'"));
        FromShardingSphere.run(
            oldUrl,
            url,
            new PrintStream(out, true, UTF_8),
            () ->
                shop.script(
                    ORDERS
                        + " VALUES (3, 1, 'late')\nUPDATE t_order SET status = 'paid' WHERE user_id = 7"));
        try (Client sherd = new Client(backend, DriverManager.getConnection(url))) {
          String all = "SELECT order_id, user_id, status FROM t_order ORDER BY order_id";
          assertThat(sherd.lines(all)).hasSize(601).isEqualTo(shop.lines(all));
          assertThat(sherd.ddl("t_order")).contains("SKIP RANGE");
          assertThat(sherd.execute(ORDERS + " VALUES (3, 2, 'new')")).isOne();
        }
      }
      assertThat(out.toString(UTF_8)).contains("t_order: 500", "t_order: 601", "Done");
    }
  }

  /** ShardingSphere's driver would keep its pools for as long as the JVM lives. */
  private static AutoCloseable poolsOf(Client shop) throws SQLException {
    ShardingSphereConnection connection = shop.connection().unwrap(ShardingSphereConnection.class);
    return () -> {
      for (StorageUnit unit :
          connection
              .getContextManager()
              .getStorageUnits(connection.getCurrentDatabaseName())
              .values()) {
        ((AutoCloseable) unit.getDataSource()).close();
      }
    };
  }

  private String configure(Databases old) throws Exception {
    try (InputStream template = getClass().getResourceAsStream("/shardingsphere.yaml")) {
      String rules =
          new String(template.readAllBytes(), UTF_8)
              .replace("URL_0", old.url(0))
              .replace("URL_1", old.url(1))
              .replace("USER", old.url(0).replaceAll(".*user=(\\w+).*", "$1"));
      return "jdbc:shardingsphere:absolutepath:"
          + Files.writeString(folder.resolve("rules.yaml"), rules);
    }
  }
}
