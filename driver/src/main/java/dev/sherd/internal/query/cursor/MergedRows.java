package dev.sherd.internal.query.cursor;

import dev.sherd.internal.backend.Values;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.plan.ReadPlan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Several sorted results as one, holding one row of each. Equal rows come in the order of the
 * inputs.
 */
public final class MergedRows extends ForwardingRows {
  private final List<ShardRows> inputs;
  private final List<ReadPlan.SortKey> keys;
  private final List<Values.SortOrder> orders;
  private final PriorityQueue<Head> heads = new PriorityQueue<>(this::compare);

  private boolean started;

  /** An input, with the sort key of its current row. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared by equals.
  private record Head(int input, ShardRows rows, @Nullable Object[] key) {}

  private MergedRows(
      List<ShardRows> inputs, List<ReadPlan.SortKey> keys, List<Values.SortOrder> orders)
      throws SQLException {
    super(inputs.get(0));
    this.inputs = inputs;
    this.keys = keys;
    this.orders = orders;
    for (int input = 0; input < inputs.size(); input++) {
      advance(new Head(input, inputs.get(input), new Object[keys.size()]));
    }
    current = heads.isEmpty() ? current : heads.element().rows;
  }

  /** Null unless Java can compare every key exactly as the backend does. */
  public static @Nullable MergedRows of(
      List<ShardRows> inputs, List<ReadPlan.SortKey> keys, Values values) throws SQLException {
    List<Values.SortOrder> orders = new ArrayList<>();
    for (ReadPlan.SortKey key : keys) {
      Values.SortOrder order =
          values.sortOrder(inputs.get(0).physical().getMetaData(), key.column(), key.collation());
      if (order == null) {
        return null;
      }
      orders.add(order);
    }
    return new MergedRows(inputs, keys, orders);
  }

  @Override
  public boolean next() throws SQLException {
    if (started && !heads.isEmpty()) {
      advance(heads.remove());
    }
    started = true;
    if (heads.isEmpty()) {
      return false;
    }
    current = heads.element().rows;
    return true;
  }

  private void advance(Head head) throws SQLException {
    if (head.rows.next()) {
      for (int i = 0; i < head.key.length; i++) {
        head.key[i] = orders.get(i).key().read(head.rows.physical());
      }
      heads.add(head);
    }
  }

  private int compare(Head a, Head b) {
    for (int i = 0; i < keys.size(); i++) {
      Object x = a.key[i];
      Object y = b.key[i];
      ReadPlan.SortKey key = keys.get(i);
      if (x == null || y == null) {
        if (x != null || y != null) {
          return (x == null) == key.nullsFirst() ? -1 : 1;
        }
      } else {
        Comparator<Object> comparator = orders.get(i).comparator();
        int order = key.descending() ? comparator.compare(y, x) : comparator.compare(x, y);
        if (order != 0) {
          return order;
        }
      }
    }
    return Integer.compare(a.input, b.input);
  }

  @Override
  public void close() {
    Rows.closeAll(inputs);
  }
}
