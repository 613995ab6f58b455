package dev.sherd.benchmarks.twin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.internal.dialect.postgres.PostgresDialect;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Databases;
import dev.sherd.testing.OnEachBackend;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import org.junit.jupiter.api.io.TempDir;

class JudgeTest {
  @TempDir Path folder;

  /** The comments that only Sherd reads make the two sides differ on purpose. */
  @OnEachBackend(only = Backend.POSTGRESQL)
  void givesEachVerdict(Cluster cluster) throws Exception {
    Path script =
        Files.writeString(
            folder.resolve("script.sql"),
            """
            \\set quiet on
            CREATE TABLE t (id int PRIMARY KEY,
              v int);
            INSERT INTO t VALUES (1, 1), (2, 2), (3, 3);
            INSERT INTO t VALUES (1, 1);
            SELECT ctid FROM t;
            SELECT random();
            SELECT 1 / (0 /*S + 1*/);
            SELECT 1 / (1 /*S - 1*/);
            SELECT id FROM t ORDER BY id /*S DESC*/;
            UPDATE t SET v = v /*S + 1*/;
            INSERT INTO t VALUES (1 /*S + 8*/, 1);
            """);
    try (Databases twin = cluster.backend().createDatabases(1);
        Connection plain = DriverManager.getConnection(twin.adminUrl(0))) {
      Judge judge = new Judge(cluster.sherd().connection(), plain, false);

      assertThat(Script.read(script, PostgresDialect.SYNTAX).stream().map(judge::run))
          .extracting(outcome -> outcome.step().line() + " " + outcome.verdict().heading())
          .containsExactly(
              "2 same",
              "4 same",
              "5 rejected",
              "6 refused",
              "7 open",
              "8 lenient",
              "9 error",
              "10 wrong",
              "11 wrong",
              "12 wrong");
    }
  }
}
