package dev.sherd.internal.backend.postgres;

import static dev.sherd.internal.dialect.postgres.PostgresDialect.SYNTAX;

import dev.sherd.internal.sql.Argument;
import java.lang.reflect.Array;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes PostgreSQL arrays apart, so that {@code = ANY (?)} can route. */
final class PostgresArrays {
  /** Those that pgjdbc sends in an array with the type that they have alone. */
  private static final Set<Class<?>> PLAIN_ELEMENTS =
      Set.of(
          long.class,
          Long.class,
          int.class,
          Integer.class,
          short.class,
          Short.class,
          boolean.class,
          Boolean.class,
          String.class,
          UUID.class,
          byte[].class);

  private PostgresArrays() {}

  /** The elements of all dimensions, or null if they cannot be read. */
  static @Nullable List<Argument> elements(Argument array) throws SQLException {
    if (array instanceof Argument.Literal literal) {
      String text = literal.text().contains("\\") ? null : SYNTAX.stringValue(literal.text());
      return text == null
          ? null
          : parse(text, element -> new Argument.Literal(SYNTAX.quoteString(element)));
    }
    if (array instanceof Argument.Fetched fetched) {
      String type = fetched.type() == null ? null : PostgresValues.elementType(fetched.type());
      Object text = fetched.value();
      return type == null ? null : text == null ? List.of() : typed(text.toString(), type);
    }
    if (!(array instanceof Argument.Bound bound)) {
      return null;
    }
    Object value = bound.value();
    if (value == null) {
      return List.of();
    }
    if (value instanceof java.sql.Array given) {
      // pgjdbc sends any implementation as its text.
      return typed(given.toString(), PostgresValues.typeName(given.getBaseTypeName()));
    }
    List<Argument> elements = new ArrayList<>();
    return addAll(value, elements) ? elements : null;
  }

  private static boolean addAll(Object array, List<Argument> elements) {
    Class<?> component = array.getClass().getComponentType();
    if (component == null || !(PLAIN_ELEMENTS.contains(component) || component.isArray())) {
      return false;
    }
    for (int i = 0; i < Array.getLength(array); i++) {
      Object element = Array.get(array, i);
      if (PLAIN_ELEMENTS.contains(component)) {
        elements.add(Argument.Bound.of(element));
      } else if (element == null || !addAll(element, elements)) {
        return false;
      }
    }
    return true;
  }

  private static @Nullable List<Argument> typed(String text, String type) {
    return parse(text, element -> new Argument.Fetched(element, type));
  }

  /** Reads the form that the server prints, with spaces between elements too. */
  private static @Nullable List<Argument> parse(
      String text, Function<String, Argument> toArgument) {
    int at = text.startsWith("[") ? text.indexOf('=') + 1 : 0;
    if (!text.startsWith("{", at) || !text.endsWith("}")) {
      return null;
    }
    List<Argument> elements = new ArrayList<>();
    while (at < text.length()) {
      char first = text.charAt(at);
      if ("{}, ".indexOf(first) >= 0) {
        at++;
        continue;
      }
      StringBuilder element = new StringBuilder();
      at = first == '"' ? quoted(text, at + 1, element) : bare(text, at, element);
      if (at < 0 || ",}".indexOf(text.charAt(at)) < 0) {
        return null;
      }
      boolean isNull = first != '"' && element.toString().equalsIgnoreCase("NULL");
      elements.add(isNull ? Argument.Literal.NULL : toArgument.apply(element.toString()));
    }
    return elements;
  }

  /** Returns the position after the closing quote, or -1. */
  private static int quoted(String text, int from, StringBuilder element) {
    int at = from;
    while (at < text.length() - 1) {
      char c = text.charAt(at++);
      if (c == '"') {
        return at;
      }
      element.append(c == '\\' ? text.charAt(at++) : c);
    }
    return -1;
  }

  /** Returns the position of the first character that needs more care, such as a backslash. */
  private static int bare(String text, int from, StringBuilder element) {
    int at = from;
    while (text.charAt(at) >= ' ' && "{},\"\\".indexOf(text.charAt(at)) < 0) {
      at++;
    }
    element.append(text.substring(from, at).trim());
    return at;
  }
}
