package dev.sherd.internal.ddl.parse;

import dev.sherd.internal.catalog.ColocatedKeys;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.keygen.BitReversed;
import dev.sherd.keygen.KeyOrder;
import dev.sherd.keygen.Ordered;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The options of a sequence or an identity column, as they were typed. Null is not given. */
public final class SequenceOptions {
  public @Nullable Boolean reversed;
  public boolean colocated;
  public @Nullable Long start;
  public @Nullable Long increment;
  @Nullable Long min;
  @Nullable Long max;
  @Nullable Long cache;
  public @Nullable Long counter;
  @Nullable Long skipMin;
  @Nullable Long skipMax;
  public @Nullable String type;
  public boolean restarts;
  public @Nullable Long restartAt;
  public @Nullable Long origin;
  private boolean unbounded;
  private final StringBuilder standard = new StringBuilder();

  /** Reads up to a closing parenthesis or the end. */
  public static SequenceOptions read(TokenReader in) throws SQLException {
    SequenceOptions options = new SequenceOptions();
    while (!in.atEnd() && !in.sees(")")) {
      options.readOne(in);
      in.accept(",");
    }
    return options;
  }

  public void readOne(TokenReader in) throws SQLException {
    int from = in.position();
    boolean sherds = readBitReversed(in);
    if (!sherds && !readStandard(in)) {
      throw in.unexpected(
          "a sequence option, such as BIT_REVERSED_POSITIVE, SKIP RANGE or START WITH");
    }
    if (!sherds) {
      standard.append(' ').append(in.tokens().text(in.since(from)));
    }
  }

  /** The options that the backend knows, as they were typed, each after a space. */
  public String standard() {
    return standard.toString();
  }

  private boolean readBitReversed(TokenReader in) throws SQLException {
    if (in.sees("BIT_REVERSED_POSITIVE") || in.sees("ORDERED")) {
      reversed = in.next().is("BIT_REVERSED_POSITIVE");
    } else if (in.accept("COLOCATED")) {
      colocated = true;
    } else if (in.accept("SKIP", "RANGE")) {
      skipMin = in.integer();
      in.accept(",");
      skipMax = in.integer();
    } else if (in.accept("NO", "SKIP", "RANGE")) {
      skipMin = 0L;
      skipMax = 0L;
    } else if (in.accept("START", "COUNTER") || in.accept("RESTART", "COUNTER")) {
      in.accept("WITH");
      counter = in.integer();
    } else if (in.accept("OPTIONS", "(") || in.accept("SET", "OPTIONS", "(")) {
      do {
        readNamed(in);
      } while (in.accept(","));
      in.expect(")");
    } else {
      return false;
    }
    return true;
  }

  private void readNamed(TokenReader in) throws SQLException {
    if (in.accept("SEQUENCE_KIND", "=")) {
      String kind = in.peek().kind() == Token.Kind.STRING ? in.string() : in.name();
      if (!kind.equalsIgnoreCase("bit_reversed_positive")) {
        throw SqlState.BAD_DEFINITION.error(
            "The sequence_kind '" + kind + "' is not known. Use 'bit_reversed_positive'.");
      }
      reversed = true;
    } else if (in.accept("SKIP_RANGE_MIN", "=")) {
      skipMin = in.accept("NULL") ? 0 : in.integer();
    } else if (in.accept("SKIP_RANGE_MAX", "=")) {
      skipMax = in.accept("NULL") ? 0 : in.integer();
    } else if (in.accept("START_WITH_COUNTER", "=")) {
      counter = in.integer();
    } else {
      throw in.unexpected("sequence_kind, skip_range_min, skip_range_max or start_with_counter");
    }
  }

  private boolean readStandard(TokenReader in) throws SQLException {
    if (in.accept("START")) {
      start = number(in, "WITH");
    } else if (in.accept("RESTART")) {
      restarts = true;
      restartAt =
          in.sees("WITH") || in.sees("=") || in.sees("-") || in.peek().isLiteral()
              ? (Long) number(in, "WITH")
              : null;
    } else if (in.accept("INCREMENT")) {
      increment = number(in, "BY");
    } else if (in.accept("MINVALUE")) {
      min = number(in, "=");
    } else if (in.accept("MAXVALUE")) {
      max = number(in, "=");
    } else if (in.accept("CACHE")) {
      cache = number(in, "=");
    } else if (in.accept("NOCACHE") || in.accept("NO", "CACHE")) {
      cache = 1L;
    } else if (in.accept("AS")) {
      type = in.name();
    } else if (in.accept("OWNED", "BY")
        || in.accept("ENGINE", "=")
        || in.accept("SEQUENCE", "NAME")) {
      in.qualifiedName();
    } else if (in.sees("CYCLE")) {
      throw SqlState.REFUSED.error(
          "A sequence with CYCLE would issue values twice. Leave CYCLE out.");
    } else {
      unbounded |= in.sees("NOMAXVALUE") || in.sees("NO", "MAXVALUE");
      return in.acceptAny("NOMINVALUE", "NOMAXVALUE", "NOCYCLE")
          || (in.accept("NO") && in.acceptAny("MINVALUE", "MAXVALUE", "CYCLE"));
    }
    return true;
  }

  private static long number(TokenReader in, String noise) throws SQLException {
    in.acceptAny(noise, "=");
    return in.integer();
  }

  boolean asksForBitReversed() {
    return reversed == null ? hasReversedOptions() : reversed;
  }

  private boolean hasReversedOptions() {
    return counter != null || skipMin != null || skipMax != null;
  }

  private boolean hasOrderedOptions() {
    return start != null || increment != null || min != null || max != null || restarts;
  }

  /** Whether any option is one of Sherd's extensions, which no backend accepts. */
  public boolean hasSherdOption() {
    return reversed != null || colocated || hasReversedOptions();
  }

  public boolean reverses(boolean byDefault) {
    return reversed != null
        ? reversed
        : hasReversedOptions() || (byDefault && !colocated && !hasOrderedOptions());
  }

  /**
   * A new sequence.
   *
   * @param bits those of a positive value of its type
   */
  public Sequence sequence(ObjectName name, boolean reverses, int bits, int defaultCache)
      throws SQLException {
    long largest = -1L >>> (64 - bits);
    try {
      KeyOrder order;
      if (colocated) {
        order = blocks(reverses, bits);
      } else if (reverses) {
        order = alter(new BitReversed(bits, 1, 0, 0));
      } else {
        long step = Objects.requireNonNullElse(increment, 1L);
        long low = Objects.requireNonNullElse(min, step > 0 ? 1 : -largest - 1);
        long high = Objects.requireNonNullElse(max, step > 0 ? largest : -1);
        order = alter(new Ordered(step > 0 ? low : high, step, step > 0 ? high : low));
      }
      return new Sequence(
          name, Sequence.newCounter(), order, cache(defaultCache), origin, colocated);
    } catch (IllegalArgumentException e) {
      throw invalid(name, e);
    }
  }

  private Ordered blocks(boolean reverses, int bits) {
    if (bits < Long.SIZE - 1) {
      throw new IllegalArgumentException("COLOCATED keys need a bigint");
    }
    if (reverses || (increment != null && increment != 1)) {
      throw new IllegalArgumentException(
          "COLOCATED keys are neither bit-reversed nor evenly spaced");
    }
    long limit =
        max == null
            ? ColocatedKeys.LAST_BLOCK
            : Math.min(ColocatedKeys.LAST_BLOCK, max - ColocatedKeys.BLOCK);
    return new Ordered(
        Objects.requireNonNullElse(start, Objects.requireNonNullElse(min, 1L)),
        ColocatedKeys.BLOCK,
        limit);
  }

  /** Throws {@link IllegalArgumentException} if they would make keys colocated, or spoil such. */
  public void requireKindOf(Sequence old) {
    if (colocated && !old.colocated()) {
      throw new IllegalArgumentException(
          "only a new sequence, or SET GENERATED ... AS IDENTITY, can be COLOCATED");
    }
    if (old.colocated() && (increment != null || max != null || unbounded || type != null)) {
      throw new IllegalArgumentException("the step and the limit of COLOCATED keys are fixed");
    }
  }

  /**
   * The order with these options applied.
   *
   * @throws IllegalArgumentException if they do not fit it
   */
  public KeyOrder alter(KeyOrder order) {
    if (order instanceof BitReversed old) {
      if (increment != null && increment != 1) {
        throw new IllegalArgumentException(
            "the numbers next to a bit-reversed key are not reserved, so INCREMENT BY and a pooled optimizer would give duplicates."
                + " In Hibernate, use allocationSize = 1 or @BitReversedId");
      }
      // Hibernate writes START WITH 1 INCREMENT BY 1 before any options.
      if ((start != null && start != 1)
          || min != null
          || max != null
          || restarts
          || Boolean.FALSE.equals(reversed)) {
        throw new IllegalArgumentException(
            "bit-reversed keys have no order, so they take only SKIP RANGE and START COUNTER WITH");
      }
      if ((skipMin == null) != (skipMax == null)) {
        throw new IllegalArgumentException(
            "skip_range_min and skip_range_max must be given together");
      }
      return new BitReversed(
          old.bits(),
          Objects.requireNonNullElse(counter, old.firstCounter()),
          Objects.requireNonNullElse(skipMin, old.skipMin()),
          Objects.requireNonNullElse(skipMax, old.skipMax()));
    }
    if (hasReversedOptions() || Boolean.TRUE.equals(reversed)) {
      throw new IllegalArgumentException(
          "SKIP RANGE and COUNTER are for BIT_REVERSED_POSITIVE sequences, and this one is"
              + " ordered");
    }
    Ordered old = (Ordered) order;
    long step = Objects.requireNonNullElse(increment, old.increment());
    long limit = (step > 0) == (old.increment() > 0) ? old.limit() : step > 0 ? Long.MAX_VALUE : 1;
    limit = unbounded && step > 0 ? Long.MAX_VALUE : limit;
    return new Ordered(
        Objects.requireNonNullElse(start, old.start()),
        step,
        Objects.requireNonNullElse(step > 0 ? max : min, limit));
  }

  /** A limit that was only that of the old type follows the new one. */
  public void widen(KeyOrder old, int bits) {
    if (max == null
        && old instanceof Ordered ordered
        && ordered.increment() > 0
        && Set.of((long) Short.MAX_VALUE, (long) Integer.MAX_VALUE, Long.MAX_VALUE)
            .contains(ordered.limit())) {
      max = -1L >>> (64 - bits);
    }
  }

  public int cache(int otherwise) {
    return cache == null ? otherwise : (int) Math.max(1, Math.min(1 << 20, cache));
  }

  public static SQLException invalid(ObjectName name, IllegalArgumentException cause) {
    return SqlState.BAD_DEFINITION.error(
        "The key options of " + name + " do not fit: " + cause.getMessage() + ".", cause);
  }
}
