package dev.sherd.benchmarks.tpch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;

/** The texts of the 22 queries. */
final class Queries {
  private Queries() {}

  static List<String> of(Dialect dialect, double scale) throws IOException {
    try (InputStream in = requireNonNull(Queries.class.getResourceAsStream("queries.sql"))) {
      String script =
          new String(in.readAllBytes(), UTF_8)
              .replaceAll("(?m)^--.*$", "")
              .replaceAll("YEAR\\((\\w+)\\)", dialect.yearOf("$1"))
              .replace(":scale", BigDecimal.valueOf(scale).toPlainString());
      return Stream.of(script.strip().split(";")).map(String::strip).toList();
    }
  }
}
