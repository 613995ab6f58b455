package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.ApiHost;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.sql.SqlState;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.sql.SQLException;
import org.postgresql.copy.CopyIn;
import org.postgresql.util.ByteStreamWriter;

/** A COPY FROM STDIN. Its rows are read, placed, and copied on to their physical tables. */
final class PostgresCopyIn extends PostgresCopy implements CopyIn {

  private final int width;
  private final ApiHost.Load load;
  private final CopyReader reader;

  PostgresCopyIn(CopyStatement copy, ApiHost host) throws SQLException {
    this.width = copy.columns().size();
    this.load = host.load(copy.table(), copy.columns());
    this.reader = new CopyReader(copy, load);
  }

  private void step(SqlTask work) throws SQLException {
    if (!active) {
      throw SqlState.NOT_READY.error("The COPY has ended.");
    }
    try {
      work.run();
    } catch (SQLException | RuntimeException e) {
      cancelCopy();
      throw e;
    }
  }

  @Override
  public void writeToCopy(byte[] data, int offset, int length) throws SQLException {
    step(() -> reader.read(data, offset, offset + length));
  }

  @Override
  public void writeToCopy(ByteStreamWriter from) throws SQLException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      from.writeTo(() -> bytes);
    } catch (IOException e) {
      cancelCopy();
      throw SqlState.BAD_VALUE.error("The data of the COPY could not be read.", e);
    }
    writeToCopy(bytes.toByteArray(), 0, bytes.size());
  }

  /** Nobody can see the rows before the end. */
  @Override
  public void flushCopy() {}

  @Override
  public long endCopy() throws SQLException {
    step(
        () -> {
          reader.end();
          rows = load.finish();
        });
    active = false;
    return rows;
  }

  @Override
  public void cancelCopy() throws SQLException {
    active = false;
    load.cancel();
  }

  @Override
  public int getFieldCount() {
    return width;
  }
}
