package dev.sherd.samples.shell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sqlline.SqlLine;

class ShellTest {
  private static String type(String url, String commands) throws IOException {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    SqlLine shell = new SqlLine();
    shell.setOutputStream(printed);
    shell.setErrorStream(printed);
    Shell.open(
        url,
        shell,
        new ByteArrayInputStream(("!outputformat csv\n" + commands + "\n!quit\n").getBytes(UTF_8)));
    assertThat(printed.toString(UTF_8)).doesNotContain("__g", "'sherd_", "Error");
    return printed.toString(UTF_8);
  }

  @Test
  void theDemoShowsLogicalTables(@TempDir Path folder) throws Exception {
    assertThat(
            type(
                Shell.demo(folder),
                "!tables\n!describe logins\nSELECT city, count(*) FROM logins GROUP BY city;"))
        .contains(
            "'cities','TABLE'",
            "'logins','TABLE','Sign-ins'",
            "'logins','login_time'",
            "'Lima','100'");
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void anyUrlOpens(Cluster cluster) throws Exception {
    assertThat(
            type(
                cluster.url(),
                "CREATE TABLE t (id int) DISTRIBUTED BY HASH(id);\n!tables t\n!describe t"))
        .contains("'public','t','TABLE'", "'t','id'");
  }

  @Test
  void pipedInputGetsTablesWithTheirColumns(@TempDir Path folder) throws Exception {
    assertThat(
            type(
                Shell.demo(folder),
                "!outputformat table\nSELECT city, count(*) AS n FROM logins GROUP BY city;"))
        .containsPattern("\\| +city +\\| +n +\\|")
        .containsPattern("\\| Lima +\\| 100 +\\|");
  }
}
