package dev.sherd.internal.advisor;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.sql.Syntax;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** Writes the advice as a rules file. All that is not a rule is a comment. */
final class Report {
  private static final int MOST_LISTED = 10;
  private static final int LONGEST_STATEMENT = 160;

  private final StringBuilder text = new StringBuilder();
  private final Namespace namespace;

  Report(Namespace namespace) {
    this.namespace = namespace;
  }

  /** A line break in a name or a statement must not end the comment. */
  private void comment(String format, Object... values) {
    text.append("-- ")
        .append(String.format(Locale.ROOT, format, values).replaceAll("\\R|\\s+", " "))
        .append('\n');
  }

  String alter(Choice choice) {
    ObjectName name = choice.profile().name();
    Syntax syntax = namespace.syntax();
    String schema =
        name.schema().equals(namespace.searchPath().get(0))
            ? ""
            : Choice.plain(name.schema(), syntax) + ".";
    return "ALTER TABLE "
        + schema
        + Choice.plain(name.name(), syntax)
        + " "
        + choice.clauses(syntax);
  }

  void rules(Collection<Choice> choices) {
    comment(
        "Sherd's advice for %d tables. Use it as sherd.rules for new databases, or run its",
        choices.size());
    comment("statements in this order to move the rows of an existing one.");
    for (Choice choice : choices) {
      Profile profile = choice.profile();
      text.append('\n');
      comment(
          profile.rows() == Profile.TOO_MANY
              ? "%s has too many rows to count. %3$s"
              : "%s has %,d rows. %s",
          profile.name(),
          profile.rows(),
          choice.reason());
      if (profile.table().hasStandIn()
          && !profile.table().distribution().toString().equals(choice.distribution().toString())) {
        comment("It is now DISTRIBUTED BY %s.", profile.table().distribution());
      }
      text.append(alter(choice)).append(";\n");
    }
  }

  void forecast(Forecast forecast, List<Usage> statements) {
    text.append('\n');
    List<Families.Link> links = forecast.families().links();
    if (!links.isEmpty()) {
      comment(
          "%d of the %d references between tables would stay on one shard.",
          links.stream().filter(forecast::isLocal).count(), links.size());
    }
    double all = statements.stream().mapToLong(Usage::calls).sum();
    if (all == 0) {
      comment(
          "The server has no statistics of statements on these tables, so the advice rests on keys and sizes.");
      return;
    }
    Map<Forecast.Reach, Long> calls =
        statements.stream()
            .collect(Collectors.groupingBy(forecast::of, Collectors.summingLong(Usage::calls)));
    comment(
        "%.1f%% of the %,.0f statements that the server has counted would stay on one shard,",
        100 * calls.getOrDefault(Forecast.Reach.ONE_SHARD, 0L) / all, all);
    comment(
        "%.1f%% would use a global index on a second, and %.1f%% would visit every shard.",
        100 * calls.getOrDefault(Forecast.Reach.TWO_SHARDS, 0L) / all,
        100 * calls.getOrDefault(Forecast.Reach.EVERY_SHARD, 0L) / all);
    statements.stream()
        .filter(each -> forecast.of(each) == Forecast.Reach.EVERY_SHARD)
        .sorted(Comparator.comparingLong(each -> -each.calls()))
        .limit(MOST_LISTED)
        .forEach(
            each ->
                comment(
                    "Every shard, %.1f%%: %." + LONGEST_STATEMENT + "s",
                    100 * each.calls() / all,
                    each.sql().replaceAll("\\s+", " ")));
  }

  void obstacles(List<String> obstacles) {
    text.append('\n');
    comment(
        obstacles.isEmpty()
            ? "Nothing was found that would block a move."
            : "These would block a move:");
    obstacles.forEach(each -> comment("* %s", each));
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
