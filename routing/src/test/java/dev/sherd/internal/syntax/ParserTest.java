package dev.sherd.internal.syntax;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.internal.dialect.AnyDialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParserTest {
  /** With a space between all tokens. */
  private static final List<String> STATEMENTS =
      List.of(
          "SELECT DISTINCT a . * , b AS c FROM t a LEFT JOIN u USING ( k ) WHERE k IN ( 1 , 2 )"
              + " ORDER BY 1 DESC LIMIT 3 OFFSET 1",
          "SELECT sum ( x ) OVER ( PARTITION BY k ORDER BY y ROWS 1 PRECEDING ) , count ( * ) FROM"
              + " t GROUP BY k HAVING max ( y ) > ?1",
          "SELECT CASE WHEN a IS NOT NULL THEN CAST ( b AS char ) ELSE - 1 END FROM ( SELECT 1 ) d"
              + " WHERE NOT a BETWEEN 1 AND 2 OR b LIKE 'x' ESCAPE '!'",
          "WITH RECURSIVE r ( n ) AS ( SELECT 1 UNION ALL SELECT n + 1 FROM r ) SELECT * FROM r"
              + " WHERE EXISTS ( SELECT 1 )",
          "INSERT INTO t ( a , b ) VALUES ( 1 , 'x' ) , ( ?1 , NULL ) RETURNING a",
          "UPDATE t SET a = a * 2 , b = ( SELECT 1 ) WHERE ( a , b ) = ( 1 , 2 )",
          "DELETE FROM t WHERE k NOT IN ( SELECT k FROM u )");

  private static final String OTHER_WORDS =
      "ON CONFLICT DO NOTHING DUPLICATE KEY DEFAULT FOR FETCH FIRST ONLY WINDOW FILTER WITHIN"
          + " LATERAL NATURAL INTERVAL COLLATE ARRAY ANY TABLE ROLLUP AT TIME ZONE :: [ ] { } ; @v";

  /** Sound statements with a few tokens cut out or put in, so that the parser gets far. */
  @Provide
  Arbitrary<String> damagedStatements() {
    List<String> words =
        Stream.concat(STATEMENTS.stream(), Stream.of(OTHER_WORDS))
            .flatMap(text -> split(text).stream())
            .distinct()
            .toList();
    return Combinators.combine(
            Arbitraries.of(STATEMENTS),
            Arbitraries.integers().between(0, 60),
            Arbitraries.of(0, 1, 2, 3, 60),
            Arbitraries.of(words).list().ofMaxSize(3))
        .as(
            (statement, at, cut, added) -> {
              List<String> tokens = new ArrayList<>(split(statement));
              int from = at % (tokens.size() + 1);
              tokens.subList(from, Math.min(tokens.size(), from + cut)).clear();
              tokens.addAll(from, added);
              return String.join(" ", tokens);
            });
  }

  @Property(seed = "1", tries = 10_000)
  void aDamagedStatementIsReadWhollyOrRejected(
      @ForAll AnyDialect dialect, @ForAll("damagedStatements") String sql) {
    assertReadWhollyOrRejected(sql, dialect);
  }

  @Property(seed = "2")
  void anyTextIsReadWhollyOrRejected(@ForAll AnyDialect dialect, @ForAll String text) {
    assertReadWhollyOrRejected("SELECT " + text, dialect);
  }

  @ParameterizedTest
  @EnumSource
  void soundStatementsAreReadWholly(AnyDialect dialect) throws SQLException {
    for (String sql : STATEMENTS) {
      Tokens tokens = Tokens.of(sql, dialect.syntax());
      assertThat(parse(tokens).span()).as(sql).isEqualTo(tokens.all());
    }
  }

  @ParameterizedTest
  @EnumSource
  void anEscapeDoesNotSwallowTheOrAfterIt(AnyDialect dialect) throws SQLException {
    String condition = "k = 1 AND a LIKE 'x' ESCAPE ?1";

    assertThat(conjuncts(condition, dialect)).hasSize(2);
    assertThat(conjuncts(condition + " OR c = 2", dialect)).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"(", "NOT ", "- ", "abs(", "(SELECT ", "CASE WHEN ", "1 FROM (SELECT "})
  void deepNestingIsPastALimit(String level) {
    String sql = "SELECT " + level.repeat(Limits.NESTING * 50) + "1";

    assertThatThrownBy(() -> parse(Tokens.of(sql, AnyDialect.SQLITE.syntax())))
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("54000"));
  }

  private static void assertReadWhollyOrRejected(String sql, AnyDialect dialect) {
    try {
      // The parser takes a statement whose parameters are numbered.
      Shape shape = Shape.ofPrepared(Tokens.of(sql, dialect.syntax()));
      Tokens tokens = Tokens.of(shape.text(), dialect.syntax());
      assertThat(parse(tokens).span()).isEqualTo(tokens.all());
    } catch (SQLException e) {
      assertThat(e.getSQLState()).matches("42...|0A000");
    }
  }

  private static List<Expr> conjuncts(String condition, AnyDialect dialect) throws SQLException {
    return Expr.conjuncts(Parser.parseExpression(Tokens.of(condition, dialect.syntax())));
  }

  private static List<String> split(String text) {
    return List.of(text.split(" ", -1));
  }

  private static Dml parse(Tokens tokens) throws SQLException {
    return Parser.parse(tokens, new Edits(tokens));
  }
}
