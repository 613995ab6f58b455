package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Jvm;
import java.io.File;
import java.io.IOException;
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
  void holdsClassesOnlyUnderItsOwnPackage() throws IOException {
    try (JarFile jar = new JarFile(JAR)) {
      assertThat(jar.stream().map(JarEntry::getName).filter(name -> name.endsWith(".class")))
          .allMatch(name -> name.startsWith("dev/sherd/"))
          .contains("dev/sherd/shaded/hikari/HikariDataSource.class");
    }
  }

  private static String url(Path directory) {
    return "jdbc:sherd:sqlite:" + directory + File.separator + "shop{0..3}.db";
  }

  static final class Program {
    public static void main(String[] arguments) {
      try (Connection connection = DriverManager.getConnection(arguments[0]);
          Statement statement = connection.createStatement()) {
        statement.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, v int)");
        statement.execute("INSERT INTO t (v) VALUES (1), (2), (3), (4), (5)");
        try (ResultSet sum = statement.executeQuery("SELECT SUM(v) FROM t")) {
          sum.next();
          System.out.println(sum.getInt(1));
        }
      } catch (SQLException e) {
        System.out.println("refused: " + e.getMessage());
      }
    }
  }
}
