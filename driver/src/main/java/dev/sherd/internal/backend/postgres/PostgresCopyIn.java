package dev.sherd.internal.backend.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.ApiHost;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.util.ByteStreamWriter;

/** A COPY FROM STDIN. Its rows are read, placed, and copied on to their physical tables. */
final class PostgresCopyIn extends PostgresCopy implements CopyIn {
  private static final int CHARACTERS_AT_ONCE = 1 << 16;

  private final int width;
  private final ApiHost.Load load;
  private final CopyReader reader;

  PostgresCopyIn(CopyStatement copy, ApiHost host) throws SQLException {
    this.width = copy.columns().size();
    this.load = host.load(copy.table(), copy.columns());
    this.reader = new CopyReader(copy, load);
  }

  /** Copies rows to one physical table. */
  static long send(Connection physical, String table, Argument.Streamed streamed)
      throws SQLException {
    CopyIn copy =
        physical.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY " + table + " FROM STDIN");
    try {
      StringBuilder text = new StringBuilder();
      for (List<@Nullable Argument> row : streamed.rows()) {
        for (Argument cell : row) {
          Object value = ((Argument.Bound) requireNonNull(cell)).value();
          if (value == null) {
            text.append("\\N");
          } else {
            CopyFormat.writeText(value.toString(), '\t', text);
          }
          text.append('\t');
        }
        text.setCharAt(text.length() - 1, '\n');
        if (text.length() > CHARACTERS_AT_ONCE) {
          flush(text, copy);
        }
      }
      flush(text, copy);
      return copy.endCopy();
    } finally {
      Jdbc.discard(copy.isActive() ? copy::cancelCopy : null);
    }
  }

  private static void flush(StringBuilder text, CopyIn copy) throws SQLException {
    byte[] bytes = text.toString().getBytes(UTF_8);
    copy.writeToCopy(bytes, 0, bytes.length);
    text.setLength(0);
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
