package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives a parameter the collation and the type that a variable of stored code would have. */
record MySqlVariables(boolean mariaDb) {
  private static final Pattern COLLATE = Pattern.compile("(?i)\\bCOLLATE\\s+`?(\\w+)`?\\s*$");

  /** The one that a declaration names, or else the column's; empty if it has none. */
  static String collation(Column column) {
    Matcher named = COLLATE.matcher(column.type());
    return named.find() ? named.group(1) : column.collation();
  }

  String asColumn(String marker, Column column, Dialect.Operand operand) throws SQLException {
    String type = MySqlTypeName.of(column.type()).name();
    if ((type.matches("enum|set") && operand.asNumber())
        || (column.type().contains("zerofill") && operand.function().startsWith("CONCAT"))) {
      throw SqlState.REFUSED.error(
          "Code that Sherd runs has only the plain value of "
              + column.name()
              + ", and not its type "
              + column.type()
              + ". Compare an ENUM or SET with a text, and pad a number with LPAD.");
    }
    if (type.equals("float")) {
      return "CAST(" + marker + " AS FLOAT)";
    }
    String collation = collation(column);
    if (mariaDb
        && type.equals("longtext")
        && collation.equals("utf8mb4_bin")
        && operand.function().matches("JSON_(OBJECT|ARRAY.*|SET|INSERT|REPLACE)")) {
      // Such a column is JSON. Of the functions that give JSON, this one keeps the spaces.
      boolean nested = String.valueOf(operand.value()).matches("(?s)\\s*[\\[{].*");
      return (nested ? "JSON_QUERY(%s, '$')" : "JSON_COMPACT(%s)").formatted(marker);
    }
    // Between two columns only a binary collation can win, so the comparison can still be routed.
    return (operand.afterColumn() || operand.beforeColumn()) && !collation.endsWith("_bin")
        ? marker
        : collated(marker, collation);
  }

  /** As far as the server can say it, the collation is as strong as a column's, and no stronger. */
  String collated(String operand, String collation) {
    String characterSet = collation.split("_", -1)[0];
    if (collation.isEmpty()) {
      return operand;
    }
    return (mariaDb
            ? "CAST(%s AS CHAR CHARACTER SET %s COLLATE %s)"
            : collation.equals("utf8mb4_0900_ai_ci")
                ? "CONVERT(%s USING %s)"
                : "(CONVERT(%s USING %s) COLLATE %s)")
        .formatted(operand, characterSet, collation);
  }
}
