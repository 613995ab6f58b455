package dev.sherd.internal.planner.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.catalog.IdentitySequences;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.SherdFunction;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Insert;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognises calls of the functions that Sherd answers itself. */
public final class SherdCalls {
  private static final Map<String, SherdFunction> BY_NAME =
      Map.ofEntries(
          Map.entry("nextval", SherdFunction.NEXT_VALUE),
          Map.entry("get_next_sequence_value", SherdFunction.NEXT_VALUE),
          Map.entry("currval", SherdFunction.CURRENT_VALUE),
          Map.entry("lastval", SherdFunction.LAST_VALUE),
          Map.entry("setval", SherdFunction.SET_VALUE),
          Map.entry("get_internal_sequence_state", SherdFunction.SEQUENCE_STATE),
          Map.entry("generate_uuid", SherdFunction.UUID),
          Map.entry("set_config", SherdFunction.SET_CONFIG),
          Map.entry("sherd_token", SherdFunction.TOKEN),
          Map.entry("sherd_bucket", SherdFunction.BUCKET),
          Map.entry("last_insert_rowid", SherdFunction.LAST_INSERTED_KEY),
          Map.entry("last_insert_id", SherdFunction.LAST_INSERTED_KEY),
          Map.entry("changes", SherdFunction.CHANGED_ROWS),
          Map.entry("row_count", SherdFunction.CHANGED_ROWS),
          Map.entry("total_changes", SherdFunction.TOTAL_CHANGED_ROWS));
  private static final Set<SherdFunction> ON_SEQUENCES =
      EnumSet.of(
          SherdFunction.NEXT_VALUE,
          SherdFunction.CURRENT_VALUE,
          SherdFunction.SET_VALUE,
          SherdFunction.SEQUENCE_STATE);

  private static final String SERIAL_SEQUENCE = "pg_get_serial_sequence";

  /** A call, without the operand that names its sequence. */
  public record Found(SherdFunction function, @Nullable Sequence sequence, List<Expr> operands) {}

  private SherdCalls() {}

  /** Whether it is the name of one, other than LAST_INSERT_ID, which shard 0 is told beforehand. */
  public static boolean isOwnFunction(Token name) {
    return BY_NAME.containsKey(Syntax.lowerAscii(name.word())) && !name.is("LAST_INSERT_ID");
  }

  /** A row that sets the value would change it for the next, but Sherd reads it once. */
  public static void requireOneUseOfLastKey(Binding binding) throws SQLException {
    if (!binding.sources().isEmpty()
        && binding.calls().stream()
                .filter(call -> call.name().equals("last_insert_id"))
                .map(call -> call.arguments().isEmpty())
                .distinct()
                .count()
            > 1) {
      throw SqlState.REFUSED.error(
          "One statement cannot both set and read LAST_INSERT_ID. Use a statement for each row.");
    }
  }

  /** Whether the text may hold a call; cheap enough for every statement. */
  public static boolean mentioned(Tokens tokens) {
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      if ((tokens.get(i + 1).is("(") && BY_NAME.containsKey(Syntax.lowerAscii(token.word())))
          || token.is("PG_GET_SERIAL_SEQUENCE")
          || (token.is("VALUE") && tokens.get(i + 1).is("FOR"))) {
        return true;
      }
    }
    return false;
  }

  /**
   * The call if Sherd answers it. Null for any other, including one on a sequence of the backend's
   * own.
   */
  public static @Nullable Found find(Expr.Call call, Binding binding) throws SQLException {
    SherdFunction function = BY_NAME.get(call.name());
    List<Expr> arguments = call.arguments();
    if (function == SherdFunction.LAST_VALUE && !arguments.isEmpty()) {
      function = SherdFunction.CURRENT_VALUE;
    }
    if (function == null || !ON_SEQUENCES.contains(function)) {
      return function != null
              && (function.hashes() || function == SherdFunction.SET_CONFIG) != arguments.isEmpty()
          ? new Found(function, null, arguments)
          : null;
    }
    List<String> name = arguments.isEmpty() ? null : sequenceName(arguments.get(0), binding);
    Sequence ofColumn =
        arguments.isEmpty() ? null : identitySequence(arguments.get(0), name, binding);
    if (ofColumn != null) {
      return new Found(function, ofColumn, arguments.subList(1, arguments.size()));
    }
    boolean backendHasThem =
        binding.dialect().has(Dialect.Trait.SEQUENCES) && !call.name().startsWith("get_");
    if (name == null) {
      boolean anyListed =
          binding.namespace().catalog().entries().stream().anyMatch(Sequence.class::isInstance);
      boolean ofUnlistedColumn =
          !arguments.isEmpty()
              && arguments
                  .get(0)
                  .anyMatch(
                      part ->
                          part instanceof Expr.Call inner && inner.name().equals(SERIAL_SEQUENCE));
      if (backendHasThem && (!anyListed || ofUnlistedColumn)) {
        return null;
      }
      throw SqlState.REFUSED.error(
          "The sequence in " + call.name() + " must be named by a constant, such as nextval('s').");
    }
    if (backendHasThem && binding.namespace().listed(name) == null) {
      return null;
    }
    return new Found(
        function, binding.namespace().sequence(name), arguments.subList(1, arguments.size()));
  }

  /**
   * PostgreSQL calls an identity column's sequence {@code table_column_seq}, and can look that up.
   */
  private static @Nullable Sequence identitySequence(
      Expr argument, @Nullable List<String> name, Binding binding) throws SQLException {
    Expr bare = argument.bare() instanceof Expr.Cast cast ? cast.operand().bare() : argument.bare();
    String sequenceName = name == null ? null : name.get(name.size() - 1);
    List<Table> tables = binding.namespace().catalog().tables();
    if (bare instanceof Expr.Call lookUp
        && lookUp.name().equals(SERIAL_SEQUENCE)
        && lookUp.arguments().size() == 2) {
      List<String> owner = sequenceName(lookUp.arguments().get(0), binding);
      if (owner != null
          && binding.namespace().listed(owner) instanceof Table table
          && lookUp.arguments().get(1) instanceof Expr.Constant column) {
        sequenceName =
            table.name() + "_" + binding.syntax().stringValue(column.literal().text()) + "_seq";
        tables = List.of(table);
      }
    }
    IdentitySequences.Owner filled =
        binding.dialect().has(Dialect.Trait.IDENTITY_SEQUENCES)
            ? IdentitySequences.named(sequenceName, tables)
            : null;
    return filled == null ? null : requireNonNull(filled.column().identity()).sequence();
  }

  /** What pg_get_serial_sequence gives for a column that Sherd fills; null for any other call. */
  static @Nullable String serialSequenceName(Expr.Call call, Binding binding) throws SQLException {
    Sequence sequence =
        call.name().equals(SERIAL_SEQUENCE) ? identitySequence(call, null, binding) : null;
    if (sequence == null) {
      return null;
    }
    String column =
        binding.syntax().stringValue(((Expr.Constant) call.arguments().get(1)).literal().text());
    return Stream.of(sequence.name().schema(), sequence.name() + "_" + column + "_seq")
        .map(part -> part.matches("[a-z_][a-z0-9_]*") ? part : binding.syntax().quoteName(part))
        .collect(Collectors.joining("."));
  }

  private static @Nullable List<String> sequenceName(Expr argument, Binding binding)
      throws SQLException {
    Expr bare = argument.bare() instanceof Expr.Cast cast ? cast.operand().bare() : argument.bare();
    String text = null;
    if (bare instanceof Expr.Constant constant) {
      text = binding.syntax().stringValue(constant.literal().text());
    } else if (bare instanceof Expr.Other other && other.operator().equals("NAME")) {
      text = binding.tokens().text(other.span());
    }
    return text == null ? null : new TokenReader(binding.namespace().lex(text)).qualifiedName();
  }

  /** Whether the call is evaluated once: in a row of VALUES, or in a SELECT of no table. */
  static boolean runsOnce(Expr.Call call, Binding binding) {
    List<Block> around =
        binding.blocks().stream()
            .filter(block -> block.select() != null && block.select().span().contains(call.span()))
            .toList();
    if (binding.statement() instanceof Insert insert) {
      if (call.span().from() >= insert.tail().from()) {
        return insert.rows().size() == 1 && around.isEmpty() && insert.tail().contains(call.span());
      }
    } else if (binding.statement() instanceof Change) {
      return false;
    }
    boolean recursive =
        binding.sources().stream()
            .anyMatch(
                source ->
                    source.cte() != null && source.cte().span().contains(source.node().span()));
    boolean sorts =
        binding.queries().stream()
            .anyMatch(query -> query.paging().orderSpan().contains(call.span()));
    return !recursive && !sorts && around.stream().allMatch(block -> block.sources().isEmpty());
  }

  public static List<Expr.Call> remaining(Binding binding) throws SQLException {
    List<Expr.Call> calls = new ArrayList<>();
    for (Expr.Call call : binding.calls()) {
      if (find(call, binding) != null) {
        calls.add(call);
      }
    }
    return calls;
  }

  /** Refuses a statement that would leave one of these calls to a shard. */
  static void requireNone(Binding binding) throws SQLException {
    for (Expr.Call call : remaining(binding)) {
      throw refusal(call);
    }
  }

  public static SQLException refusal(Expr.Call call) {
    return SqlState.REFUSED.error(
        "Sherd computes "
            + call.name()
            + " for each row only as a whole result column or assigned value, and cannot"
            + " filter, group or sort by it. Select it by itself.");
  }

  public static void replaceByNulls(Binding binding, Edits edits) throws SQLException {
    for (Expr.Call call : remaining(binding)) {
      edits.replace(
          call.span(),
          requireNonNull(BY_NAME.get(call.name())).givesText() ? "''" : "(" + Long.MAX_VALUE + ")");
    }
  }
}
