package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.sql.Syntax;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A MariaDB or MySQL type such as {@code decimal(10,2) unsigned}, taken apart.
 *
 * @param size the first number in parentheses, or 0
 * @param scale the second, or 0
 */
record MySqlTypeName(String name, int size, int scale, boolean unsigned) {
  private static final Pattern PARTS =
      Pattern.compile(
          "\\s*(\\w*)\\s*(?:\\(\\s*(\\d{1,9})\\s*(?:,\\s*(\\d{1,9})\\s*)?\\))?(.*)",
          Pattern.DOTALL);

  static MySqlTypeName of(String type) {
    Matcher parts = PARTS.matcher(Syntax.lowerAscii(type));
    if (!parts.matches()) {
      throw new IllegalStateException("every part of the pattern is optional");
    }
    String rest = parts.group(4);
    return new MySqlTypeName(
        parts.group(1),
        number(parts.group(2)),
        number(parts.group(3)),
        rest.contains("unsigned") || rest.contains("zerofill"));
  }

  private static int number(@Nullable String digits) {
    return digits == null ? 0 : Integer.parseInt(digits);
  }

  /** The width of an integer type; 0 for any other. */
  int bits() {
    return switch (name) {
      case "tinyint", "int1", "bool", "boolean" -> 8;
      case "smallint", "int2" -> 16;
      case "mediumint", "int3" -> 24;
      case "int", "integer", "int4" -> 32;
      case "bigint", "int8", "serial" -> 64;
      default -> 0;
    };
  }

  /** The capacity of a TEXT or BLOB type; 0 for any other. */
  int mostBytes() {
    return switch (name) {
      case "tinytext", "tinyblob" -> 255;
      case "text", "blob" -> 65_535;
      case "mediumtext", "mediumblob" -> 16_777_215;
      case "longtext", "longblob" -> Integer.MAX_VALUE;
      default -> 0;
    };
  }

  /** Converts and rounds as an assignment does. The column itself checks the range. */
  String cast(String operand) {
    if (bits() > 0) {
      return "CAST(CAST(" + operand + " AS DECIMAL(30)) AS " + (unsigned ? "UNSIGNED)" : "SIGNED)");
    }
    return switch (name) {
      case "decimal", "dec", "numeric" -> "CAST(" + operand + " AS DECIMAL(65, " + scale + "))";
      case "float", "double", "real" -> "(" + operand + " + 0e0)";
      case "date" -> "CAST(" + operand + " AS DATE)";
      case "datetime", "timestamp" -> "CAST(" + operand + " AS DATETIME(" + size + "))";
      case "time" -> "CAST(" + operand + " AS TIME(" + size + "))";
      case "char" -> "RTRIM(CAST(" + operand + " AS CHAR))";
      case "varchar", "tinytext", "text", "mediumtext", "longtext" ->
          "CAST(" + operand + " AS CHAR)";
      default -> operand;
    };
  }
}
