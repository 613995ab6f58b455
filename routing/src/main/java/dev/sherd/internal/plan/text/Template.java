package dev.sherd.internal.plan.text;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.HasNamespace;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** SQL with holes for arguments and for physical names. Immutable. */
public final class Template {
  private final String[] texts;

  /** An argument's index or, below zero, the complement of a slot's. */
  private final int[] holes;

  /** The text with a question mark in each hole; null if there is a slot. */
  private final @Nullable String prepared;

  private Template(String[] texts, int[] holes) {
    this.texts = texts;
    this.holes = holes;
    this.prepared =
        Arrays.stream(holes).anyMatch(hole -> hole < 0) ? null : String.join("?", texts);
  }

  /** Reads the numbered markers and the slots in rewritten SQL. */
  public static Template of(String sql, Syntax syntax) throws SQLException {
    Tokens tokens = Tokens.of(sql, syntax);
    List<String> texts = new ArrayList<>();
    IntStream.Builder holes = IntStream.builder();
    int from = 0;
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      if (token.kind() == Token.Kind.MARKER || token.kind() == Token.Kind.SLOT) {
        texts.add(sql.substring(from, token.start()));
        holes.add(token.kind() == Token.Kind.SLOT ? ~token.number() : token.number() - 1);
        from = token.end();
      }
    }
    texts.add(sql.substring(from));
    return new Template(texts.toArray(String[]::new), holes.build().toArray());
  }

  /** A statement of Sherd's own, with a numbered marker for each argument. */
  public static ShardSql fill(
      int shard,
      String sql,
      List<? extends Argument> arguments,
      ObjectName table,
      HasNamespace names)
      throws SQLException {
    Dialect dialect = names.namespace().dialect();
    return of(sql, dialect.syntax())
        .fill(shard, TemplateArguments.of(dialect, arguments), List.of(table.name()));
  }

  /** Fills a template that has no slot. */
  public ShardSql fill(int shard, TemplateArguments values, List<String> tables)
      throws SQLException {
    return fill(shard, values, tables, List.of());
  }

  public ShardSql fill(int shard, TemplateArguments values, List<String> tables, List<String> slots)
      throws SQLException {
    List<Argument> bound = prepared == null ? null : bound(values);
    if (prepared != null && bound != null) {
      return new ShardSql(shard, prepared, bound, tables, true);
    }
    SqlWriter out = new SqlWriter(values.dialect());
    write(out, values, slots);
    return out.finish(shard, tables);
  }

  /** The arguments in order; null unless each is a bound parameter. */
  private @Nullable List<Argument> bound(TemplateArguments values) throws SQLException {
    if (holes.length == 1) {
      return values.argument(holes[0]) instanceof Argument.Bound only ? List.of(only) : null;
    }
    Argument[] arguments = new Argument[holes.length];
    for (int i = 0; i < holes.length; i++) {
      arguments[i] = values.argument(holes[i]);
      if (!(arguments[i] instanceof Argument.Bound)) {
        return null;
      }
    }
    return Arrays.asList(arguments);
  }

  /** For a template with no slot: a statement whose arguments are a view of those given. */
  public ShardSql reading(TemplateArguments values, int shard, List<String> tables) {
    List<Argument> view =
        new AbstractList<>() {
          @Override
          public Argument get(int index) {
            return values.given(holes[index]);
          }

          @Override
          public int size() {
            return holes.length;
          }
        };
    return new ShardSql(shard, requireNonNull(prepared), view, tables, true);
  }

  /** With a name in each slot. */
  public Template withSlot(String name) {
    List<String> joined = new ArrayList<>(List.of(texts[0]));
    for (int i = 0; i < holes.length; i++) {
      joined.add(
          holes[i] < 0 ? joined.remove(joined.size() - 1) + name + texts[i + 1] : texts[i + 1]);
    }
    return new Template(
        joined.toArray(String[]::new), Arrays.stream(holes).filter(hole -> hole >= 0).toArray());
  }

  public void write(SqlWriter out, TemplateArguments values, List<String> slots)
      throws SQLException {
    for (int i = 0; i < holes.length; i++) {
      out.text(texts[i]);
      if (holes[i] < 0) {
        out.text(slots.get(~holes[i]));
      } else {
        out.argument(values.argument(holes[i]));
      }
    }
    out.text(texts[holes.length]);
  }

  /** The text with {@code ?} for each argument and {@code {n}} for each slot. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < holes.length; i++) {
      text.append(texts[i]).append(holes[i] < 0 ? "{" + ~holes[i] + "}" : "?");
    }
    return text.append(texts[holes.length]).toString();
  }
}
