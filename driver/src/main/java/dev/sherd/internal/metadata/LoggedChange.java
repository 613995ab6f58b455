package dev.sherd.internal.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.catalog.EntryCodec;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * A schema change as shard 0 records it, so that any JVM can finish or undo it.
 *
 * @param version the catalog version that it makes
 * @param decided false until it has passed on the stand-in, and again while it is being undone
 * @param restore puts shard 0's stand-ins back as they were
 * @param stepwise whether each step reaches all shards before the next, and on servers commits by
 *     itself
 */
public record LoggedChange(
    long version,
    boolean decided,
    SchemaChange.Effects effects,
    List<String> restore,
    boolean stepwise) {
  public LoggedChange(
      long version, boolean decided, SchemaChange.Effects effects, List<String> restore) {
    this(version, decided, effects, restore, false);
  }

  public LoggedChange undecided() {
    return new LoggedChange(version, false, effects, restore, stepwise);
  }

  String stored() {
    List<String> lines =
        new ArrayList<>(
            List.of((decided ? "decided" : "undecided") + (stepwise ? " stepwise" : "")));
    effects.steps().forEach(step -> lines.add("step " + step.stored()));
    effects.undo().forEach(step -> lines.add("undo " + step.stored()));
    effects
        .entries()
        .forEach(entry -> lines.add("entry " + URLEncoder.encode(EntryCodec.encode(entry), UTF_8)));
    restore.forEach(sql -> lines.add("restore " + URLEncoder.encode(sql, UTF_8)));
    return String.join("\n", lines);
  }

  /** From a row with the version and the stored text. */
  static LoggedChange read(ResultSet row) throws SQLException {
    String text = row.getString(2);
    SchemaChange.Effects effects =
        new SchemaChange.Effects(
            lines(text, "step ", Step::fromStored),
            lines(text, "undo ", Step::fromStored),
            lines(text, "entry ", line -> EntryCodec.decode(URLDecoder.decode(line, UTF_8))));
    return new LoggedChange(
        row.getLong(1),
        text.startsWith("decided"),
        effects,
        lines(text, "restore ", line -> URLDecoder.decode(line, UTF_8)),
        text.matches("(?s)\\w+ stepwise.*"));
  }

  private static <T> List<T> lines(String text, String prefix, Function<String, T> reader) {
    return text.lines()
        .filter(line -> line.startsWith(prefix))
        .map(line -> reader.apply(line.substring(prefix.length())))
        .toList();
  }
}
