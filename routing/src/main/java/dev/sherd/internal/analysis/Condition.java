package dev.sherd.internal.analysis;

import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Operator;
import java.util.List;
import java.util.function.Predicate;

/**
 * What is known of a row. Every test in it fails on NULL, which makes it safe under outer joins.
 */
public sealed interface Condition {
  /** Says nothing. */
  static Condition anything() {
    return new And(List.of());
  }

  /** All of the parts hold. */
  record And(List<Condition> parts) implements Condition {}

  /** At least one of the parts holds. */
  record Or(List<Condition> parts) implements Condition {}

  /**
   * A column compared with at least one of some values that are the same for every row.
   *
   * @param ofDate whether it is {@code date(column)} that is compared
   * @param array whether the one value is an array of them
   */
  record Compare(
      ColumnRef column, boolean ofDate, Operator operator, List<Expr> values, boolean array)
      implements Condition {
    /** Whether it gives the column itself just one value. */
    public boolean isOneEquality() {
      return operator == Operator.EQUAL && values.size() == 1 && !array && !ofDate;
    }
  }

  /** Two columns of one family are equal. */
  record Same(ColumnRef left, ColumnRef right) implements Condition {}

  static Condition allOf(List<Condition> parts) {
    List<Condition> informative = parts.stream().filter(part -> !part.equals(anything())).toList();
    return informative.size() == 1 ? informative.get(0) : new And(informative);
  }

  static Condition anyOf(List<Condition> parts) {
    return parts.contains(anything()) ? anything() : new Or(parts);
  }

  /** What this condition says of the columns that pass the test. */
  default Condition about(Predicate<Compare> kept) {
    if (this instanceof And and) {
      return allOf(and.parts().stream().map(part -> part.about(kept)).toList());
    }
    if (this instanceof Or or) {
      return anyOf(or.parts().stream().map(part -> part.about(kept)).toList());
    }
    return this instanceof Compare compare && kept.test(compare) ? this : anything();
  }
}
