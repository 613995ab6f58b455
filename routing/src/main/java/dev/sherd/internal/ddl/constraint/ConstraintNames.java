package dev.sherd.internal.ddl.constraint;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Tokens;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The names of constraints and indexes. */
public final class ConstraintNames {
  private static final int LONGEST_STEM = 54;

  private ConstraintNames() {}

  /** Whether two tables of one schema cannot both have a constraint of this kind and name. */
  public static boolean isSchemaWide(Constraint.Kind kind, DdlContext context) {
    boolean indexed = kind != Constraint.Kind.FOREIGN && kind != Constraint.Kind.CHECK;
    if (context.has(Dialect.Trait.INLINE_INDEXES)) {
      return !indexed;
    }
    return indexed && context.has(Dialect.Trait.DERIVED_CONSTRAINT_NAMES);
  }

  /**
   * The name that the backend would give.
   *
   * @param numbered whether it counts, as MySQL does, instead of naming the columns
   */
  static String derive(
      String table, Constraint constraint, Tokens tokens, Set<String> taken, boolean numbered) {
    if (numbered) {
      return IntStream.iterate(1, n -> n + 1)
          .mapToObj(n -> shorten(table) + "_ibfk_" + n)
          .filter(name -> !taken.contains(name))
          .findFirst()
          .orElseThrow();
    }
    List<String> columns =
        constraint.kind() == Constraint.Kind.CHECK && !constraint.isInline()
            ? onlyName(constraint.parts(), tokens)
            : constraint.columns();
    return switch (constraint.kind()) {
      case PRIMARY -> derive(table, List.of(), "pkey", taken);
      case UNIQUE -> derive(table, columns, "key", taken);
      case FOREIGN -> derive(table, columns, "fkey", taken);
      case CHECK -> derive(table, columns, "check", taken);
      default -> derive(table, columns, "excl", taken);
    };
  }

  public static String derive(
      String table, List<String> columns, String suffix, Set<String> taken) {
    String name =
        shorten(table + columns.stream().map(column -> "_" + column).collect(Collectors.joining()))
            + "_"
            + suffix;
    return IntStream.iterate(0, n -> n + 1)
        .mapToObj(n -> n == 0 ? name : name + n)
        .filter(each -> !taken.contains(each))
        .findFirst()
        .orElseThrow();
  }

  /** A check is named after its column if it has just one. */
  private static List<String> onlyName(Span check, Tokens tokens) {
    List<String> names =
        IntStream.range(check.from(), check.to())
            .filter(
                i ->
                    tokens.get(i).isName()
                        && !tokens.get(i + 1).is("(")
                        && !Set.of("AND", "OR", "NOT", "IN", "IS", "NULL", "BETWEEN", "LIKE")
                            .contains(tokens.get(i).word()))
            .mapToObj(tokens::name)
            .distinct()
            .toList();
    return names.size() == 1 ? names : List.of();
  }

  private static String shorten(String stem) {
    boolean fits = stem.getBytes(UTF_8).length <= LONGEST_STEM;
    return fits
        ? stem
        : stem.replaceAll("[^\\x00-\\x7f]", "")
                .concat("_".repeat(LONGEST_STEM))
                .substring(0, LONGEST_STEM - 9)
            + "_"
            + Integer.toHexString(stem.hashCode());
  }
}
