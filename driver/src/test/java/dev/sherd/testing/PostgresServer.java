package dev.sherd.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A throw-away PostgreSQL server. */
public final class PostgresServer extends Server {
  private static final String UNPRIVILEGED = "65534";

  private final int preparedTransactions;

  PostgresServer(int preparedTransactions) {
    this.preparedTransactions = preparedTransactions;
  }

  @Override
  Optional<Path> program() {
    File[] versions = new File("/usr/lib/postgresql").listFiles();
    return find(
        "postgresql",
        "postgres",
        Stream.ofNullable(versions)
            .flatMap(Stream::of)
            .sorted(Comparator.reverseOrder())
            .map(version -> version.toPath().resolve("bin"))
            .toList());
  }

  @Override
  String howToInstall() {
    return "Install PostgreSQL: apt-get install postgresql";
  }

  @Override
  List<String> initializeCommand(Path program) {
    return command(
        program.resolveSibling("initdb"),
        "--username=" + ADMIN,
        "--auth-local=reject",
        "--auth-host=md5",
        "--encoding=UTF8",
        "--locale=C",
        "--wal-segsize=4",
        "--no-sync");
  }

  @Override
  void takeOwnership() throws Exception {
    if (AS_ROOT) {
      run(List.of("chown", "-R", UNPRIVILEGED, directory.toString()));
    }
  }

  /** Each database is a copy of the template's files. */
  @Override
  void shrink(Path program) throws Exception {
    run(
        singleUser(program, "template1"),
        "DELETE FROM pg_description\nTRUNCATE information_schema.sql_features\nVACUUM FULL\n");
  }

  private List<String> singleUser(Path program, String database) {
    List<String> single = command(program, "-F", database);
    single.add(single.indexOf("-D"), "--single");
    return single;
  }

  @Override
  void addUser(Path program) throws Exception {
    run(
        singleUser(program, adminDatabase()),
        "ALTER ROLE %s PASSWORD '%s'\nCREATE ROLE %s LOGIN PASSWORD '%2$s'\n"
            .formatted(ADMIN, PASSWORD, USER));
  }

  @Override
  List<String> startCommand(Path program) {
    return command(
        program,
        "--listen_addresses=" + ADDRESS,
        "--port=" + port,
        "--unix_socket_directories=",
        "--fsync=off",
        "--shared_buffers=16MB",
        "--full_page_writes=off",
        "--wal_level=minimal",
        "--max_wal_senders=0",
        "--max_wal_size=128MB",
        "--autovacuum=off",
        "--jit=off",
        "--update_process_title=off",
        "--log_checkpoints=off",
        "--shared_preload_libraries=plpgsql",
        "--max_connections=300",
        "--max_prepared_transactions=" + preparedTransactions);
  }

  /** A database's first connection writes its catalog cache file, which copies then inherit. */
  @Override
  void started() throws SQLException {
    connect("template1").close();
  }

  @Override
  void stop(Process server) throws Exception {
    run(command(program().orElseThrow().resolveSibling("pg_ctl"), "stop", "--mode=immediate"));
  }

  @Override
  String url(String database) {
    return "postgresql://%s:%d/%s?user=%s&password=%s&sslmode=disable"
        .formatted(ADDRESS, port, database, USER, PASSWORD);
  }

  @Override
  String adminDatabase() {
    return "postgres";
  }

  @Override
  String createSql(String database) {
    return "CREATE DATABASE " + database + " OWNER " + USER + " STRATEGY FILE_COPY";
  }

  @Override
  String dropSql(String database) {
    return "DROP DATABASE " + database + " WITH (FORCE)";
  }

  @Override
  String connectionsSql() {
    return "SELECT datname, query FROM pg_stat_activity WHERE datname IS NOT NULL";
  }

  @Override
  List<String> rollBackBranches(Client admin, List<String> databases) throws SQLException {
    List<String> names = new ArrayList<>();
    for (List<Object> branch : admin.rows("SELECT database, gid FROM pg_prepared_xacts").values()) {
      if (databases.contains(branch.get(0))) {
        names.add((String) branch.get(1));
        try (Client owner = connect((String) branch.get(0))) {
          owner.execute("ROLLBACK PREPARED '" + branch.get(1) + "'");
        }
      }
    }
    return names;
  }

  @Override
  List<String> logOptions() {
    return List.of("--wal_level=replica", "--max_wal_senders=8", "--wal_keep_size=1GB");
  }

  @Override
  Server sibling() {
    return new PostgresServer(preparedTransactions);
  }

  @Override
  void follow(Server primary) throws Exception {
    copy(primary, "--write-recovery-conf");
    launchAndWait();
  }

  private void copy(Server primary, String option) throws Exception {
    reserve();
    takeOwnership();
    run(
        command(
            program().orElseThrow().toRealPath().resolveSibling("pg_basebackup"),
            "--host=" + ADDRESS,
            "--port=" + primary.port,
            "--username=" + ADMIN,
            "--checkpoint=fast",
            "--no-sync",
            "--no-manifest",
            option));
  }

  /** A base backup of this server, which must keep a log. It is not started. */
  public PostgresServer baseBackup() throws Exception {
    PostgresServer backup = new PostgresServer(preparedTransactions);
    backup.withLog();
    backup.copy(this, "--wal-method=fetch");
    return backup;
  }

  /** Starts a base backup, and replays its primary's log up to a restore point. */
  public void recoverTo(String restorePoint, Server primary) throws Exception {
    Files.writeString(
        data().resolve("postgresql.auto.conf"),
        """
      restore_command = 'cp %s/%%f %%p'
      recovery_target_name = '%s'
      recovery_target_action = promote
      """
            .formatted(primary.data().resolve("pg_wal"), restorePoint));
    Files.createFile(data().resolve("recovery.signal"));
    takeOwnership();
    launchAndWait();
    Await.untilPasses(
        () ->
            assertThat(admin().lines("SELECT pg_is_in_recovery()::text")).containsExactly("false"));
  }

  @Override
  public void promote() throws SQLException {
    assertThat(admin().lines("SELECT pg_promote()::text")).containsExactly("true");
  }

  @Override
  public void applyLog(boolean on) throws Exception {
    admin().execute(on ? "SELECT pg_wal_replay_resume()" : "SELECT pg_wal_replay_pause()");
    Await.untilPasses(
        () ->
            assertThat(admin().lines("SELECT pg_get_wal_replay_pause_state()"))
                .containsExactly(on ? "not paused" : "paused"));
  }

  /** The start of a command for a program that refuses to run as root. */
  static List<String> unprivileged() {
    List<String> command = new ArrayList<>();
    if (AS_ROOT) {
      command.addAll(
          List.of(
              "setpriv", "--reuid=" + UNPRIVILEGED, "--regid=" + UNPRIVILEGED, "--clear-groups"));
    }
    return command;
  }

  private List<String> command(Path program, String... arguments) {
    List<String> command = unprivileged();
    command.addAll(List.of(program.toString(), "-D", data().toString()));
    command.addAll(List.of(arguments));
    return command;
  }
}
