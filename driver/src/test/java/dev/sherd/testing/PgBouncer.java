package dev.sherd.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.DriverManager;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Assumptions;

/** A throw-away PgBouncer in transaction mode, in front of a test's databases. */
public final class PgBouncer implements AutoCloseable {
  private final Path directory;
  private final String server;
  private final String own;
  private final Process process;

  /** With so many connections to each database. */
  public PgBouncer(Databases databases, int poolSize) throws Exception {
    Optional<Path> program = Server.find("pgbouncer", "pgbouncer", List.of(Path.of("/usr/sbin")));
    assertThat(program.isPresent() || !"true".equals(System.getenv("CI")))
        .as("PgBouncer is installed")
        .isTrue();
    Assumptions.assumeTrue(program.isPresent(), "Install PgBouncer: apt-get install pgbouncer");
    URI target = URI.create(databases.url(0).substring("jdbc:".length()));
    int port = Server.freePort();
    server = target.getAuthority();
    own = Server.ADDRESS + ":" + port;
    directory = Scratch.directory();
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
    Path users =
        Files.writeString(
            directory.resolve("users"), "\"%s\" \"%s\"\n".formatted(Server.USER, Server.PASSWORD));
    // Each transaction gets the session that has been idle longest, so state that is left in one
    // shows.
    Path settings =
        Files.writeString(
            directory.resolve("pgbouncer.ini"),
            """
        [databases]
        * = host=%1$s port=%2$d
        [pgbouncer]
        listen_addr = %1$s
        listen_port = %3$d
        unix_socket_dir =
        auth_type = md5
        auth_file = %4$s
        pool_mode = transaction
        default_pool_size = %5$d
        max_client_conn = 500
        server_round_robin = 1
        ignore_startup_parameters = extra_float_digits
        """
                .formatted(Server.ADDRESS, target.getPort(), port, users, poolSize));
    List<String> command = PostgresServer.unprivileged();
    command.addAll(List.of(program.orElseThrow().toString(), settings.toString()));
    process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("log").toFile())
            .start();
    Await.untilPasses(() -> DriverManager.getConnection(through(databases.url(0))).close());
  }

  public String through(String url) {
    return url.replace(server, own);
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly().onExit().join();
    Scratch.delete(directory);
  }
}
