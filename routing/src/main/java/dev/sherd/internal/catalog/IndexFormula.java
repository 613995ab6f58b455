package dev.sherd.internal.catalog;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The key of a partial index, or of one on expressions. Its texts have a numbered marker for each
 * of the {@code sources}.
 *
 * @param sources the columns that it is computed from
 * @param parts the key's parts, each with its expression as its default
 * @param condition empty unless the index is partial
 */
public record IndexFormula(List<String> sources, List<Column> parts, String condition) {
  /** The name of a part, counted from 0. */
  public static String partName(int position) {
    return "sherd_e" + (position + 1) + "_";
  }

  /** The parts, and then the condition if there is one, with these texts for the sources. */
  public List<String> over(List<String> values, Syntax syntax) throws SQLException {
    List<String> texts = new ArrayList<>();
    for (String template :
        Stream.concat(
                parts.stream().map(Column::defaultSql),
                Stream.of(condition).filter(text -> !text.isEmpty()))
            .toList()) {
      Tokens tokens = Tokens.of(requireNonNull(template), syntax);
      Edits edits = new Edits(tokens);
      for (int i = 0; i < tokens.size(); i++) {
        if (tokens.get(i).kind() == Token.Kind.MARKER) {
          edits.replace(Span.at(i), values.get(tokens.get(i).number() - 1));
        }
      }
      texts.add("(" + edits.render() + ")");
    }
    return texts;
  }

  /** As {@link #over}, for a statement on the table itself. */
  public List<String> overColumns(Syntax syntax) throws SQLException {
    return over(sources.stream().map(syntax::quoteName).toList(), syntax);
  }
}
