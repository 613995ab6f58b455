package dev.sherd.benchmarks.logictest;

import dev.sherd.benchmarks.TempFolder;
import dev.sherd.benchmarks.logictest.Judge.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs each {@code .test} or {@code .slt} file under the property {@code folder} on a new cluster.
 * Lists as many records of each file and verdict as {@code listed} says. Fails if any is wrong.
 */
public final class LogicTests {
  private static final int SHARDS = 4;
  private static final String OPTIONS = "?sherd.defaultDistribution=hash&synchronous=OFF";

  private LogicTests() {}

  public static void main(String[] args) throws IOException, SQLException {
    String folder = System.getProperty("folder", "");
    if (folder.isEmpty()) {
      throw new IllegalArgumentException("Name a folder of sqllogictest files: -Dfolder=DIR");
    }
    Report report = new Report(Integer.getInteger("listed", 3));
    System.out.println(Report.heading());
    for (Path file : scripts(Path.of(folder))) {
      String name = Path.of(folder).relativize(file).toString();
      System.out.println(report.add(name.isEmpty() ? folder : name, run(file)));
    }
    System.out.print(report.summary());
    System.exit(report.count(Verdict.WRONG) == 0 ? 0 : 1);
  }

  private static List<Path> scripts(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      List<Path> scripts =
          files.filter(file -> file.toString().matches(".*\\.(test|slt)")).sorted().toList();
      if (scripts.isEmpty()) {
        throw new IOException("No .test or .slt file under " + folder);
      }
      return scripts;
    }
  }

  static List<Outcome> run(Path file) throws IOException, SQLException {
    List<Outcome> outcomes = new ArrayList<>();
    try (TempFolder folder = new TempFolder();
        Connection sherd = DriverManager.getConnection(folder.clusterUrl(SHARDS) + OPTIONS);
        Connection plain = DriverManager.getConnection("jdbc:sqlite::memory:")) {
      Judge judge = new Judge(sherd, plain);
      for (Step step : Script.read(file)) {
        outcomes.add(judge.run(step));
      }
    }
    return outcomes;
  }
}
