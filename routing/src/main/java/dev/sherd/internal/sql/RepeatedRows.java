package dev.sherd.internal.sql;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A long INSERT whose rows hold only literals. It is planned as if it had two rows, so that neither
 * time nor memory goes into a plan for all.
 *
 * @param shape the statement with its first two rows
 * @param values those of all rows, one after another
 */
public record RepeatedRows(Shape shape, int width, List<Argument> values) {
  private static final int FEWEST_TOKENS = 2000;

  /** Null for any other statement. */
  public static @Nullable RepeatedRows of(Tokens tokens) throws SQLException {
    if (tokens.size() < FEWEST_TOKENS
        || !(tokens.get(0).is("INSERT") || tokens.get(0).is("REPLACE"))) {
      return null;
    }
    TokenReader in = new TokenReader(tokens);
    while (!in.atEnd() && !in.sees("SELECT") && !in.accept("VALUES")) {
      in.skip();
    }
    int start = in.position();
    List<Argument> values = new ArrayList<>();
    int width = 0;
    do {
      int before = values.size();
      if (!readRow(in, values) || (before > 0 && values.size() - before != width)) {
        return null;
      }
      width = values.size() - before;
    } while (in.accept(","));
    Span tail = new Span(in.position(), tokens.size());
    if (values.size() < 2 * width
        || !tokens.words(new Span(tail.from(), tail.from() + 1)).matches(" (|ON|AS|RETURNING)")) {
      return null;
    }
    for (int i = tail.from(); i < tail.to(); i++) {
      if (Shape.checked(tokens, i).kind() == Token.Kind.MARKER) {
        return null;
      }
    }
    String text =
        tokens.text(new Span(0, start))
            + row(0, width)
            + ","
            + row(width, width)
            + " "
            + tokens.text(tail);
    return new RepeatedRows(
        new Shape(text, 2 * width, List.copyOf(values.subList(0, 2 * width))), width, values);
  }

  private static String row(int first, int width) {
    return IntStream.range(first, first + width)
        .mapToObj(Tokens::marker)
        .collect(Collectors.joining(", ", " (", ")"));
  }

  private static boolean readRow(TokenReader in, List<Argument> values) throws SQLException {
    if (!in.accept("(")) {
      return false;
    }
    do {
      String sign = in.peek(1).kind() == Token.Kind.NUMBER && in.accept("-") ? "-" : "";
      Token value = in.next();
      if (value.isLiteral()) {
        values.add(new Argument.Literal(sign.isEmpty() ? value.text() : sign + value.text()));
      } else if (value.is("NULL") || value.is("TRUE") || value.is("FALSE")) {
        values.add(new Argument.Literal(value.word()));
      } else {
        return false;
      }
    } while (in.accept(","));
    return in.accept(")");
  }

  public int rows() {
    return values.size() / width;
  }

  public Argument[] row(int index) {
    return values.subList(index * width, (index + 1) * width).toArray(Argument[]::new);
  }
}
