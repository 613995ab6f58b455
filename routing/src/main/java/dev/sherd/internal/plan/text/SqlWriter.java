package dev.sherd.internal.plan.text;

import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Argument;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds the text and the arguments of one statement for a shard. */
public final class SqlWriter {
  /** A longer list is not sent twice, and a server reads digits far sooner than parameters. */
  private static final int LONG_LIST = 20;

  private final Dialect dialect;
  private final StringBuilder text = new StringBuilder(128);
  private final List<Argument> arguments = new ArrayList<>();
  private boolean reusable = true;

  public SqlWriter(Dialect dialect) {
    this.dialect = dialect;
  }

  public void text(String more) {
    text.append(more);
  }

  public void argument(Argument argument) {
    if (argument instanceof Argument.Literal literal) {
      reusable = false;
      text.append(literal.text());
    } else if (argument instanceof Argument.Many many) {
      reusable = false;
      list(many.values(), many.asQuery());
    } else {
      text.append(
          argument instanceof Argument.Fetched fetched ? dialect.placeholder(fetched) : "?");
      arguments.add(argument);
    }
  }

  private void list(List<Argument> values, boolean asQuery) {
    String integers = values.size() > LONG_LIST ? integers(values) : null;
    if (integers != null) {
      text.append(dialect.integerList(integers, values.size(), asQuery));
      return;
    }
    text.append(asQuery ? "VALUES (" : "");
    for (int i = 0; i < values.size(); i++) {
      text.append(i == 0 ? "" : asQuery ? "), (" : ", ");
      argument(values.get(i));
    }
    text.append(asQuery ? ")" : "");
  }

  /** Null if any value is something else. */
  private @Nullable String integers(List<Argument> values) {
    StringBuilder digits = new StringBuilder();
    for (Argument value : values) {
      if (!(value instanceof Argument.Fetched fetched && dialect.isInteger(fetched))) {
        return null;
      }
      digits.append(digits.isEmpty() ? "" : ",").append(fetched.value());
    }
    return digits.toString();
  }

  /** Whether more text or arguments could pass a backend's limits. */
  public boolean isLarge() {
    return text.length() > 250_000 || arguments.size() > dialect.mostArguments() / 2;
  }

  public ShardSql finish(int shard, List<String> tables) {
    return new ShardSql(
        shard, text.toString(), arguments, tables, reusable && arguments.size() <= 2000);
  }
}
