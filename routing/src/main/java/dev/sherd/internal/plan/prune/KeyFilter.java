package dev.sherd.internal.plan.prune;

import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the keys that a filter allows. The work stays bounded: where it would grow, the answer is
 * widened instead.
 *
 * @param types of the key's columns
 * @param filter holds only equalities
 */
public record KeyFilter(List<ValueType> types, Filter filter) implements ShardFilter {
  private static final int MOST_COMBINATIONS = 100_000;
  private static final Object ANY = ValueType.UNKNOWN;

  @Override
  public void addShards(BitSet shards, PruningContext context) throws SQLException {
    Ring ring = context.ring();
    for (List<Object> key : keys(filter, context)) {
      if (key.contains(ANY)) {
        ring.addOwners(shards);
        return;
      }
      shards.set(ring.shardOf(KeyTokens.ofColumns(new ArrayList<>(key))));
    }
  }

  /** Whether every matching row has this value in the given column already. */
  public boolean requiresValue(int column, Argument value, PruningContext context)
      throws SQLException {
    Object stored = types.get(column).stored(value, context.services());
    return keys(filter, context).stream().allMatch(key -> key.get(column).equals(stored));
  }

  /**
   * Whether all matching rows have one and the same key. It counts values and not canonical keys,
   * since unequal values can share one of those.
   */
  public boolean allowsOneKey(PruningContext context) throws SQLException {
    BitSet pinned = new BitSet();
    addPinned(filter, pinned, context);
    return pinned.cardinality() == types.size();
  }

  private void addPinned(Filter part, BitSet columns, PruningContext context) throws SQLException {
    if (part instanceof Filter.And and) {
      for (Filter demand : and.parts()) {
        addPinned(demand, columns, context);
      }
    } else if (part instanceof Filter.Test test) {
      List<Argument> arguments = test.arguments(context);
      if (arguments != null && arguments.size() == 1 && !keys(test, context).contains(anyKey())) {
        columns.set(test.column());
      }
    }
  }

  /** Each key has ANY where its column is free. */
  private Set<List<Object>> keys(Filter part, PruningContext context) throws SQLException {
    if (part instanceof Filter.Test test) {
      return keys(test, context);
    }
    if (part instanceof Filter.Or or) {
      Set<List<Object>> union = new HashSet<>();
      for (Filter alternative : or.parts()) {
        union.addAll(keys(alternative, context));
      }
      return union.contains(anyKey()) ? Set.of(anyKey()) : union;
    }
    Set<List<Object>> keys = Set.of(anyKey());
    for (Filter demand : ((Filter.And) part).parts()) {
      keys = intersect(keys, keys(demand, context));
    }
    return keys;
  }

  private Set<List<Object>> keys(Filter.Test test, PruningContext context) throws SQLException {
    List<Argument> arguments = test.arguments(context);
    if (arguments == null) {
      return Set.of(anyKey());
    }
    Set<List<Object>> keys = new HashSet<>();
    for (Argument argument : arguments) {
      Object value = types.get(test.column()).compared(argument, context.services());
      if (ANY.equals(value)) {
        return Set.of(anyKey());
      }
      if (value != null) {
        List<Object> key = new ArrayList<>(anyKey());
        key.set(test.column(), value);
        keys.add(key);
      }
    }
    return keys;
  }

  private Set<List<Object>> intersect(Set<List<Object>> some, Set<List<Object>> others) {
    if (some.contains(anyKey()) || others.contains(anyKey())) {
      return some.contains(anyKey()) ? others : some;
    }
    if (types.size() == 1) {
      return some.stream().filter(others::contains).collect(Collectors.toSet());
    }
    if ((long) some.size() * others.size() > MOST_COMBINATIONS) {
      return some.size() < others.size() ? some : others;
    }
    Set<List<Object>> merged = new HashSet<>();
    for (List<Object> a : some) {
      others.forEach(b -> merge(a, b).ifPresent(merged::add));
    }
    return merged;
  }

  private static Optional<List<Object>> merge(List<Object> a, List<Object> b) {
    List<Object> merged = new ArrayList<>(a);
    for (int i = 0; i < a.size(); i++) {
      if (ANY.equals(a.get(i))) {
        merged.set(i, b.get(i));
      } else if (!ANY.equals(b.get(i)) && !a.get(i).equals(b.get(i))) {
        return Optional.empty();
      }
    }
    return Optional.of(merged);
  }

  private List<Object> anyKey() {
    return Collections.nCopies(types.size(), ANY);
  }
}
