package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * An expression. Operators that routing does not reason about form flat {@link Other} nodes, so no
 * conclusion rests on a dialect's precedence among them.
 */
public sealed interface Expr {
  Span span();

  /** The expressions directly inside this one; those inside a subquery are not among them. */
  default List<Expr> children() {
    return List.of();
  }

  /** This expression without the parentheses around it. */
  default Expr bare() {
    return this instanceof Row row && row.items.size() == 1 ? row.items.get(0).bare() : this;
  }

  /** Whether it is just a parameter or a literal. */
  default boolean isValue() {
    return bare() instanceof Marker || bare() instanceof Constant;
  }

  /** Whether it is the keyword DEFAULT. */
  default boolean isDefault() {
    return this instanceof Constant constant && constant.literal.equals(Argument.Literal.DEFAULT);
  }

  /** Visits this expression and, wherever the visitor returns true, those inside it. */
  default void walk(Predicate<Expr> visitor) {
    if (visitor.test(this)) {
      children().forEach(child -> child.walk(visitor));
    }
  }

  default boolean anyMatch(Predicate<Expr> test) {
    return test.test(this) || children().stream().anyMatch(child -> child.anyMatch(test));
  }

  /** The parts of a chain of ANDs. */
  static List<Expr> conjuncts(@Nullable Expr condition) {
    if (condition == null) {
      return List.of();
    }
    if (condition.bare() instanceof Logic logic && logic.and) {
      return logic.operands.stream().flatMap(operand -> conjuncts(operand).stream()).toList();
    }
    return List.of(condition);
  }

  /** A column's name with its qualifiers. */
  record Name(Span span, List<String> parts) implements Expr {
    public String last() {
      return parts.get(parts.size() - 1);
    }
  }

  /** {@code *} or {@code t.*}. */
  record Star(Span span, List<String> qualifier) implements Expr {}

  /** A literal that stayed in the text, or NULL, TRUE, FALSE or DEFAULT. */
  record Constant(Span span, Argument.Literal literal) implements Expr {}

  /** An argument, counted from 0. */
  record Marker(Span span, int index) implements Expr {}

  /** A variable of the connection. */
  record Variable(Span span) implements Expr {}

  /** A chain of ANDs, or of ORs. */
  record Logic(Span span, boolean and, List<Expr> operands) implements Expr {
    @Override
    public List<Expr> children() {
      return operands;
    }
  }

  /** Also stands around the positive form of NOT IN and NOT BETWEEN, with the same span. */
  record Not(Span span, Expr operand) implements Expr {
    @Override
    public List<Expr> children() {
      return List.of(operand);
    }
  }

  /** One of the six comparisons. */
  record Comparison(Span span, Operator operator, Expr left, Expr right) implements Expr {
    @Override
    public List<Expr> children() {
      return List.of(left, right);
    }
  }

  /** {@code operand BETWEEN low AND high}. */
  record Between(Span span, Expr operand, Expr low, Expr high) implements Expr {
    @Override
    public List<Expr> children() {
      return List.of(operand, low, high);
    }
  }

  /** {@code operand IN set}, where the set is a {@link Row} of values or a {@link Subquery}. */
  record In(Span span, Expr operand, Expr set) implements Expr {
    @Override
    public List<Expr> children() {
      return List.of(operand, set);
    }
  }

  /** Expressions in parentheses: one, or a list. */
  record Row(Span span, List<Expr> items) implements Expr {
    @Override
    public List<Expr> children() {
      return items;
    }
  }

  /** {@code CAST(operand AS type)}, {@code operand::type} or {@code DATE '...'}. */
  record Cast(Span span, Expr operand, String type) implements Expr {
    @Override
    public List<Expr> children() {
      return List.of(operand);
    }
  }

  /** {@code operand COLLATE collation}. */
  record Collate(Span span, Expr operand, String collation) implements Expr {
    @Override
    public List<Expr> children() {
      return List.of(operand);
    }
  }

  /**
   * A function call, or a keyword such as CURRENT_DATE.
   *
   * @param name in lower case, with its schema if one was given
   * @param ordering the expressions of an aggregate's ORDER BY or WITHIN GROUP
   * @param window null if there is no OVER
   */
  record Call(
      Span span,
      String name,
      List<Expr> arguments,
      boolean distinct,
      List<Expr> ordering,
      @Nullable Expr filter,
      @Nullable Window window)
      implements Expr {
    public boolean isFullTextSearch() {
      return name.equals("match");
    }

    @Override
    public List<Expr> children() {
      List<Expr> all = new ArrayList<>(arguments);
      all.addAll(ordering);
      if (filter != null) {
        all.add(filter);
      }
      all.addAll(window == null ? List.of() : window.expressions());
      return all;
    }
  }

  /**
   * What follows OVER.
   *
   * @param partition its own PARTITION BY, not one that it takes from a named window
   * @param expressions all that it holds
   */
  record Window(List<Expr> partition, List<Expr> expressions) {}

  /** A query in parentheses, which the span includes. */
  record Subquery(Span span, Query query) implements Expr {}

  /**
   * Anything else.
   *
   * @param operator the keyword or symbol that starts it or first joins its parts
   */
  record Other(Span span, String operator, List<Expr> children) implements Expr {}
}
