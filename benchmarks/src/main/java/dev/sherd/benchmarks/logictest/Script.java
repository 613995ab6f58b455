package dev.sherd.benchmarks.logictest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.benchmarks.logictest.Step.Command;
import dev.sherd.benchmarks.logictest.Step.Query;
import dev.sherd.benchmarks.logictest.Step.Sort;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Reads the records of a sqllogictest file that apply to SQLite. */
final class Script {
  private static final String ENGINE = "sqlite";

  private Script() {}

  static List<Step> read(Path file) throws IOException {
    List<String> lines = new String(Files.readAllBytes(file), UTF_8).lines().toList();
    List<Step> steps = new ArrayList<>();
    boolean applies = true;
    for (int at = 0; at < lines.size(); at++) {
      if (lines.get(at).isBlank() || lines.get(at).startsWith("#")) {
        continue;
      }
      List<String> words = List.of(lines.get(at).replaceFirst("#.*", "").strip().split("\\s+"));
      try {
        switch (words.get(0)) {
          case "skipif" -> applies &= !words.get(1).equalsIgnoreCase(ENGINE);
          case "onlyif" -> applies &= words.get(1).equalsIgnoreCase(ENGINE);
          // The threshold decided how answers were written down, which each answer shows.
          case "hash-threshold" -> applies = true;
          case "halt" -> {
            if (applies) {
              return steps;
            }
            applies = true;
          }
          default -> {
            List<String> body =
                lines.subList(at + 1, lines.size()).stream()
                    .takeWhile(line -> !line.isEmpty())
                    .toList();
            if (applies) {
              steps.add(step(at + 1, words, body));
            }
            applies = true;
            at += body.size();
          }
        }
      } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
        throw new IOException(file + ":" + (at + 1) + ": cannot read '" + lines.get(at) + "'", e);
      }
    }
    return steps;
  }

  private static Step step(int line, List<String> words, List<String> body) {
    if (words.get(0).equals("statement") && words.get(1).matches("ok|error")) {
      return new Command(line, sql(body), words.get(1).equals("error"));
    }
    if (!words.get(0).equals("query") || !words.get(1).matches("[IRT]+")) {
      throw new IllegalArgumentException("Neither a statement nor a query");
    }
    int rule = body.indexOf("----");
    return new Query(
        line,
        sql(rule < 0 ? body : body.subList(0, rule)),
        words.get(1),
        words.size() > 2 ? Sort.valueOf(words.get(2).toUpperCase(Locale.ROOT)) : Sort.NOSORT,
        words.size() > 3 ? words.get(3) : null,
        rule < 0 ? null : body.subList(rule + 1, body.size()));
  }

  private static String sql(List<String> lines) {
    return String.join("\n", lines.stream().filter(line -> !line.startsWith("#")).toList());
  }
}
