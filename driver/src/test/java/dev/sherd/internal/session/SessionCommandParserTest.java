package dev.sherd.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What BEGIN, COMMIT, SET and their kin are read as. */
class SessionCommandParserTest {
  private static final Map<String, Syntax> SYNTAXES =
      Map.of(
          "pg",
          new Syntax(Syntax.Feature.CUSTOM_OPERATORS, Syntax.Feature.LOWERS_UNQUOTED_NAMES),
          "my",
          new Syntax(Syntax.Feature.VARIABLES, Syntax.Feature.BACKTICK_NAMES));

  private static Tokens tokens(String dialect, String sql) throws SQLException {
    return Tokens.of(sql, SYNTAXES.get(dialect));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          pg | BEGIN                                               | Begin[[null, null, null], false, false]
          pg | begin immediate transaction mine                    | Begin[[null, null, null], true, false]
          pg | BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY DEFERRABLE | Begin[[SERIALIZABLE, true, true], false, false]
          my | START TRANSACTION WITH CONSISTENT SNAPSHOT, READ WRITE | Begin[[null, false, null], false, true]
          pg | END WORK AND NO CHAIN                               | End[true, false]
          pg | ABORT                                               | End[false, false]
          pg | ROLLBACK AND CHAIN                                  | End[false, true]
          pg | ROLLBACK TRANSACTION TO SAVEPOINT Here              | RollbackTo[here]
          my | RELEASE SAVEPOINT `Here`                            | Release[here]
          pg | SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, NOT DEFERRABLE | SetTransaction[[REPEATABLE_READ, null, false]]
          pg | SET LOCAL transaction_isolation TO 'read committed' | SetTransaction[[READ_COMMITTED, null, null]]
          pg | SET transaction_read_only = on                      | SetTransaction[[null, true, null]]
          my | SET @@tx_isolation = 'READ-UNCOMMITTED'             | SetTransaction[[READ_UNCOMMITTED, null, null]]
          my | SET tx_isolation = 'SERIALIZABLE'                   | SetSession[tx_isolation, SET SESSION tx_isolation = 'SERIALIZABLE']
          my | SET SESSION TRANSACTION READ ONLY                   | SetSession[transaction read only, SET SESSION TRANSACTION READ ONLY]
          pg | SET application_name = 'SERIALIZABLE SELECT'        | SetSession[application_name, SET application_name = 'SERIALIZABLE SELECT']
          pg | SET SESSION search_path TO a, b                     | SetSession[search_path, SET SESSION search_path TO a, b]
          pg | SET SCHEMA 'a'                                      | SetSession[search_path, SET SCHEMA 'a']
          pg | SET TIME ZONE 'UTC'                                 | SetSession[timezone, SET TIME ZONE 'UTC']
          pg | RESET TimeZone                                      | SetSession[timezone, RESET TimeZone]
          pg | RESET SESSION AUTHORIZATION                         | SetSession[session_authorization, RESET SESSION AUTHORIZATION]
          pg | RESET ALL                                           | SetSession[RESET ALL, RESET ALL]
          pg | SET LOCAL app.tenant = 5                            | SetLocal[Variable[SET LOCAL app.tenant = 5, null], false]
          pg | SET CONSTRAINTS ALL DEFERRED                        | SetLocal[Constraints[true], false]
          pg | SET CONSTRAINTS fk IMMEDIATE                        | SetLocal[Variable[SET CONSTRAINTS fk IMMEDIATE, null], true]
          my | SET autocommit='ON'                                 | SetAutoCommit[true]
          my | SET @@SESSION.autocommit := FALSE                   | SetAutoCommit[false]
          my | SET GLOBAL autocommit = 0                           | SetServer[SET GLOBAL autocommit = 0]
          my | SET insert_id = 5                                   | SetSeveral[SET SESSION insert_id = 5, [], [], true]
          my | SET NAMES utf8mb4                                    | SetSession[names, SET NAMES utf8mb4]
          my | SET autocommit=1, foreign_key_checks=0              | SetSeveral[SET SESSION foreign_key_checks=0, [SetAutoCommit[true], SetSession[foreign_key_checks, SET SESSION foreign_key_checks=0]], [], false]
          my | SET GLOBAL a = 1, b = 2                             | SetSeveral[SET GLOBAL a = 1, GLOBAL b = 2, [SetServer[SET GLOBAL a = 1], SetServer[SET GLOBAL b = 2]], [], false]
          my | SET @old = @@a, @@a = GREATEST(@@a, 2)              | SetSeveral[SET @old = @@a, @@a = GREATEST(@@a, 2), [SetSession[a, SET @@a = GREATEST(@@a, 2)]], [a], true]
          """)
  void aStatementIsReadAsWhatItDoes(String dialect, String sql, String expected)
      throws SQLException {
    Tokens tokens = tokens(dialect, sql);
    assertThat(SessionCommandParser.handles(tokens)).isTrue();
    // A record's text, without the names of its components.
    assertThat(
            SessionCommandParser.parse(tokens)
                .toString()
                .replaceAll("(?<=\\[|, )[a-zA-Z]+=(?!\\d)|TransactionOptions", ""))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          pg | BEGIN ISOLATION LEVEL CHAOS               | 42601 | isolation level
          pg | SET CONSTRAINTS ALL LATER                 | 42601 | DEFERRED or IMMEDIATE
          my | COMMIT RELEASE                            | 0A000 | no option
          pg | SET standard_conforming_strings TO 'off'  | 0A000 | how SQL is read
          my | BEGIN NOT ATOMIC                          | 0A000 | one shard
          my | START REPLICA                             | 0A000 | one shard
          my | SET time_zone = '+00:00', NAMES latin1    | 0A000 | how SQL is read
          my | SET CHARSET latin1                        | 0A000 | how SQL is read
          my | SET GLOBAL time_zone = @saved             | 0A000 | as a constant
          my | SET max_sort_length = (SELECT 8)          | 0A000 | as a constant
          my | SET STATEMENT a = 1 FOR SELECT 1          | 0A000 | as a constant
          my | SET autocommit = 2                        | 22023 | ON or OFF
          """)
  void whatCannotBeMadeRightIsRefused(String dialect, String sql, String state, String words) {
    SQLException error =
        assertThrows(SQLException.class, () -> SessionCommandParser.parse(tokens(dialect, sql)));
    assertThat(error.getSQLState()).isEqualTo(state);
    assertThat(error.getMessage()).contains(words);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"SET @a = 1", "SET @a = IF(1, x = 2, 3), @b := 2", "SELECT 1"})
  void userVariablesAloneAreAnOrdinaryStatement(String sql) throws SQLException {
    assertThat(SessionCommandParser.handles(tokens("my", sql))).isFalse();
  }
}
