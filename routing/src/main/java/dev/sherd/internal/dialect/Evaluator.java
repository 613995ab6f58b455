package dev.sherd.internal.dialect;

import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;

/** Asks the backend for a value that Java could not compute exactly as it does. */
@FunctionalInterface
public interface Evaluator {
  /**
   * The expression's value.
   *
   * @param expression SQL in which {@code ?1} stands for the argument
   */
  Argument.Fetched evaluate(String expression, Argument argument) throws SQLException;
}
