package dev.sherd.internal.query.cursor;

import dev.sherd.internal.exec.Rows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Several results, one after another. */
public class ConcatRows extends ForwardingRows {
  final List<Rows> inputs;
  private int position;

  public ConcatRows(List<? extends Rows> inputs) {
    super(inputs.get(0));
    this.inputs = new ArrayList<>(inputs);
  }

  /** Adds an input after the last has run out, and returns whether there was one. */
  boolean addInput() throws SQLException {
    return false;
  }

  @Override
  public boolean next() throws SQLException {
    while (!current.next()) {
      if (position == inputs.size() - 1 && !addInput()) {
        return false;
      }
      current = inputs.get(++position);
    }
    return true;
  }

  @Override
  public void close() {
    Rows.closeAll(inputs);
  }
}
