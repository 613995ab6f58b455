package dev.sherd.internal.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.ClockWords;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a statement from a plan that holds another reading of its literals.
 *
 * <p>PostgreSQL reads a literal such as {@code '2026-01-02 03:04'} or {@code 'now'} once, when it
 * prepares the statement. Its driver finds that plan again by the text, even for another session
 * that has borrowed the connection. So a comment makes the text differ wherever the reading could.
 */
final class PlanKeys {
  private final @Nullable Supplier<String> settings;
  private final String initial;
  private long runs;

  /** Takes null for a backend that needs none of this. */
  PlanKeys(@Nullable Supplier<String> settings) {
    this.settings = settings;
    this.initial = settings == null ? "" : settings.get();
  }

  ShardSql mark(ShardSql sql) {
    if (settings == null) {
      return sql;
    }
    String text = sql.sql();
    int first = firstQuote(text);
    if (first < 0) {
      return sql;
    }
    int last = Math.max(text.lastIndexOf('\''), text.lastIndexOf('$'));
    if (ClockWords.ANY.matcher(text).region(first, last).find()) {
      return withComment(sql, ++runs).once();
    }
    String now = settings.get();
    return now.equals(initial)
        ? sql
        : withComment(sql, UUID.nameUUIDFromBytes(now.getBytes(UTF_8)));
  }

  private static int firstQuote(String text) {
    int quote = text.indexOf('\'');
    int dollar = text.indexOf('$');
    return quote < 0 || dollar < 0 ? Math.max(quote, dollar) : Math.min(quote, dollar);
  }

  private static ShardSql withComment(ShardSql sql, Object key) {
    return new ShardSql(
        sql.shard(),
        "/* " + key + " */ " + sql.sql(),
        sql.arguments(),
        sql.tables(),
        sql.reusable());
  }
}
