package dev.sherd.internal.golden;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.dialect.AnyDialect;
import dev.sherd.internal.sql.Tokens;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Statements with their expected output. Blank lines separate the cases, {@code #} starts a
 * comment, and the indented lines are the output of the statement above them.
 *
 * <p>A case's earlier lines set it up. Each is DDL, {@code @rules} with a rules file's text, or
 * {@code @} with a {@link FakeCluster.Option}. A line that starts with {@code [sqlite mysql]} is
 * for those backends only. {@code @shop} starts from the schema in shop.sql, as every case of a
 * file does whose first line is that.
 *
 * <p>Backends with the same output share it. So that they often can, names are shown in double
 * quotes and without PostgreSQL's default schema, unless the case says {@code @verbatim}.
 */
record GoldenFile(Path path, boolean inShop, List<Case> cases) {
  static final Path ROOT = Path.of("src/test/resources/dev/sherd/internal/golden");

  private static final String SHOP = "@shop";
  private static final List<AnyDialect> BACKENDS =
      List.of(AnyDialect.SQLITE, AnyDialect.POSTGRESQL, AnyDialect.MARIADB, AnyDialect.MYSQL);
  private static final Map<AnyDialect, FakeCluster> SHOPS = new EnumMap<>(AnyDialect.class);

  /** The lines of one case: those that were typed, comments among them, and its output. */
  record Case(List<String> input, List<String> expected) {
    String statement() {
      return input.get(input.size() - 1);
    }
  }

  static GoldenFile read(Path path) throws IOException {
    List<String> blocks = List.of(Files.readString(path).strip().split("\n\n+", -1));
    boolean inShop = blocks.get(0).equals(SHOP);
    return new GoldenFile(
        path,
        inShop,
        blocks.stream()
            .skip(inShop ? 1 : 0)
            .map(
                block ->
                    new Case(
                        block.lines().filter(line -> !line.startsWith(" ")).toList(),
                        block.lines().filter(line -> line.startsWith(" ")).toList()))
            .toList());
  }

  /** Replaces the expected output by the actual one. */
  void update() throws IOException, SQLException {
    List<String> blocks = new ArrayList<>(inShop ? List.of(SHOP) : List.of());
    for (Case each : cases) {
      blocks.add(String.join("\n", each.input) + "\n" + String.join("\n", actual(each)));
    }
    Files.writeString(path, String.join("\n\n", blocks) + "\n");
  }

  List<String> actual(Case each) throws IOException, SQLException {
    Map<List<String>, List<String>> backendsByOutput = new LinkedHashMap<>();
    for (AnyDialect backend : BACKENDS) {
      if (textFor(backend, each.statement()) != null) {
        backendsByOutput
            .computeIfAbsent(output(each, backend), output -> new ArrayList<>())
            .add(label(backend));
      }
    }
    List<String> lines = new ArrayList<>();
    boolean shared = backendsByOutput.size() == 1;
    backendsByOutput.forEach(
        (output, backends) -> {
          if (!shared) {
            lines.add("  [" + String.join(" ", backends) + "]");
          }
          output.forEach(line -> lines.add((shared ? "  " : "    ") + line));
        });
    return lines;
  }

  private List<String> output(Case each, AnyDialect backend) throws IOException, SQLException {
    FakeCluster cluster =
        inShop || each.input.contains(SHOP) ? shop(backend).copy() : new FakeCluster(backend);
    setUp(cluster, backend, each.input.subList(0, each.input.size() - 1));
    Printout out = new Printout();
    try {
      run(requireNonNull(textFor(backend, each.statement())), cluster, out);
    } catch (SQLException e) {
      return List.of("Error " + e.getSQLState() + ": " + e.getMessage());
    }
    return each.input.contains("@verbatim")
        ? out.lines()
        : out.lines().stream()
            .map(line -> line.replace('`', '"').replace("\"public\".", ""))
            .toList();
  }

  private static FakeCluster shop(AnyDialect backend) throws IOException, SQLException {
    FakeCluster shop = SHOPS.get(backend);
    if (shop == null) {
      shop = new FakeCluster(backend);
      setUp(shop, backend, Files.readAllLines(ROOT.resolve("shop.sql")));
      SHOPS.put(backend, shop);
    }
    return shop;
  }

  private static void setUp(FakeCluster cluster, AnyDialect backend, List<String> lines)
      throws SQLException {
    for (String line : lines) {
      String text = textFor(backend, line);
      if (text == null || text.matches("|#.*|--.*|@shop|@verbatim")) {
        continue;
      }
      if (text.startsWith("@rules ")) {
        cluster.setRules(text.substring("@rules ".length()));
      } else if (text.startsWith("@")) {
        cluster.set(FakeCluster.Option.valueOf(text.substring(1).toUpperCase(Locale.ROOT)));
      } else {
        run(text, cluster, new Printout());
      }
    }
  }

  private static void run(String sql, FakeCluster cluster, Printout out) throws SQLException {
    Tokens statement = cluster.namespace().lex(sql);
    if (!new DdlPrinter(cluster, out).print(statement)) {
      new PlanPrinter(cluster, out).print(statement);
    }
  }

  /** The line without its list of backends; null if this backend is not among them. */
  private static @Nullable String textFor(AnyDialect backend, String line) {
    if (!line.startsWith("[")) {
      return line;
    }
    int end = line.indexOf(']');
    List<AnyDialect> listed =
        Stream.of(line.substring(1, end).split(" "))
            .map(name -> AnyDialect.valueOf(name.toUpperCase(Locale.ROOT)))
            .toList();
    return listed.contains(backend) ? line.substring(end + 2) : null;
  }

  private static String label(AnyDialect backend) {
    return backend.name().toLowerCase(Locale.ROOT);
  }
}
