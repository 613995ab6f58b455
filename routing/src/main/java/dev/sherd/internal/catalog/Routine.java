package dev.sherd.internal.catalog;

import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A function or a procedure.
 *
 * @param returns the type of a function's result; empty for a procedure
 * @param stable whether it is declared to write nothing, and to see nothing that its statement
 *     writes
 * @param strict whether a NULL argument gives NULL without a call
 */
public record Routine(
    ObjectName name,
    List<Parameter> parameters,
    String returns,
    boolean returnsSet,
    boolean strict,
    boolean stable,
    Code code) {
  /** Which way a parameter's value goes. */
  public enum Mode {
    IN,
    OUT,
    INOUT
  }

  /**
   * One parameter.
   *
   * @param name empty if it has none
   */
  public record Parameter(String name, String type, Mode mode, @Nullable String defaultSql) {}

  public boolean isProcedure() {
    return returns.isEmpty();
  }

  /** Those for which a call has an argument. */
  public List<Parameter> passed() {
    return parameters.stream().filter(each -> each.mode != Mode.OUT || isProcedure()).toList();
  }

  public List<Parameter> outputs() {
    return parameters.stream().filter(each -> each.mode != Mode.IN).toList();
  }

  /**
   * The columns of its result.
   *
   * @param label the name of an only column that has none
   * @param rowType the table whose rows it returns, if any
   */
  public List<Column> columns(String label, @Nullable Table rowType) {
    List<Parameter> outputs = outputs();
    if (outputs.isEmpty()) {
      return rowType == null
          ? List.of(Column.of(label, returns, ""))
          : rowType.columns().stream().filter(column -> !column.hidden()).toList();
    }
    return IntStream.range(0, outputs.size())
        .mapToObj(
            i ->
                Column.of(
                    !outputs.get(i).name.isEmpty()
                        ? outputs.get(i).name
                        : outputs.size() == 1 ? label : "column" + (i + 1),
                    outputs.get(i).type,
                    ""))
        .toList();
  }
}
