package dev.sherd.internal.analysis;

import dev.sherd.internal.sql.Syntax;

/** A column of one source, by the name that the source gives it. */
public record ColumnRef(Source source, String name) {
  public String quoted(Syntax syntax) {
    return (source.name().isEmpty() ? "" : syntax.quoteName(source.name()) + ".")
        + syntax.quoteName(name);
  }
}
