package dev.sherd.internal.procedure;

import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.syntax.Program;
import java.sql.SQLException;
import java.util.List;

/** Acts on the values that stand for SQLite's RAISE in the result of a {@link Program.Check}. */
final class RaisedValues {
  private static final int SQLITE_CONSTRAINT = 19;

  private RaisedValues() {}

  /** Whether the first is an IGNORE. Any other is thrown, as sqlite-jdbc would. */
  static boolean ignores(Statements.Result result, StatementContext execution) throws SQLException {
    for (List<Argument.Fetched> row : result.rows()) {
      for (Argument.Fetched cell : row) {
        if (cell.value() instanceof String text && text.startsWith(Program.Check.MARK)) {
          String[] parts = text.substring(Program.Check.MARK.length()).split(" ", 2);
          if (parts[0].equals("IGNORE")) {
            return true;
          }
          SQLException error =
              new SQLException(
                  "[SQLITE_CONSTRAINT_TRIGGER] A RAISE function within a trigger fired, causing the SQL statement to abort ("
                      + parts[1]
                      + ")",
                  null,
                  SQLITE_CONSTRAINT);
          if (parts[0].equals("ROLLBACK") && !execution.transactions().isOwnStatement()) {
            execution.transactions().lose(error);
          }
          throw error;
        }
      }
    }
    return false;
  }
}
