package dev.sherd.internal.plan.prune;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.RangeKeys;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.syntax.Operator;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the ranges, and so the shards, that a filter on their key allows. */
public record RangeFilter(Distribution distribution, ValueType type, Filter filter)
    implements ShardFilter {
  private static final String HIGHEST = Character.toString(Character.MAX_CODE_POINT);
  private static final Pattern FIXED_START = Pattern.compile("[^%_\\\\]*");

  @Override
  public void addShards(BitSet shards, PruningContext context) throws SQLException {
    shards.or(ranges(filter, context));
  }

  private BitSet ranges(Filter part, PruningContext context) throws SQLException {
    BitSet ranges = new BitSet();
    if (part instanceof Filter.And and) {
      ranges.or(all());
      for (Filter demand : and.parts()) {
        ranges.and(ranges(demand, context));
      }
    } else if (part instanceof Filter.Or or) {
      for (Filter alternative : or.parts()) {
        ranges.or(ranges(alternative, context));
      }
    } else if (part instanceof Filter.Test test) {
      List<Argument> arguments = test.arguments(context);
      if (arguments == null || (test.operator() != Operator.EQUAL && !type.splitsInOrder())) {
        return all();
      }
      for (Argument argument : arguments) {
        ranges.or(
            test.operator() == Operator.LIKE
                ? like(argument, context)
                : compared(test.operator(), argument, context));
      }
    }
    return ranges;
  }

  private BitSet compared(Operator operator, Argument argument, PruningContext context)
      throws SQLException {
    Object key = type.compared(argument, context.services());
    if (key == null) {
      return new BitSet();
    }
    if (!isComparable(key, context)) {
      return all();
    }
    int range = distribution.rangeOf(key, operator == Operator.LESS && type.keepsOrder());
    return switch (operator) {
      case LESS, LESS_OR_EQUAL -> between(0, range);
      case GREATER, GREATER_OR_EQUAL -> between(range, distribution.splits().size());
      default -> between(range, range);
    };
  }

  private boolean isComparable(Object key, PruningContext context) {
    return !ValueType.UNKNOWN.equals(key)
        && (context.dialect().has(Dialect.Trait.DYNAMIC_TYPES)
            || distribution.splits().stream()
                .limit(1)
                .allMatch(split -> RangeKeys.areOfOneKind(key, split.key())));
  }

  /** The keys that start as the pattern does. */
  private BitSet like(Argument pattern, PruningContext context) throws SQLException {
    String text =
        pattern instanceof Argument.Literal literal
            ? context.dialect().syntax().stringValue(literal.text())
            : pattern instanceof Argument.Bound bound && bound.value() instanceof String value
                ? value
                : null;
    Matcher start = FIXED_START.matcher(text == null ? "" : text);
    // The prefix stops at a space, which may be padding, and at non-ASCII characters, which can
    // sort as several.
    String prefix = start.lookingAt() ? start.group().replaceFirst("(?s)[^!-~].*", "") : "";
    if (prefix.isEmpty()
        || type.category() != ValueType.Category.TEXT
        || !type.weighsEachCharacter()) {
      return all();
    }
    // SQLite's LIKE ignores the case of ASCII letters, whatever the collation.
    boolean anyCase = context.dialect().has(Dialect.Trait.LIKE_IGNORES_ASCII_CASE);
    Object low =
        type.compared(
            Argument.Bound.of(anyCase ? prefix.toUpperCase(Locale.ROOT) : prefix),
            context.services());
    Object high =
        type.compared(
            Argument.Bound.of(anyCase ? prefix.toLowerCase(Locale.ROOT) : prefix),
            context.services());
    if (low == null
        || high == null
        || !isComparable(low, context)
        || !isComparable(high, context)) {
      return all();
    }
    BitSet ranges =
        between(distribution.rangeOf(low, false), distribution.rangeOf(beyond(high), false));
    if (context.dialect().has(Dialect.Trait.DYNAMIC_TYPES)) {
      // A text column can also hold blobs, which LIKE reads as text and which sort into the last
      // range.
      ranges.set(distribution.splits().size());
    }
    return ranges;
  }

  /** A key above all that start with this one. */
  private static Object beyond(Object prefix) {
    if (prefix instanceof ByteBuffer weights) {
      return ByteBuffer.allocate(weights.remaining() + Long.BYTES)
          .put(weights.duplicate())
          .putLong(-1)
          .flip();
    }
    return prefix + HIGHEST + HIGHEST;
  }

  private BitSet all() {
    return between(0, distribution.splits().size());
  }

  private static BitSet between(int first, int last) {
    BitSet ranges = new BitSet();
    ranges.set(first, last + 1);
    return ranges;
  }
}
