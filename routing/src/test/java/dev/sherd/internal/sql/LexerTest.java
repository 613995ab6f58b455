package dev.sherd.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.internal.dialect.AnyDialect;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LexerTest {
  /** Text made of what opens, closes and escapes tokens, which random characters seldom are. */
  @Provide
  Arbitrary<String> texts() {
    Arbitrary<String> pieces =
        Arbitraries.of(
            "'", "\"", "`", "[", "]", "\\", "--", "-- ", "#", "/*", "/*!", "/*M!", "*/", "\n", "\r",
            " ", "$", "$$", "$a$", "?", "??", ":", "::", "@", "@@", "E", "x", "N", "U&", "0x", "1",
            ".", "e", "_", "+", "-", "<", ">", "=", "|", "(", ")", ";", "{", "}", "a", "é", "😀",
            "\0");
    return Arbitraries.frequencyOf(
            Tuple.of(9, pieces), Tuple.of(1, Arbitraries.strings().all().ofMaxLength(3)))
        .list()
        .ofMaxSize(12)
        .map(parts -> String.join("", parts));
  }

  @Property(seed = "1", tries = 5000)
  void tokensAndGapsRebuildAnyTextThatIsNotRejected(
      @ForAll AnyDialect dialect, @ForAll("texts") String text) throws SQLException {
    Tokens tokens;
    try {
      tokens = Tokens.of(text, dialect.syntax());
    } catch (SQLException e) {
      assertThat(e.getSQLState()).matches("42...|0A000");
      return;
    }
    // It differs only where the marks of an executed comment have been blanked.
    String source = tokens.source();
    assertThat(IntStream.range(0, text.length()))
        .allMatch(
            i ->
                source.charAt(i) == text.charAt(i)
                    || (source.charAt(i) == ' ' && "/*M!0123456789".indexOf(text.charAt(i)) >= 0));
    String before = source.substring(0, tokens.get(0).start());
    String after = source.substring(tokens.get(tokens.size()).start());
    StringBuilder rebuilt = new StringBuilder(before);
    for (int i = 0; i < tokens.size(); i++) {
      assertThat(tokens.get(i).text()).isNotEmpty();
      rebuilt.append(tokens.gapBefore(i)).append(tokens.get(i).text());
    }
    assertThat(rebuilt + after).isEqualTo(source);
    assertThat(words(before, dialect)).isEmpty();
    assertThat(words(after, dialect)).isEmpty();
  }

  @Property(seed = "2")
  void aQuotedNameIsOneTokenAndReadsBack(@ForAll AnyDialect dialect, @ForAll("texts") String text)
      throws SQLException {
    String name = "n" + text.replace("\0", "");
    Tokens tokens = Tokens.of(dialect.syntax().quoteName(name), dialect.syntax());

    assertThat(tokens.size()).isOne();
    assertThat(tokens.name(0)).isEqualTo(name);
  }

  @Property(seed = "3")
  void aQuotedStringIsOneTokenAndReadsBack(@ForAll AnyDialect dialect, @ForAll("texts") String text)
      throws SQLException {
    String value = text.replace("\0", "");
    String literal = dialect.syntax().quoteString(value);

    assertThat(words(literal, dialect)).containsExactly(literal);
    assertThat(dialect.syntax().stringValue(literal)).isEqualTo(value);
  }

  @ParameterizedTest
  @EnumSource
  void aQuestionMarkInALiteralOrACommentIsNoParameter(AnyDialect dialect) throws SQLException {
    Tokens tokens = Tokens.of("SELECT '?', ? /* ? */ -- ?\n, ?", dialect.syntax());

    assertThat(Shape.ofPrepared(tokens).argumentCount()).isEqualTo(2);
  }

  @ParameterizedTest
  @EnumSource
  void onlyASemicolonOutsideQuotesEndsAStatement(AnyDialect dialect) throws SQLException {
    Tokens tokens = Tokens.of("DELETE FROM t\n\n\nWHERE k = ';'; SELECT 1;", dialect.syntax());

    assertThat(tokens.statements())
        .extracting(each -> each.text())
        .containsExactly("DELETE FROM t\n\n\nWHERE k = ';'", "SELECT 1");
  }

  @ParameterizedTest
  @EnumSource
  void anOpenStringIsRejectedWithItsPlace(AnyDialect dialect) {
    assertThatThrownBy(() -> Tokens.of("SELECT 1,\n  'open", dialect.syntax()))
        .isInstanceOf(SQLException.class)
        .hasMessageContaining("line 2, column 3");
  }

  @Test
  void twoDashesNeedASpaceToStartAMySqlComment() throws SQLException {
    assertThat(words("5--1", AnyDialect.MYSQL)).containsExactly("5", "-", "-", "1");
    assertThat(words("5--1", AnyDialect.SQLITE)).containsExactly("5");
  }

  private static List<String> words(String text, AnyDialect dialect) throws SQLException {
    Tokens tokens = Tokens.of(text, dialect.syntax());
    return IntStream.range(0, tokens.size()).mapToObj(i -> tokens.get(i).text()).toList();
  }
}
