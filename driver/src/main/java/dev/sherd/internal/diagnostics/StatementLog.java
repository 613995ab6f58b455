package dev.sherd.internal.diagnostics;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts and times a connection's statements, for the observers too. At debug level it logs each.
 */
public final class StatementLog {
  private static final Logger LOG = LoggerFactory.getLogger("dev.sherd.statements");
  private static final int LONGEST_TEXT = 2000;

  private final Statistics statistics;
  private final Syntax syntax;
  private final boolean ofApplication;
  private PlanStep step = PlanStep.OTHER;
  private @Nullable SQLException failure;
  private long started;

  private final BitSet shards = new BitSet();
  private final UnaryOperator<String> hiding = this::withoutValues;

  /** The text with markers for its literals; null if the statement has no plan. */
  private @Nullable String shape;

  private List<Observer.Trace> traces = List.of();

  public StatementLog(Statistics statistics, Syntax syntax, boolean ofApplication) {
    this.statistics = statistics;
    this.syntax = syntax;
    this.ofApplication = ofApplication;
  }

  public void begin() {
    step = PlanStep.OTHER;
    failure = null;
    shape = null;
    shards.clear();
    started = System.nanoTime();
    if (ofApplication && !statistics.observers().isEmpty()) {
      traces = statistics.observers().stream().map(Observer::began).toList();
    }
  }

  /** Only the first counts, since a statement can run others. */
  public void hasShape(String text) {
    shape = shape == null ? text : shape;
  }

  /** The time to give to {@link #called}. */
  public long calling() {
    return traces.isEmpty() ? 0 : System.nanoTime();
  }

  /** From any of the statement's threads: a shard has answered. */
  public void called(int shard, boolean replica, long since) {
    for (int i = 0; i < traces.size(); i++) {
      traces.get(i).called(shard, replica, System.nanoTime() - since);
    }
  }

  public void lookedUpPlan(boolean found) {
    if (ofApplication) {
      statistics.lookedUpPlan(found);
    }
  }

  public void took(PlanStep taken) {
    step = taken.compareTo(step) > 0 ? taken : step;
  }

  public void visits(int shard) {
    shards.set(shard);
  }

  /** Returns the error. */
  public SQLException failed(SQLException error) {
    failure = error;
    return error;
  }

  /**
   * Ends a statement.
   *
   * @param entries how many a batch has; 1 for any other statement
   */
  public void end(String sql, int entries) {
    if (!ofApplication) {
      return;
    }
    long nanos = System.nanoTime() - started;
    statistics.ran(step);
    if (shape != null) {
      statistics.costs().add(shape, hiding, step, shards.cardinality(), nanos);
    }
    if (!traces.isEmpty()) {
      Observer.Ending ending =
          new Observer.Ending(
              () -> withoutValues(sql), step, shards.cardinality(), entries, nanos, failure);
      traces.forEach(trace -> trace.ended(ending));
      traces = List.of();
    }
    if (LOG.isDebugEnabled()) {
      // An error's message may hold values, so only its state is told.
      LOG.debug(
          "{} shards={} ms={}{}{}: {}",
          step,
          shards.stream().mapToObj(String::valueOf).collect(joining(",", "[", "]")),
          String.format(Locale.ROOT, "%.3f", nanos / 1e6),
          entries == 1 ? "" : " entries=" + entries,
          failure == null ? "" : " failed=" + failure.getSQLState() + "/" + failure.getErrorCode(),
          withoutValues(sql));
    }
  }

  /** On one line, with no comment, and a question mark for each literal. */
  private String withoutValues(String sql) {
    StringBuilder text = new StringBuilder();
    try {
      Tokens tokens = Tokens.of(sql, syntax);
      for (int i = 0; i < tokens.size() && text.length() <= LONGEST_TEXT; i++) {
        Token token = tokens.get(i);
        text.append(tokens.gapBefore(i).isEmpty() ? "" : " ")
            .append(token.isLiteral() || token.kind() == Token.Kind.MARKER ? "?" : token.text());
      }
    } catch (SQLException unreadable) {
      return "...";
    }
    return text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "..." : text.toString();
  }

  /** Whether the running statement went to shard 0 as it was, or was not planned at all. */
  public boolean passedThrough() {
    return step == PlanStep.PASS_THROUGH || step == PlanStep.OTHER;
  }
}
