package dev.sherd.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.syntax.Parser;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Jvm;
import dev.sherd.testing.OnEachBackend;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

class WarmUpTest {
  private static final Pattern PLANNING_CLASS =
      Pattern.compile(
          "(%s|%s)\\.[^ /]+(?= source:)"
              .formatted(Planner.class.getPackageName(), Parser.class.getPackageName()));

  @OnEachBackend(only = Backend.SQLITE)
  void itLoadsNearlyAllThatTheFirstPointSelectNeedsForPlanning(Cluster cluster) throws Exception {
    cluster.sherd().execute("CREATE TABLE accounts (id bigint PRIMARY KEY, name text)");
    List<String> needed = planningClasses(FirstQuery.class, cluster.url());
    assertThat(needed).contains(Planner.class.getName(), Parser.class.getName());
    List<String> missed = new ArrayList<>(needed);
    missed.removeAll(planningClasses(WarmUpAlone.class));
    assertThat(missed).as("of %d classes", needed.size()).hasSizeLessThan(needed.size() / 10);
  }

  /** With one processor, the driver starts no warm-up by itself. */
  private static List<String> planningClasses(Class<?> main, String... arguments) throws Exception {
    List<String> log =
        Jvm.run(List.of("-Xlog:class+load", "-XX:ActiveProcessorCount=1"), main, arguments);
    return PLANNING_CLASS
        .matcher(String.join("\n", log))
        .results()
        .map(name -> name.group())
        .toList();
  }

  static final class WarmUpAlone {
    public static void main(String[] arguments) {
      new WarmUp().run();
    }
  }

  static final class FirstQuery {
    public static void main(String[] arguments) throws SQLException {
      try (Connection connection = DriverManager.getConnection(arguments[0]);
          PreparedStatement select =
              connection.prepareStatement("SELECT name FROM accounts WHERE id = ?")) {
        select.setLong(1, 7);
        select.executeQuery().close();
      }
    }
  }
}
