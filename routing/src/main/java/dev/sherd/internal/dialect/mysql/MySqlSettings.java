package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Syntax.Feature;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a MariaDB or MySQL server and its driver are set to.
 *
 * @param version such as 80036 for 8.0.36
 * @param modes the words of {@code sql_mode}
 * @param database the name of shard 0's database
 * @param mariaDbDriver whether the driver is mariadb-java-client, not Connector/J
 * @param needsKeys whether the server refuses a table that has no primary key
 */
public record MySqlSettings(
    boolean mariaDb,
    int version,
    Set<String> modes,
    boolean caseSensitiveTables,
    String database,
    MySqlTimes times,
    boolean mariaDbDriver,
    boolean needsKeys) {
  /** Under these, a statement or a key would mean something other than what Sherd reads. */
  private static final List<String> MISREAD_MODES =
      List.of(
          "ORACLE",
          "MSSQL",
          "HIGH_NOT_PRECEDENCE",
          "PIPES_AS_CONCAT",
          "EMPTY_STRING_IS_NULL",
          "PAD_CHAR_TO_FULL_LENGTH");

  /** Reads the value of {@code VERSION()}. */
  public static int versionOf(String text) {
    return Pattern.compile("\\d+")
        .matcher(text)
        .results()
        .limit(3)
        .mapToInt(part -> Integer.parseInt(part.group()))
        .reduce(0, (high, low) -> 100 * high + low);
  }

  /** Reads the value of {@code sql_mode}, and refuses one that Sherd cannot work under. */
  public static Set<String> modesOf(String sqlMode) throws SQLException {
    Set<String> modes = Set.copyOf(Arrays.asList(sqlMode.split(",", -1)));
    for (String mode : MISREAD_MODES) {
      if (modes.contains(mode)) {
        throw SqlState.REFUSED.error(
            "The sql_mode includes "
                + mode
                + ", under which Sherd would misread statements. Take it out, on the server or with sessionVariables in the URL.");
      }
    }
    return modes;
  }

  boolean readsAlikeUnder(Set<String> other) {
    return Stream.concat(
            MISREAD_MODES.stream(),
            Stream.of(
                "ANSI_QUOTES",
                "NO_BACKSLASH_ESCAPES",
                "TIME_ROUND_FRACTIONAL",
                "TIME_TRUNCATE_FRACTIONAL",
                "SIMULTANEOUS_ASSIGNMENT"))
        .allMatch(mode -> modes.contains(mode) == other.contains(mode));
  }

  /** Whether a time with more digits than its column keeps is rounded, not cut. */
  boolean roundsFractions() {
    return mariaDb
        ? modes.contains("TIME_ROUND_FRACTIONAL")
        : !modes.contains("TIME_TRUNCATE_FRACTIONAL");
  }

  Syntax syntax() {
    Set<Feature> features =
        EnumSet.of(
            Feature.BACKTICK_NAMES,
            Feature.HASH_COMMENTS,
            Feature.EXECUTED_COMMENTS,
            Feature.DIGITS_START_NAMES,
            Feature.UNICODE_CASE_FOLDING,
            Feature.VARIABLES,
            Feature.LOGICAL_SYMBOLS,
            Feature.KEYWORD_OPERATORS,
            Feature.ADJACENT_STRINGS,
            Feature.KEYWORD_EXPRESSIONS,
            Feature.RESERVED_PAGING_WORDS,
            Feature.LATERAL_JOINS,
            Feature.INTERVAL_EXPRESSIONS,
            Feature.CHARSET_INTRODUCERS,
            Feature.VALUES_FUNCTION,
            Feature.BARE_NAME_ARGUMENTS,
            Feature.WRITE_MODIFIERS,
            Feature.MULTI_TABLE_WRITES,
            Feature.DUAL_TABLE,
            Feature.USING_COLUMNS_FIRST,
            Feature.ALIASES_IN_EXPRESSIONS,
            Feature.HAVING_FILTERS_ROWS,
            Feature.HAVING_PREFERS_ALIASES,
            mariaDb ? Feature.GROUP_BY_SORTS : Feature.TABLE_QUERIES);
    if (!modes.contains("ANSI_QUOTES")) {
      features.add(Feature.DOUBLE_QUOTED_STRINGS);
    }
    if (!modes.contains("NO_BACKSLASH_ESCAPES")) {
      features.add(Feature.BACKSLASH_ESCAPES);
    }
    if (caseSensitiveTables) {
      features.add(Feature.CASE_SENSITIVE_TABLES);
    }
    if (mariaDb) {
      features.add(Feature.MARIADB_COMMENTS);
    }
    return new Syntax(features, version);
  }
}
