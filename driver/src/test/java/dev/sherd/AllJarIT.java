package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Jvm;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Uses sherd-all.jar on a class path that holds nothing else but a backend's driver. */
class AllJarIT {
  private static final String JAR = System.getProperty("sherd.test.jar");

  @Test
  void worksAndPrintsNothing(@TempDir Path directory) throws Exception {
    String classPath =
        JAR + File.pathSeparator + Jvm.classPathOf(org.sqlite.JDBC.class, Program.class);
    assertThat(Jvm.run(classPath, List.of(), Program.class, url(directory))).containsExactly("15");
    assertThat(Jvm.run(classPath, List.of(), Pooled.class, url(directory))).containsExactly("4");
  }

  @Test
  void logsEachStatementsRouteWithoutItsValues(@TempDir Path directory) throws Exception {
    Path settings =
        Files.writeString(
            directory.resolve("logging.properties"),
            """
            handlers = java.util.logging.ConsoleHandler
            java.util.logging.ConsoleHandler.level = FINE
            java.util.logging.SimpleFormatter.format = %5$s%n
            dev.sherd.statements.level = FINE
            """);
    String classPath =
        JAR + File.pathSeparator + Jvm.classPathOf(org.sqlite.JDBC.class, Program.class);
    assertThat(
            Jvm.run(
                classPath,
                List.of("-Djava.util.logging.config.file=" + settings),
                Program.class,
                url(directory)))
        .map(line -> line.replaceFirst("ms=\\d+\\.\\d{3}", "ms=T"))
        .containsExactly(
            "other shards=[0,1,2,3] ms=T: CREATE TABLE t (id INTEGER PRIMARY KEY, v int DEFAULT ?)",
            "insert shards=[0,2,3] ms=T: INSERT INTO t (v) VALUES (?), (?), (?), (?), (?)",
            "combine shards=[0,1,2,3] ms=T: SELECT SUM(v) FROM t WHERE v <> ?",
            "15");
  }

  @Test
  void namesAMissingBackendDriver(@TempDir Path directory) throws Exception {
    String classPath = JAR + File.pathSeparator + Jvm.classPathOf(Program.class);
    assertThat(String.join("\n", Jvm.run(classPath, List.of(), Program.class, url(directory))))
        .startsWith("refused")
        .contains("sqlite-jdbc");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void isSmallAndHoldsClassesOnlyUnderItsOwnPackage() throws IOException {
    assertThat(Files.size(Path.of(JAR))).isLessThan(5_000_000);
    try (JarFile jar = new JarFile(JAR)) {
      assertThat(jar.stream().map(JarEntry::getName).filter(name -> name.endsWith(".class")))
          .allMatch(name -> name.startsWith("dev/sherd/"))
          .contains("dev/sherd/shaded/hikari/HikariDataSource.class");
    }
  }

  private static String url(Path directory) {
    return "jdbc:sherd:sqlite:" + directory + File.separator + "shop{0..3}.db";
  }

  static final class Pooled {
    public static void main(String[] arguments) throws SQLException {
      try (SherdDataSource pool = new SherdDataSource(arguments[0]);
          Connection connection = pool.getConnection()) {
        System.out.println(connection.unwrap(SherdConnection.class).shardCount());
      }
    }
  }

  static final class Program {
    public static void main(String[] arguments) {
      try (Connection connection = DriverManager.getConnection(arguments[0]);
          Statement statement = connection.createStatement()) {
        statement.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, v int DEFAULT 77)");
        statement.execute("INSERT INTO t (v) VALUES (1), (2), (3), (4), (5)");
        try (ResultSet sum =
            statement.executeQuery("SELECT SUM(v) /* of 77 */ FROM t\nWHERE v <> '77'")) {
          sum.next();
          System.out.println(sum.getInt(1));
        }
      } catch (SQLException e) {
        System.out.println("refused: " + e.getMessage());
      }
    }
  }
}
