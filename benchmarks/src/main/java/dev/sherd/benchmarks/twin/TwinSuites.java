package dev.sherd.benchmarks.twin;

import static java.util.stream.Collectors.joining;

import dev.sherd.benchmarks.twin.Judge.Outcome;
import dev.sherd.internal.dialect.postgres.PostgresDialect;
import dev.sherd.internal.sql.Syntax;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Runs each {@code .sql} or {@code .test} script of a folder on four new shards, with every table
 * hashed, and on one new database. Scripts whose names start with 00 run first each time.
 *
 * <p>Properties: {@code folder}; {@code server.url} and {@code plain.url}, two servers of one kind,
 * since roles are a whole server's; and {@code listed}, the verdicts to list beside the faults.
 */
public final class TwinSuites {
  /** Enough to tell where a statement ends. */
  private static final Syntax MYSQL =
      new Syntax(
          Syntax.Feature.BACKTICK_NAMES,
          Syntax.Feature.HASH_COMMENTS,
          Syntax.Feature.DOUBLE_QUOTED_STRINGS,
          Syntax.Feature.BACKSLASH_ESCAPES);

  private TwinSuites() {}

  public static void main(String[] args) throws IOException, SQLException {
    Path folder = Path.of(required("folder"));
    List<Path> files;
    try (Stream<Path> all = Files.walk(folder)) {
      files = all.filter(file -> file.toString().matches(".*\\.(sql|test)")).sorted().toList();
    }
    List<Path> setup = files.stream().filter(TwinSuites::isSetup).toList();
    List<Outcome> total = new ArrayList<>();
    StringBuilder listed = new StringBuilder();
    System.out.println(row(Verdict::heading, "script"));
    for (Path file : files.stream().filter(each -> !isSetup(each)).toList()) {
      List<Outcome> outcomes = run(setup, file, required("server.url"), required("plain.url"));
      System.out.println(row(verdict -> count(outcomes, verdict), file.getFileName()));
      total.addAll(outcomes);
      outcomes.stream()
          .filter(TwinSuites::isListed)
          .forEach(each -> listed.append(text(file, each)));
    }
    System.out.println(row(verdict -> count(total, verdict), "total") + listed);
    System.exit(total.stream().anyMatch(each -> each.verdict().isFault()) ? 1 : 0);
  }

  private static String required(String property) {
    String value = System.getProperty(property, "");
    if (value.isEmpty()) {
      throw new IllegalArgumentException("Give -D" + property + ".");
    }
    return value;
  }

  private static boolean isSetup(Path file) {
    return file.getFileName().toString().startsWith("00");
  }

  static List<Outcome> run(List<Path> setup, Path script, String server, String twin)
      throws IOException, SQLException {
    Syntax syntax = server.startsWith("jdbc:postgresql:") ? PostgresDialect.SYNTAX : MYSQL;
    String name = "twin_" + System.nanoTime();
    try (Databases shards = new Databases(server);
        Databases one = new Databases(twin);
        Connection sherd = shards.cluster(name);
        Connection plain = one.plain(name)) {
      Judge judge = new Judge(sherd, plain, syntax.equals(MYSQL));
      for (Path file : setup) {
        Script.read(file, syntax).forEach(judge::run);
      }
      return Script.read(script, syntax).stream().map(judge::run).toList();
    }
  }

  private static boolean isListed(Outcome outcome) {
    return outcome.verdict().isFault()
        || System.getProperty("listed", "").contains(outcome.verdict().heading());
  }

  private static String text(Path file, Outcome outcome) {
    return "%n%s:%d: %s%n  %s%n  %s"
        .formatted(
            file.getFileName(),
            outcome.step().line(),
            outcome.verdict().heading(),
            outcome.step().sql().replaceAll("\\s+", " "),
            outcome.detail());
  }

  private static long count(List<Outcome> outcomes, Verdict verdict) {
    return outcomes.stream().filter(each -> each.verdict() == verdict).count();
  }

  private static String row(Function<Verdict, Object> cell, Object name) {
    return Stream.of(Verdict.values())
        .map(verdict -> "%9s".formatted(cell.apply(verdict)))
        .collect(joining("", "", "  " + name));
  }
}
