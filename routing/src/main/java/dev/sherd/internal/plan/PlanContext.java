package dev.sherd.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.prune.Operand;
import dev.sherd.internal.plan.prune.PruningContext;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.ClockWords;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The arguments of one run of a plan. A computed one is computed once, when first needed. */
public final class PlanContext implements PruningContext {
  private final PlanServices services;
  private final @Nullable PlanContext outer;
  private final int first;
  private final List<Value> values;
  private final @Nullable Argument[] arguments;
  private @Nullable IdentityHashMap<Value, Argument> evaluated;
  private @Nullable Map<ClockReading, List<Argument>> times;

  public PlanContext(PlanServices services, Argument[] given) {
    this(services, null, 0, List.of(), given);
  }

  private PlanContext(
      PlanServices services,
      @Nullable PlanContext outer,
      int first,
      List<Value> values,
      @Nullable Argument[] arguments) {
    this.services = services;
    this.outer = outer;
    this.first = first;
    this.values = values;
    this.arguments = arguments;
  }

  /** Adds computed arguments, from the given index on. */
  public PlanContext computing(int from, List<Value> more) {
    return more.isEmpty()
        ? this
        : new PlanContext(services, this, from, more, new Argument[more.size()]);
  }

  /** Adds known arguments, from the given index on. */
  public PlanContext with(int from, Argument... more) {
    return new PlanContext(services, this, from, List.of(), more);
  }

  @Override
  public PlanServices services() {
    return services;
  }

  @Override
  public Dialect dialect() {
    return services.namespace().dialect();
  }

  @Override
  public Ring ring() {
    return services.namespace().catalog().ring();
  }

  @Override
  public Argument argument(int index) throws SQLException {
    if (outer != null && index < first) {
      return outer.argument(index);
    }
    Argument argument = arguments[index - first];
    if (argument == null) {
      argument = compute(values.get(index - first));
      arguments[index - first] = argument;
    }
    return argument;
  }

  @Override
  public Argument given(int index) {
    return requireNonNull(arguments[index]);
  }

  @Override
  public Argument resolve(Operand operand) throws SQLException {
    Value value = (Value) operand;
    return value instanceof Value.Evaluated ? remembered(value) : compute(value);
  }

  private Argument remembered(Value value) throws SQLException {
    IdentityHashMap<Value, Argument> known =
        evaluated == null ? new IdentityHashMap<>() : evaluated;
    evaluated = known;
    Argument argument = known.get(value);
    if (argument == null) {
      argument = compute(value);
      known.put(value, argument);
    }
    return argument;
  }

  /** It is kept with the statement's computed arguments, so that all its rows share it. */
  private List<Argument> read(ClockReading reading) throws SQLException {
    if (outer != null && !reading.gives(values)) {
      return outer.read(reading);
    }
    Map<ClockReading, List<Argument>> known = times == null ? new HashMap<>() : times;
    times = known;
    List<Argument> row = known.get(reading);
    if (row == null) {
      row = services.firstRow(reading.query(this), this);
      known.put(reading, row);
    }
    return row;
  }

  /** The value, computed anew. */
  public Argument compute(Value value) throws SQLException {
    if (value instanceof Value.Given given) {
      return argument(given.index());
    }
    if (value instanceof Value.Fixed fixed) {
      return fixed.argument();
    }
    if (value instanceof Value.Evaluated expression) {
      List<Argument> row = services.firstRow(expression.query(), this);
      return row.isEmpty() ? Argument.Bound.of(null) : row.get(0);
    }
    if (value instanceof Value.Clock time) {
      return read(time.reading()).get(time.column());
    }
    if (value instanceof Value.Spelt spelt) {
      Argument given = compute(spelt.inner());
      return given instanceof Argument.Fetched fetched && fetched.value() instanceof String text
          ? new Argument.Literal(
              dialect().placeholder(fetched).replace("?", dialect().syntax().quoteString(text)))
          : given;
    }
    if (value instanceof Value.NoClockWord checked) {
      return ClockWords.requireNone(compute(checked.inner()));
    }
    if (value instanceof Value.Once once) {
      return outer == null ? remembered(once.inner()) : outer.compute(once);
    }
    if (value instanceof Value.Scoped scoped) {
      return computing(0, scoped.operands()).compute(scoped.inner());
    }
    Value.Call call = (Value.Call) value;
    List<Argument> operands = new ArrayList<>(call.operands().size());
    for (Value operand : call.operands()) {
      operands.add(compute(operand));
    }
    return call(call, operands, List.of());
  }

  /**
   * Calls one of Sherd's functions.
   *
   * @param types those of the operands that are columns, so that they hash as they are placed
   */
  public Argument call(Value.Call call, List<Argument> operands, List<Optional<ValueType>> types)
      throws SQLException {
    if (!call.function().hashes()) {
      return services.call(call.function(), call.sequence(), operands);
    }
    List<@Nullable Object> key = new ArrayList<>();
    for (int i = 0; i < operands.size(); i++) {
      ValueType type = i < types.size() ? types.get(i).orElse(null) : null;
      key.add(
          type == null
              ? dialect().canonical(operands.get(i), services)
              : type.stored(operands.get(i), services));
    }
    long token = KeyTokens.ofColumns(key);
    return Argument.Bound.of(
        call.function() == SherdFunction.TOKEN ? token : (long) Ring.bucketOf(token));
  }
}
