package dev.sherd.internal.backend.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.RowStream;
import dev.sherd.internal.sql.Argument;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** A COPY into one physical table. */
final class CopyWriter implements RowStream {
  private static final int CHARACTERS_AT_ONCE = 1 << 16;

  private final CopyIn copy;
  private final StringBuilder text = new StringBuilder();

  CopyWriter(Connection physical, String table) throws SQLException {
    copy = physical.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY " + table + " FROM STDIN");
  }

  @Override
  public void write(Argument.Streamed streamed) throws SQLException {
    for (List<@Nullable Argument> row : streamed.rows()) {
      for (Argument cell : row) {
        Object value =
            cell instanceof Argument.Fetched fetched
                ? fetched.value()
                : ((Argument.Bound) requireNonNull(cell)).value();
        if (value == null) {
          text.append("\\N");
        } else {
          CopyFormat.writeText(value.toString(), '\t', text);
        }
        text.append('\t');
      }
      text.setCharAt(text.length() - 1, '\n');
      if (text.length() > CHARACTERS_AT_ONCE) {
        send();
      }
    }
    send();
    copy.flushCopy();
  }

  private void send() throws SQLException {
    byte[] bytes = text.toString().getBytes(UTF_8);
    copy.writeToCopy(bytes, 0, bytes.length);
    text.setLength(0);
  }

  @Override
  public long end() throws SQLException {
    return copy.endCopy();
  }

  @Override
  public void cancel() {
    Jdbc.discard(copy.isActive() ? copy::cancelCopy : null);
  }
}
