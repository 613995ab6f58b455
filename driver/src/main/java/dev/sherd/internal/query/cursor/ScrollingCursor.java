package dev.sherd.internal.query.cursor;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ReadOnlyResultSet;
import dev.sherd.internal.result.ValuesCursor;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads a result to its end, and remembers where each row lies in the backends' own scrollable
 * results. So a getter converts as the backend's driver does, whichever way the application moves.
 */
public final class ScrollingCursor implements Cursor {
  private final Cursor source;
  private final ResultSetMetaData metaData;
  private final int width;
  private final List<ShardRows> physical = new ArrayList<>();
  private final List<Place[]> rows = new ArrayList<>();
  private int position;

  /** A row of a holder; 0 for a holder of one row that Sherd has computed. */
  private record Place(ResultSet holder, int row) {}

  private ScrollingCursor(Cursor source) throws SQLException {
    this.source = source;
    this.metaData = source.metaData();
    this.width = source.width();
  }

  public static ScrollingCursor of(Cursor source, StatementControl control) throws SQLException {
    ScrollingCursor cursor = null;
    try {
      ScrollingCursor filled = new ScrollingCursor(source);
      cursor = filled;
      long most = control.maxRows() == 0 ? Long.MAX_VALUE : control.maxRows();
      control.keepingOpen(
          filled.physical,
          () -> {
            while (filled.rows.size() < most && source.next()) {
              filled.remember();
            }
          });
      return filled;
    } catch (SQLException | RuntimeException e) {
      Jdbc.discard(cursor == null ? source : cursor);
      throw e;
    }
  }

  @SuppressWarnings("ReferenceEquality") // Most rows have one holder for all their columns.
  private void remember() throws SQLException {
    Place[] places = new Place[width];
    @Nullable Object[] computed = new Object[width];
    for (int i = 0; i < width; i++) {
      ResultSet holder = source.holder(i + 1);
      if (holder instanceof ReadOnlyResultSet) {
        computed[i] = holder.getObject(i + 1);
        places[i] = new Place(ValuesCursor.row(computed), 0);
      } else {
        places[i] =
            i > 0 && places[i - 1].holder == holder
                ? places[i - 1]
                : new Place(holder, holder.getRow());
      }
    }
    rows.add(places);
  }

  public int size() {
    return rows.size();
  }

  /** From 1; 0 is before the first row, and one more than {@link #size} after the last. */
  public int position() {
    return position;
  }

  /** Returns whether it is on a row. */
  public boolean moveTo(long wanted) throws SQLException {
    position = (int) Math.max(0, Math.min(size() + 1, wanted));
    if (position == 0 || position > size()) {
      return false;
    }
    for (Place place : rows.get(position - 1)) {
      if (place.row > 0 && place.holder.getRow() != place.row) {
        place.holder.absolute(place.row);
      }
    }
    return true;
  }

  @Override
  public boolean next() throws SQLException {
    return moveTo(position + 1L);
  }

  @Override
  public ResultSet holder(int column) {
    return rows.get(position - 1)[column - 1].holder;
  }

  @Override
  public int width() {
    return width;
  }

  @Override
  public ResultSetMetaData metaData() {
    return metaData;
  }

  @Override
  public void close() throws SQLException {
    Rows.closeAll(physical);
    source.close();
  }
}
