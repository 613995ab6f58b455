package dev.sherd.internal.catalog;

/**
 * What Sherd must know of a table's row-level security, which each physical table enforces itself.
 *
 * @param policies their text; equal for tables whose policies are alike
 * @param updatable with {@code deletable}, the condition under which the user may write a row. Both
 *     are empty if every policy is for all commands, so that a query finds just those rows
 */
public record RowSecurity(String policies, String updatable, String deletable) {
  public boolean isUniform() {
    return updatable.isEmpty();
  }
}
