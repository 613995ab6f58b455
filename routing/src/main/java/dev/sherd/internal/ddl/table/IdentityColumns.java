package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.ColocatedKeys;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.ddl.constraint.TableElements;
import dev.sherd.internal.ddl.parse.SequenceOptions;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.keygen.BitReversed;
import dev.sherd.keygen.Ordered;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes an existing column an identity column whose keys never collide with the values that it
 * holds.
 */
public final class IdentityColumns {
  /** Left free above the keys, for those that other JVMs issue until they hear of the change. */
  private static final long HEADROOM = 1_000_000;

  private IdentityColumns() {}

  /**
   * A new identity, which must still pass through {@link #afterExistingKeys}.
   *
   * @param counter the backend's own counter, whose start and increment are kept
   */
  public static Column.Identity create(
      Table table,
      Column column,
      SequenceOptions options,
      boolean always,
      TableFacts.@Nullable NativeKeys counter,
      DdlContext context)
      throws SQLException {
    if (counter != null && !options.reverses(context.reversesByDefault())) {
      options.start = options.start == null ? (Long) counter.start() : options.start;
      options.increment =
          options.increment == null ? (Long) counter.increment() : options.increment;
    }
    Column.Identity identity =
        TableElements.identity(table.name(), column, options, always, context);
    Column.Identity old = column.identity();
    if (old != null && old.sequence().order() instanceof BitReversed) {
      throw SqlState.REFUSED.error(
          "The keys of "
              + column.name()
              + " in "
              + table.name()
              + " are spread over their whole range, so others could collide with them. Keep them bit-reversed.");
    }
    return identity;
  }

  /**
   * Makes ordered keys continue after the table's last one, and bit-reversed keys skip the range in
   * use.
   */
  public static Column.Identity afterExistingKeys(
      Table table, Column column, Column.Identity identity, DdlContext context)
      throws SQLException {
    Sequence sequence = identity.sequence();
    boolean rises = !(sequence.order() instanceof Ordered ordered) || ordered.increment() > 0;
    TableFacts.NativeKeys counter =
        column.identity() != null ? null : context.facts(table.base()).keys().get(column.name());
    Column.Identity old = column.identity();
    long next = old == null ? 1 : context.nextCounter(old.sequence());
    Optional<Long> last =
        Stream.of(
                context.extreme(table, column.name(), rises),
                counter == null ? null : counter.last(),
                old == null || next == 1 ? null : (Long) lastPossible(old.sequence(), next - 1))
            .filter(Objects::nonNull)
            .reduce(rises ? Math::max : Math::min);
    if (!(sequence.order() instanceof BitReversed reversed)) {
      if (last.isPresent()) {
        context.continueAfter(sequence, last.get());
      }
      return identity;
    }
    long largest = -1L >>> (64 - reversed.bits());
    long used = Math.min(largest, Math.max(0, last.orElse(0L)));
    long end = used + Math.min(HEADROOM, (largest - used) / 16);
    return new Column.Identity(
        new Sequence(
            sequence.name(),
            sequence.counter(),
            reversed.skipping(1, Math.max(Math.max(1, end), reversed.skipMax())),
            sequence.cache()),
        identity.always());
  }

  private static long lastPossible(Sequence sequence, long counter) {
    return sequence.order().key(counter) + (sequence.colocated() ? ColocatedKeys.BLOCK - 1 : 0);
  }

  /** The column with an identity in place of any default. */
  public static Column withIdentity(Column column, Column.Identity identity) {
    return column.withFilledDefault("").withFilledDefault(null).withIdentity(identity);
  }
}
