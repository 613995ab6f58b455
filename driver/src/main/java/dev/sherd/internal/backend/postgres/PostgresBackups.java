package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.Backups;
import dev.sherd.internal.backend.BehindPooler;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Programs;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.sql.SqlState;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Dumps by pg_dump, from a snapshot that Sherd's own connection exports. */
record PostgresBackups(ClusterConfig config) implements Backups {
  /** The driver's options that libpq reads from variables of the same name. */
  private static final List<String> SHARED_OPTIONS =
      List.of("password", "sslmode", "sslrootcert", "sslcert", "sslkey", "options");

  @Override
  public String suffix() {
    return ".dump";
  }

  @Override
  public void requireUsable(Connection connection, Programs programs) throws SQLException {
    if (connection instanceof BehindPooler) {
      throw SqlState.REFUSED.error(
          "pg_dump and pg_restore need sessions of their own, which a pooler does not give. Name the servers themselves in the URL.");
    }
    programs.find("pg_dump");
  }

  /** The catalog records each column's collation, which a dump leaves to the database. */
  @Override
  public String textRules(Connection connection) throws SQLException {
    return Jdbc.text(connection, PostgresBackend.TEXT_RULES.formatted("NULL"));
  }

  @Override
  public Undo announce(Connection connection) throws SQLException {
    Jdbc.execute(
        connection, "SELECT pg_catalog.pg_advisory_xact_lock(" + PostgresStorage.BACKUP_LOCK + ")");
    return Undo.NOTHING;
  }

  @Override
  public boolean isRunning(Connection connection) throws SQLException {
    return Jdbc.list(
            connection,
            row -> !row.getBoolean(1),
            "SELECT pg_catalog.pg_try_advisory_xact_lock_shared("
                + PostgresStorage.BACKUP_LOCK
                + ")")
        .get(0);
  }

  @Override
  public Dump start(Connection connection, int shard, Path file, Programs programs)
      throws SQLException {
    String snapshot = Jdbc.text(connection, "SELECT pg_catalog.pg_export_snapshot()");
    ProcessBuilder dump =
        command(
            connection,
            shard,
            programs.find("pg_dump"),
            "--format=custom",
            "--snapshot=" + snapshot,
            "--file=" + file);
    // Starting a program takes time, and commits are paused now.
    return new Dump() {
      private volatile Programs.@Nullable Running running;

      @Override
      public void finish() throws SQLException {
        Programs.Running started = Programs.start(dump);
        running = started;
        started.finish();
      }

      @Override
      public void close() {
        Jdbc.discard(running);
      }
    };
  }

  @Override
  public void load(Jdbc.Runner borrowing, int shard, Path file, Programs programs)
      throws SQLException {
    String program = programs.find("pg_restore");
    ProcessBuilder restore =
        borrowing.call(
            connection ->
                command(connection, shard, program, "--single-transaction", file.toString()));
    try (Programs.Running running = Programs.start(restore)) {
      running.finish();
    }
  }

  private ProcessBuilder command(
      Connection connection, int shard, String program, String... arguments) throws SQLException {
    String location = config.shardName(shard).replaceFirst("^jdbc:postgresql:", "");
    ProcessBuilder command =
        new ProcessBuilder(
            program,
            "--no-password",
            "--dbname=postgresql:"
                + (location.startsWith("//") ? "" : "//localhost/")
                + location.replaceFirst("^/(?!/)", ""));
    command.command().addAll(List.of(arguments));
    Map<String, String> environment = command.environment();
    // They could send the program to another database than the driver has reached.
    environment.keySet().removeIf(name -> name.matches("PG(HOST|HOSTADDR|PORT|DATABASE|SERVICE)"));
    environment.put("PGUSER", connection.getMetaData().getUserName());
    environment.put("PGTARGETSESSIONATTRS", "read-write");
    if ("true".equalsIgnoreCase(config.backendOption("ssl"))) {
      environment.put("PGSSLMODE", "verify-full");
    }
    for (String option : SHARED_OPTIONS) {
      environment.compute(
          "PG" + option.toUpperCase(Locale.ROOT),
          (name, inherited) -> Optional.ofNullable(config.backendOption(option)).orElse(inherited));
    }
    return command;
  }

  @Override
  public String serverOf(Connection connection) throws SQLException {
    return Jdbc.text(
        connection,
        "SELECT concat_ws(' ', extract(epoch FROM pg_catalog.pg_postmaster_start_time()), pg_catalog.inet_server_port())");
  }

  /** With an id of its own, the transaction's commit flushes the mark to disk. */
  @Override
  public String markLog(Connection connection, String name) throws SQLException {
    return Jdbc.text(
        connection,
        "SELECT pg_catalog.pg_create_restore_point(?), pg_catalog.txid_current()",
        name);
  }
}
