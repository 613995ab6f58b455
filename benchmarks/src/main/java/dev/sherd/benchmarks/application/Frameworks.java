package dev.sherd.benchmarks.application;

import com.zaxxer.hikari.HikariDataSource;
import dev.sherd.benchmarks.Turns;
import dev.sherd.internal.advisor.Advisor;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import javax.sql.DataSource;

/**
 * Times each {@link Framework} on one database, on four shards with no rules, and on four shards
 * with the rules that the advisor gives for that database.
 *
 * <p>Properties: {@code server.url}, {@code runs}, and {@code only}, which picks by name.
 */
public final class Frameworks {
  private static final int REPETITIONS = 100;

  private Frameworks() {}

  public static void main(String[] args) throws Exception {
    System.out.println("| Framework | One database | No rules | Advised |");
    try (Server server = new Server()) {
      for (Framework framework : Framework.values()) {
        if (Server.picks(framework.name())) {
          measure(framework, server);
        }
      }
    }
    // The frameworks' threads would keep the JVM alive.
    System.exit(0);
  }

  private static void measure(Framework framework, Server server) throws Exception {
    String url = server.create(1).get(0);
    Turns.Work plain = framework.start(pool(url));
    var unused = Turns.medians(List.of(plain), REPETITIONS, 1);
    String rules = Advisor.advise(url, new Properties());
    double[] micros =
        Turns.medians(
            List.of(
                plain,
                framework.start(pool(server.cluster(server.create(4), ""))),
                framework.start(pool(server.cluster(server.create(4), rules)))),
            REPETITIONS,
            Integer.getInteger("runs", 3));
    System.out.printf(
        Locale.ROOT,
        "| %s | %.1f ms | %.2f | %.2f |%n",
        framework,
        micros[0] / 1000,
        micros[1] / micros[0],
        micros[2] / micros[0]);
  }

  private static DataSource pool(String url) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setMaximumPoolSize(4);
    return pool;
  }
}
