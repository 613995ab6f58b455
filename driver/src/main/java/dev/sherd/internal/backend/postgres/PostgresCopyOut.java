package dev.sherd.internal.backend.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.backend.Jdbc;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOut;

/**
 * A COPY TO STDOUT, which streams a query. A plain statement gives each value as the server prints
 * it.
 */
final class PostgresCopyOut extends PostgresCopy implements CopyOut {
  private static final int FETCH_SIZE = 2000;

  private final CopyFormat format;
  private final Statement statement;
  private final ResultSet result;
  private final List<String> labels = new ArrayList<>();
  private final boolean[] quoted;
  private boolean headerDue;
  private long read;

  PostgresCopyOut(CopyStatement copy, Connection logical) throws SQLException {
    this.format = copy.format();
    this.headerDue = format.header;
    this.statement = logical.createStatement();
    try {
      statement.setFetchSize(FETCH_SIZE);
      this.result = statement.executeQuery(copy.query());
      for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
        labels.add(result.getMetaData().getColumnLabel(column));
      }
      this.quoted = format.forces("FORCE_QUOTE", labels);
    } catch (SQLException e) {
      Jdbc.discard(statement);
      throw e;
    }
  }

  @Override
  public byte @Nullable [] readFromCopy() throws SQLException {
    boolean header = headerDue;
    headerDue = false;
    if (!active || (!header && !result.next())) {
      rows = read;
      cancelCopy();
      return null;
    }
    StringBuilder line = new StringBuilder();
    for (int i = 0; i < labels.size(); i++) {
      line.append(i == 0 ? "" : format.delimiter);
      format.write(
          header ? labels.get(i) : result.getString(i + 1),
          !header && quoted[i],
          labels.size() == 1,
          line);
    }
    read += header ? 0 : 1;
    return line.append('\n').toString().getBytes(UTF_8);
  }

  @Override
  public byte @Nullable [] readFromCopy(boolean block) throws SQLException {
    return readFromCopy();
  }

  @Override
  public void cancelCopy() throws SQLException {
    active = false;
    statement.close();
  }

  @Override
  public int getFieldCount() {
    return labels.size();
  }
}
