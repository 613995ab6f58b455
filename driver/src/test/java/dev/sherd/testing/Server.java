package dev.sherd.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A throw-away server on loopback, started on first use and stopped when the JVM exits. */
public abstract class Server implements Host, AutoCloseable {
  static final String ADDRESS = "127.0.0.1";

  /** Tests run as this user, who has rights on the test's own databases only. */
  static final String USER = "tester";

  static final String ADMIN = "keeper";

  /** More options for the backend's driver, each after an ampersand; and for the server. */
  static final String DRIVER_OPTIONS = System.getProperty("sherd.test.driverOptions", "");

  private static final String SERVER_OPTIONS = System.getProperty("sherd.test.serverOptions", "");

  static final boolean AS_ROOT = System.getProperty("user.name").equals("root");

  static final String PASSWORD = "pw" + UUID.randomUUID().toString().replace("-", "").substring(2);
  Path directory;
  int port;

  private Process process;
  private final List<String> options = new ArrayList<>();
  private Client admin;
  private int created;
  private boolean announced;

  /** The server's program, if it is installed. */
  abstract Optional<Path> program();

  abstract String howToInstall();

  /** The command that fills {@link #data} with a new instance. */
  abstract List<String> initializeCommand(Path program);

  /** Makes new databases cheaper, in an instance that is not running yet. */
  void shrink(Path program) throws Exception {}

  /** Gives {@link #USER} access to a new instance that is not running yet. */
  abstract void addUser(Path program) throws Exception;

  /** Gives the server's account the files in {@link #directory}. */
  void takeOwnership() throws Exception {}

  abstract List<String> startCommand(Path program);

  /** The URL of a database, without {@code jdbc:}. */
  abstract String url(String database);

  abstract String adminDatabase();

  abstract String createSql(String database);

  abstract String dropSql(String database);

  /** A query for the database and the latest statement of each client. */
  abstract String connectionsSql();

  /** Rolls back the prepared branches of the databases, and returns their names. */
  abstract List<String> rollBackBranches(Client admin, List<String> databases) throws SQLException;

  /** The options that make it keep a log, for standbys and for recovery. */
  abstract List<String> logOptions();

  /** A server of the same kind that has not been started. */
  abstract Server sibling();

  /** Starts this new server as a standby. */
  abstract void follow(Server primary) throws Exception;

  /** Makes a standby apply what it has received, and then take writes. */
  public abstract void promote() throws Exception;

  /** Has a standby stop applying what it receives, or go on. */
  public abstract void applyLog(boolean on) throws Exception;

  void started() throws SQLException {}

  void stop(Process server) throws Exception {
    server.destroyForcibly();
  }

  @Override
  public final synchronized boolean isAvailable() {
    if (program().isPresent()) {
      return true;
    }
    if ("true".equals(System.getenv("CI"))) {
      throw new IllegalStateException("A database server is missing. " + howToInstall());
    }
    if (!announced) {
      announced = true;
      // Surefire sends System.err to a file; the line has to reach the console.
      new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8)
          .println("Skipping tests that need a missing server. " + howToInstall());
    }
    return false;
  }

  @Override
  public final synchronized Databases create(int count) throws Exception {
    return create("test" + created++ + "_", count);
  }

  @Override
  public final synchronized Databases create(String prefix, int count) throws Exception {
    if (process == null) {
      start();
    }
    List<String> names = IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
    for (String name : names) {
      admin.script(createSql(name));
    }
    return new Databases(url(prefix + "#") + DRIVER_OPTIONS, count, () -> remove(names));
  }

  private synchronized void remove(List<String> names) throws Exception {
    List<String> branches;
    try {
      // A server takes a moment to see that a client has gone.
      Await.untilPasses(
          () ->
              assertThat(admin.rows(connectionsSql()).values())
                  .as("connections left open")
                  .noneMatch(connection -> names.contains(connection.get(0))));
    } finally {
      branches = rollBackBranches(admin, names);
      for (String name : names) {
        admin.script(dropSql(name));
      }
    }
    assertThat(branches).as("prepared branches left behind").isEmpty();
  }

  final void start() throws Exception {
    Path program = program().orElseThrow();
    reserve();
    initialize(program);
    addUser(program);
    launchAndWait();
    started();
  }

  /** Gives it a folder and a port. */
  final void reserve() throws IOException {
    directory = Scratch.directory();
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    port = freePort();
  }

  static int freePort() throws IOException {
    try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return probe.getLocalPort();
    }
  }

  /** Makes it keep a log. Call it before its first use. */
  public final Server withLog() {
    options.addAll(logOptions());
    return this;
  }

  /** Starts a server that follows this one, which must keep a log. */
  public final Server standby() throws Exception {
    Server standby = sibling().withLog();
    standby.follow(this);
    return standby;
  }

  /** Its host and port. */
  public final String address() {
    return ADDRESS + ":" + port;
  }

  /** A superuser's connection, which belongs to the server. */
  public final Client admin() {
    return admin;
  }

  /** A new instance takes seconds to make, so the build makes one and each server copies it. */
  private void initialize(Path program) throws Exception {
    List<String> command = initializeCommand(program);
    Path instance =
        BuildCache.get(
            getClass().getSimpleName(),
            List.of(
                BuildCache.version(program),
                "shrunk",
                String.join(" ", command).replace(directory.toString(), "")),
            cached -> {
              takeOwnership();
              run(command);
              shrink(program);
              Scratch.copy(data(), cached.resolve("data"));
              Scratch.delete(data());
            });
    Scratch.copy(instance.resolve("data"), data());
    takeOwnership();
  }

  static String asAdmin(String url) {
    return url.replace("user=" + USER, "user=" + ADMIN);
  }

  final Client connect(String database) throws SQLException {
    return new Client(null, DriverManager.getConnection(asAdmin("jdbc:" + url(database))));
  }

  /** Stops the server with no chance to clean up, and starts it again. */
  public final synchronized void crash() throws Exception {
    stop(process);
    forgetProcess();
    launchAndWait();
  }

  /** Stops the server at once, and for good. */
  public final synchronized void kill() throws Exception {
    // SIGKILL also ends a server that is paused.
    signal("KILL", Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList());
    forgetProcess();
  }

  private void forgetProcess() throws Exception {
    process.waitFor();
    admin.close();
    admin = null;
  }

  final void launchAndWait() throws Exception {
    Path program = program().orElseThrow();
    List<String> command = new ArrayList<>(startCommand(program));
    command.addAll(options);
    Pattern.compile(" ")
        .splitAsStream(SERVER_OPTIONS)
        .filter(option -> !option.isEmpty())
        .forEach(command::add);
    process = launch(command);
    Instant deadline = Instant.now().plusSeconds(120);
    while (admin == null) {
      try {
        admin = connect(adminDatabase());
      } catch (SQLException notYet) {
        if (process.waitFor(20, TimeUnit.MILLISECONDS) || Instant.now().isAfter(deadline)) {
          throw new IllegalStateException(
              program + " did not start:\n" + Files.readString(log()), notYet);
        }
      }
    }
  }

  @Override
  public final void close() {
    try {
      if (process != null && process.isAlive()) {
        stop(process);
        process.waitFor();
      }
      if (directory != null && Files.exists(directory)) {
        Scratch.delete(directory);
      }
    } catch (Exception e) {
      throw new IllegalStateException("Could not remove the server in " + directory, e);
    }
  }

  final void run(List<String> command) throws Exception {
    run(command, "");
  }

  final void run(List<String> command, String input) throws Exception {
    Process running = launch(command);
    try (Writer writer = running.outputWriter(UTF_8)) {
      writer.write(input);
    }
    if (running.waitFor() != 0) {
      throw new IllegalStateException(command + " failed:\n" + Files.readString(log()));
    }
  }

  /** Stops the server's processes with SIGSTOP, until the result is closed. */
  public final synchronized AutoCloseable pause() throws Exception {
    // The parent goes first, so that it starts no child that would be missed.
    signal("STOP", List.of(process.toHandle()));
    List<ProcessHandle> children = process.descendants().toList();
    signal("STOP", children);
    return () -> {
      signal("CONT", children);
      signal("CONT", List.of(process.toHandle()));
    };
  }

  /** A child may have ended meanwhile, so the status is not looked at. */
  private void signal(String name, List<ProcessHandle> targets) throws Exception {
    List<String> command = new ArrayList<>(List.of("sh", "-c", "kill -" + name + " \"$@\"", "sh"));
    targets.forEach(target -> command.add(Long.toString(target.pid())));
    launch(command).waitFor();
  }

  final Path data() {
    return directory.resolve("data");
  }

  private Process launch(List<String> command) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command);
    // A short-lived server process would hand memory back and fault it in again.
    builder.environment().put("MALLOC_TRIM_THRESHOLD_", "67108864");
    builder.environment().put("MALLOC_TOP_PAD_", "8388608");
    builder.environment().put("PGPASSWORD", PASSWORD);
    return builder
        .directory(directory.toFile())
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()))
        .start();
  }

  private Path log() {
    return directory.resolve("server.log");
  }

  /**
   * Looks for a program under {@code sherd.test.<product>.home}, on PATH, then in the given places.
   */
  static Optional<Path> find(String product, String name, List<Path> usualPlaces) {
    List<Path> places = new ArrayList<>();
    String home = System.getProperty("sherd.test." + product + ".home");
    if (home != null) {
      places.add(Path.of(home, "bin"));
    } else {
      Stream.of(System.getenv("PATH").split(File.pathSeparator)).map(Path::of).forEach(places::add);
      places.addAll(usualPlaces);
    }
    return places.stream()
        .map(place -> place.resolve(name))
        .filter(Files::isExecutable)
        .findFirst();
  }
}
