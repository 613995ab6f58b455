package dev.sherd.internal.jdbc;

import dev.sherd.internal.query.cursor.ScrollingCursor;
import java.sql.SQLException;

/** A result of {@code TYPE_SCROLL_INSENSITIVE}. */
final class ScrollableResultSet extends CursorResultSet {
  private final ScrollingCursor rows;

  ScrollableResultSet(ScrollingCursor rows, LogicalStatement statement) {
    super(rows, statement, 0, statement.maxFieldSize());
    this.rows = rows;
  }

  private boolean moveTo(long row) throws SQLException {
    checkOpen();
    return moved(rows.moveTo(row));
  }

  private boolean isAt(int row) throws SQLException {
    checkOpen();
    return rows.size() > 0 && rows.position() == row;
  }

  @Override
  public int getType() throws SQLException {
    checkOpen();
    return TYPE_SCROLL_INSENSITIVE;
  }

  @Override
  public void setFetchDirection(int hint) throws SQLException {
    super.setFetchDirection(hint == FETCH_REVERSE || hint == FETCH_UNKNOWN ? FETCH_FORWARD : hint);
  }

  @Override
  public boolean next() throws SQLException {
    return relative(1);
  }

  @Override
  public boolean previous() throws SQLException {
    return relative(-1);
  }

  @Override
  public boolean relative(int count) throws SQLException {
    return moveTo((long) rows.position() + count);
  }

  @Override
  public boolean absolute(int row) throws SQLException {
    return moveTo(row < 0 ? rows.size() + 1L + row : row);
  }

  @Override
  public boolean first() throws SQLException {
    return absolute(1);
  }

  @Override
  public boolean last() throws SQLException {
    return absolute(-1);
  }

  @Override
  public void beforeFirst() throws SQLException {
    moveTo(0);
  }

  @Override
  public void afterLast() throws SQLException {
    moveTo(Long.MAX_VALUE);
  }

  @Override
  public boolean isBeforeFirst() throws SQLException {
    return isAt(0);
  }

  @Override
  public boolean isFirst() throws SQLException {
    return isAt(1);
  }

  @Override
  public boolean isLast() throws SQLException {
    return isAt(rows.size());
  }

  @Override
  public boolean isAfterLast() throws SQLException {
    return isAt(rows.size() + 1);
  }

  @Override
  public int getRow() throws SQLException {
    checkOpen();
    return rows.position() > rows.size() ? 0 : rows.position();
  }
}
