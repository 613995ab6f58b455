package dev.sherd.internal.procedure;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Parser;
import dev.sherd.internal.syntax.Program.Clash;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** One statement of a program, with markers in place of its variables. */
final class Substitution {
  /** The names in a statement's expressions, by their spans in its text. */
  private record Names(Tokens tokens, List<Use> uses) {}

  private record Use(
      Span span, List<String> parts, boolean column, boolean output, boolean wholeItem) {}

  private static final String COMPARISON = "[<>=!]+|LIKE";
  private static final String ARITHMETIC = "[-+/%&|]";
  private static final Set<String> AFTER_AN_ITEM = Words.of(", ) FROM WHERE UNION RETURNING ON");

  private final StatementContext execution;
  private final Syntax syntax;
  private final Scope scope;
  private final Clash clash;
  final List<Argument> arguments = new ArrayList<>();

  Substitution(StatementContext execution, Scope scope, Clash clash) {
    this.execution = execution;
    this.syntax = execution.syntax();
    this.scope = scope;
    this.clash = clash;
  }

  String apply(String sql) throws SQLException {
    Tokens tokens = Tokens.of(sql, syntax);
    boolean call = tokens.get(0).is("CALL");
    if (call && tokens.get(tokens.size() - 1).is(")")) {
      return "CALL"
          + apply("SELECT " + tokens.text(new Span(1, tokens.size()))).substring("SELECT".length());
    }
    if (!Parser.handles(tokens) && !tokens.get(0).is("MERGE")) {
      return sql;
    }
    Edits edits = new Edits(tokens);
    boolean bareNames = false;
    for (int i = 0; i < tokens.size(); i++) {
      int next = replaceQualified(tokens, i, edits);
      bareNames |=
          next == i
              && tokens.get(i).isName()
              && !tokens.get(i - 1).is(".")
              && scope.find(tokens.name(i)) != null;
      i = next;
    }
    return bareNames ? replaceBare(edits.render()) : edits.render();
  }

  /** Replaces what can be no column. Returns the position of the last token that it took. */
  private int replaceQualified(Tokens tokens, int at, Edits edits) throws SQLException {
    Token token = tokens.get(at);
    Variable numbered = token.kind() == Token.Kind.VARIABLE ? scope.find(token.text()) : null;
    if (numbered != null && !(numbered.isRow() && tokens.get(at + 1).is("."))) {
      edits.replace(Span.at(at), reference(numbered, tokens, Span.at(at)));
      return at;
    }
    if (token.is("PG_TRIGGER_DEPTH") && tokens.get(at + 2).is(")")) {
      edits.replace(
          new Span(at, at + 3), "(0 + " + execution.session().code().triggerDepth() + ")");
      return at + 2;
    }
    int around = token.is("(") && tokens.get(at + 2).is(")") && tokens.get(at + 4).is("*") ? 1 : 0;
    int dot = at + 1 + 2 * around;
    Token head = tokens.get(at + around);
    if (!(head.isName() || head.kind() == Token.Kind.VARIABLE)
        || tokens.get(at - 1).is(".")
        || !tokens.get(dot).is(".")
        || tokens.get(dot + 2).is("(")) {
      return at;
    }
    String name = head.isName() ? tokens.name(at + around) : head.text();
    Variable row = scope.find(name);
    Span span = new Span(at, dot + 2);
    if (tokens.get(dot + 1).is("*") && row != null && row.isRow()) {
      edits.replace(span, star(row, tokens, span));
      return dot + 1;
    }
    Variable field = tokens.get(dot + 1).isName() ? scope.find(name, tokens.name(dot + 1)) : null;
    if (field == null && row != null && row.isRow() && name.matches("(?i)new|old")) {
      boolean system =
          execution.dialect().systemColumns().contains(Syntax.lowerAscii(tokens.name(dot + 1)));
      throw (system ? SqlState.REFUSED : SqlState.UNKNOWN_COLUMN)
          .error("The row " + name + " has no field " + tokens.get(dot + 1).text() + ".");
    }
    if (field == null) {
      return at;
    }
    boolean wholeItem =
        tokens.get(at - 1).word().matches("SELECT|,")
            && endsItem(tokens, span.to())
            && opener(tokens, at).is("SELECT");
    edits.replace(
        span,
        reference(field, tokens, span)
            + (wholeItem ? " AS " + syntax.quoteName(field.declared.name()) : ""));
    return dot + 1;
  }

  /** A star gives the fields in a list of values, and elsewhere the whole row. */
  private String star(Variable row, Tokens tokens, Span span) throws SQLException {
    Token opener = opener(tokens, span.from());
    if (!opener.word().matches("SELECT|VALUES|ROW")
        || !tokens.get(span.from() - 1).word().matches("SELECT|[,(]")
        || !endsItem(tokens, span.to())) {
      return reference(row, tokens, span);
    }
    return fields(row, opener.is("SELECT"));
  }

  private static boolean endsItem(Tokens tokens, int at) {
    return at == tokens.size() || AFTER_AN_ITEM.contains(tokens.get(at).word());
  }

  /**
   * The keyword that begins the list which the position is in, or the token before its parenthesis.
   */
  private static Token opener(Tokens tokens, int position) {
    int depth = 0;
    for (int i = position - 1; i >= 0; i--) {
      Token token = tokens.get(i);
      if (depth == 0
          && token.is("(")
          && tokens.get(i - 1).is(",")
          && opener(tokens, i).is("VALUES")) {
        return opener(tokens, i);
      }
      if (depth == 0 && (token.is("(") || token.is("["))) {
        return tokens.get(i - 1).is("SELECT") ? token : tokens.get(i - 1);
      }
      if (depth == 0 && token.word().matches("SELECT|VALUES|FROM|WHERE|SET|BY|RETURNING|HAVING")) {
        return token;
      }
      depth += token.is(")") || token.is("]") ? 1 : token.is("(") || token.is("[") ? -1 : 0;
    }
    return tokens.get(-1);
  }

  private String fields(Variable row, boolean labelled) {
    return row.fields().stream()
        .map(
            each ->
                add(each.value) + (labelled ? " AS " + syntax.quoteName(each.declared.name()) : ""))
        .collect(Collectors.joining(", "));
  }

  private String reference(Variable variable, Tokens statement, Span span) throws SQLException {
    int next = span.to();
    String text;
    if (!variable.isRow()) {
      Token opener = opener(statement, span.from());
      boolean stored =
          opener.is("VALUES")
              && statement.get(span.from() - 1).word().matches("[,(]")
              && endsItem(statement, next);
      text =
          stored
              ? add(variable.value)
              : execution
                  .dialect()
                  .asColumn(
                      add(variable.value),
                      variable.declared,
                      place(variable, statement, span, opener));
    } else if (variable.declared.type().isEmpty()) {
      text = "(SELECT sherd_row FROM (SELECT " + fields(variable, true) + ") AS sherd_row)";
    } else {
      text = add(variable.whole());
    }
    return statement.get(next).is("[") || statement.get(next).is(".") ? "(" + text + ")" : text;
  }

  private Dialect.Operand place(Variable variable, Tokens tokens, Span span, Token opener) {
    Token before = tokens.get(span.from() - 1);
    Token after = tokens.get(span.to());
    boolean comparedBefore = before.word().matches(COMPARISON);
    boolean comparedAfter = after.word().matches(COMPARISON);
    int left = span.from() - (tokens.get(span.from() - 3).is(".") ? 4 : 2);
    return new Dialect.Operand(
        variable.value.value(),
        opener.word(),
        opener.is("IN") || (comparedBefore && isColumn(tokens, left)),
        (after.is("IN") && tokens.get(span.to() + 2).is("SELECT"))
            || (comparedAfter && isColumn(tokens, span.to() + 1)),
        before.word().matches(ARITHMETIC)
            || after.word().matches(ARITHMETIC)
            || (comparedBefore && tokens.get(span.from() - 2).text().matches("\\d+"))
            || (comparedAfter && tokens.get(span.to() + 1).text().matches("\\d+")));
  }

  private boolean isColumn(Tokens tokens, int at) {
    return tokens.get(at).isName()
        && !tokens.get(at + 1).is("(")
        && scope.find(tokens.get(at).text().replaceAll("[`\"]", "")) == null;
  }

  String add(Argument value) {
    arguments.add(value);
    return Tokens.marker(arguments.size() - 1);
  }

  private String replaceBare(String sql) throws SQLException {
    Namespace namespace =
        execution.session().view().namespace(execution.session().view().schema().catalog());
    Names names =
        execution
            .session()
            .view()
            .schema()
            .analysis(
                Names.class, List.of(sql, namespace.searchPath()), () -> names(sql, namespace));
    Edits edits = new Edits(names.tokens);
    for (Use use : names.uses) {
      Variable variable = scope.find(use.parts.get(0));
      boolean qualified = use.parts.size() > 1;
      if (variable == null
          || ((use.column || use.output) && (qualified || clash == Clash.COLUMN))
          || (use.output && clash == Clash.ERROR)) {
        continue;
      }
      if (use.column && clash == Clash.ERROR) {
        throw SqlState.exception(
            "The name " + use.parts.get(0) + " is ambiguous. It could be a variable or a column.",
            "42702",
            0,
            null);
      }
      int first = use.span.from();
      edits.replace(
          Span.at(first),
          reference(variable, names.tokens, Span.at(first))
              + (use.wholeItem && !qualified ? " AS " + syntax.quoteName(use.parts.get(0)) : ""));
    }
    return edits.render();
  }

  private static Names names(String sql, Namespace namespace) throws SQLException {
    Binding binding;
    try {
      binding = Binding.of(sql, namespace);
    } catch (SQLException e) {
      if (!SqlState.SYNTAX.matches(e)) {
        throw e;
      }
      return guessedNames(namespace.lex(sql), namespace);
    }
    Set<Span> items =
        binding.blocks().stream()
            .flatMap(block -> block.items().stream())
            .filter(item -> item.alias() == null)
            .map(item -> item.expr().span())
            .collect(Collectors.toSet());
    List<Use> uses = new ArrayList<>();
    binding.forEachReference(
        (expr, reference) -> {
          if (expr instanceof Expr.Name name) {
            boolean output = reference instanceof Reference.ToOutput;
            uses.add(
                new Use(
                    name.span(),
                    name.parts(),
                    !output && !reference.isFree(),
                    output,
                    items.contains(name.span())));
          }
        });
    uses.sort(Comparator.comparingInt(use -> use.span.from()));
    return new Names(binding.tokens(), uses);
  }

  /**
   * For a statement with no tree, such as a MERGE. A name is a column if any of its tables has it.
   */
  private static Names guessedNames(Tokens tokens, Namespace namespace) throws SQLException {
    Set<String> columns = new HashSet<>();
    for (int i = 0; i < tokens.size(); i++) {
      if (tokens.get(i).isName()
          && namespace.listed(List.of(tokens.name(i))) instanceof Table table) {
        table.columns().forEach(column -> columns.add(column.name()));
      }
    }
    List<Use> uses = new ArrayList<>();
    for (int i = 0; i < tokens.size(); i++) {
      if (tokens.get(i).isName()
          && !tokens.get(i - 1).word().matches("[.]|AS|INTO|FROM|JOIN|UPDATE|::")
          && !tokens.get(i + 1).word().matches("[.(]")) {
        uses.add(
            new Use(
                Span.at(i),
                List.of(tokens.name(i)),
                columns.contains(tokens.name(i)),
                false,
                false));
      }
    }
    return new Names(tokens, uses);
  }
}
