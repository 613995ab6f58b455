package dev.sherd.internal.procedure;

import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Program;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The variables and handlers of one block, inside those of the blocks around it. */
final class Scope {
  final @Nullable Scope outer;
  final String label;
  private final Syntax syntax;
  private final Map<String, Variable> variables = new HashMap<>();
  List<Program.Handler> handlers = List.of();

  Scope(String label, Syntax syntax) {
    this(null, label, syntax);
  }

  private Scope(@Nullable Scope outer, String label, Syntax syntax) {
    this.outer = outer;
    this.label = label;
    this.syntax = syntax;
  }

  Scope inner(String name) {
    return new Scope(this, name, syntax);
  }

  Variable add(String name, Variable variable) {
    variables.put(syntax.columnKey(name), variable);
    return variable;
  }

  Variable add(Variable variable) {
    return add(variable.declared.name(), variable);
  }

  @Nullable Variable find(String name) {
    Variable own = variables.get(syntax.columnKey(name));
    return own != null || outer == null ? own : outer.find(name);
  }

  /** A field of a row, or a variable that is named with its block's label. */
  @Nullable Variable find(String qualifier, String name) {
    Variable row = find(qualifier);
    if (row != null && row.isRow()) {
      return row.field(name, syntax);
    }
    for (Scope scope = this; scope != null; scope = scope.outer) {
      if (scope.label.equals(qualifier)) {
        return scope.variables.get(syntax.columnKey(name));
      }
    }
    return null;
  }

  boolean hasHandlers() {
    return !handlers.isEmpty() || (outer != null && outer.hasHandlers());
  }
}
