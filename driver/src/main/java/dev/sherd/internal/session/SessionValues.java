package dev.sherd.internal.session;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.GeneratedKeys;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.metadata.Counters;
import dev.sherd.internal.plan.SherdFunction;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.LocalSetting;
import dev.sherd.keygen.Ordered;
import dev.sherd.keygen.UuidKeys;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What a connection remembers of its keys and counts, and the functions that read or change it. */
public final class SessionValues {
  private final Session session;
  private final Counters counters;
  private final Map<String, Long> current = new HashMap<>();
  private @Nullable Long lastValue;
  private long lastInserted;
  private long changed;
  private long totalChanged;
  private boolean warnedOfMixedDates;
  private @Nullable List<Diagnostic> conditions;
  private boolean keepsConditions;

  public SessionValues(Session session) {
    this.session = session;
    this.counters = session.cluster().metadata().counters();
  }

  /** Sets the last insert id, unless the key is {@link GeneratedKeys#NONE}. */
  public void inserted(long key) {
    lastInserted = key == GeneratedKeys.NONE ? lastInserted : key;
  }

  public long lastInserted() {
    return lastInserted;
  }

  /** The backend's own sequences may have been used, so lastval() must now be asked of it. */
  public void forgetLastValue() {
    lastValue = null;
  }

  public void forgetSequences() {
    current.clear();
    lastValue = null;
  }

  public boolean hasLastValue() {
    return lastValue != null;
  }

  public void changed(long rows) {
    changed = rows;
    totalChanged += Math.max(0, rows);
  }

  /** Those of the last statement; null if it was passed through. */
  public @Nullable List<Diagnostic> conditions() {
    return conditions;
  }

  /** The running statement only reads them. */
  public void keepConditions() {
    keepsConditions = true;
  }

  /**
   * Notes how a statement has ended, where the backend lets the next one ask.
   *
   * @param count -1 if it returned rows or failed
   */
  public void ended(long count, @Nullable List<Diagnostic> raised) {
    changed = count;
    conditions = keepsConditions ? conditions : raised;
    keepsConditions = false;
  }

  /** True only the first time. */
  public boolean shouldLogMixedDates() {
    boolean first = !warnedOfMixedDates;
    warnedOfMixedDates = true;
    return first;
  }

  public @Nullable Object call(
      SherdFunction function, @Nullable Sequence sequence, List<Argument> operands)
      throws SQLException {
    return switch (function) {
      case NEXT_VALUE -> remember(requireNonNull(sequence), next(sequence));
      case CURRENT_VALUE -> currentValue(requireNonNull(sequence));
      case SET_VALUE -> setValue(requireNonNull(sequence), operands);
      case LAST_VALUE -> lastValue;
      case SEQUENCE_STATE -> state(requireNonNull(sequence));
      case UUID -> UuidKeys.next();
      case SET_CONFIG ->
          setConfig(
              operands.stream().map(operand -> Numbers.text(operand, session.cluster())).toList());
      case LAST_INSERTED_KEY -> lastInserted;
      case CHANGED_ROWS -> changed;
      case TOTAL_CHANGED_ROWS -> totalChanged;
      case TOKEN, BUCKET -> throw new IllegalArgumentException(function + " needs no connection");
    };
  }

  private @Nullable String setConfig(List<String> operands) throws SQLException {
    if (operands.size() != 3) {
      throw SqlState.BAD_VALUE.error("set_config takes a name, a value and whether it is local.");
    }
    Syntax syntax = session.cluster().dialect().syntax();
    boolean local = !operands.get(2).matches("(?i)false|f|0");
    String value =
        operands.get(1).equalsIgnoreCase("null") ? "NULL" : syntax.quoteString(operands.get(1));
    String sql =
        "SELECT set_config("
            + syntax.quoteString(operands.get(0))
            + ", "
            + value
            + ", "
            + local
            + ")";
    ShardConnection any = session.connection(session.home().joinedOrAny(), Access.READ);
    String result =
        any.find(connection -> Jdbc.first(connection, row -> row.getString(1), any.scoped(sql)));
    if (local) {
      session.settings().setLocal(new LocalSetting.Variable(sql, null));
    } else {
      session.settings().set(operands.get(0).toLowerCase(Locale.ROOT), sql);
    }
    return result;
  }

  private long next(Sequence sequence) throws SQLException {
    session.transactions().requireWritable();
    return counters.next(sequence);
  }

  /**
   * The next key of an identity column that fits the session's {@code auto_increment_increment}.
   */
  public long nextKey(Sequence sequence) throws SQLException {
    CatalogView.KeyStep step =
        sequence.order() instanceof Ordered order && order.increment() == 1
            ? session.view().keyStep()
            : CatalogView.KeyStep.ONE;
    try {
      long key = next(sequence);
      while (!step.allows(key)) {
        key = next(sequence);
      }
      return remember(sequence, key);
    } catch (SQLException e) {
      // The backend would go on in an unsigned column.
      boolean unsigned =
          session.cluster().dialect().has(Dialect.Trait.ZERO_ASKS_FOR_KEY)
              && sequence.order() instanceof Ordered order
              && order.limit() == Long.MAX_VALUE;
      throw unsigned && SqlState.SEQUENCE_EXHAUSTED.matches(e)
          ? SqlState.REFUSED.error(
              "Sherd generates no key above " + Long.MAX_VALUE + ". Give the key in the INSERT.", e)
          : e;
    }
  }

  /** Makes this what currval and lastval give. */
  public Long remember(Sequence sequence, Long value) {
    current.put(sequence.counter(), value);
    lastValue = value;
    return value;
  }

  private Long currentValue(Sequence sequence) throws SQLException {
    Long value = current.get(sequence.counter());
    if (value == null) {
      throw SqlState.NOT_READY.error(
          "This connection has taken no value from the sequence of "
              + sequence.name()
              + " yet. Call nextval first.");
    }
    return value;
  }

  /** The highest counter that may have been used; NULL if none has. */
  private @Nullable Long state(Sequence sequence) throws SQLException {
    long next = counters.nextUnleased(sequence);
    return next == 1 ? null : (Long) (next - 1);
  }

  private @Nullable Long setValue(Sequence sequence, List<Argument> operands) throws SQLException {
    Long value =
        operands.isEmpty() ? null : Numbers.whole(operands.get(0), session.cluster(), "setval");
    if (value == null) {
      return null;
    }
    session.transactions().requireWritable();
    boolean used =
        operands.size() < 2
            || !Numbers.text(operands.get(1), session.cluster()).matches("(?i)false|f|0");
    if (!(sequence.order() instanceof Ordered order)
        || order.counterAfter(lastUsed(sequence, order, value, used))
            < counters.nextUnleased(sequence)) {
      throw SqlState.REFUSED.error(
          "setval can only move an ordered sequence forward, or "
              + sequence.name()
              + " could issue a value twice. Use ALTER SEQUENCE ... RESTART, or RESTART COUNTER"
              + " WITH.");
    }
    counters.advancePast(sequence, lastUsed(sequence, order, value, used));
    return used ? remember(sequence, value) : value;
  }

  private static long lastUsed(Sequence sequence, Ordered order, long value, boolean used) {
    return used ? value : value - (sequence.colocated() ? 1 : order.increment());
  }
}
