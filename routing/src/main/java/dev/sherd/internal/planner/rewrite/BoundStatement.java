package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.Deferred;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.List;

/**
 * A statement that is parsed and resolved, and ready to be planned.
 *
 * @param arguments how many arguments it has, the computed ones included
 * @param computed its trailing arguments, which Sherd computes
 * @param queries plans the queries that give those, and others that share its arguments
 */
public record BoundStatement(
    Binding binding, int arguments, List<Value> computed, QueryPlanner queries) {
  /** Another statement with this many arguments, none of which it computes itself. */
  public BoundStatement withText(String sql, int argumentCount) throws SQLException {
    return new BoundStatement(Binding.of(sql, namespace()), argumentCount, List.of(), queries);
  }

  public Namespace namespace() {
    return binding.namespace();
  }

  public Tokens tokens() {
    return binding.tokens();
  }

  public boolean has(Dialect.Trait trait) {
    return binding.dialect().has(trait);
  }

  public Template template(String sql) throws SQLException {
    return Template.of(sql, binding.syntax());
  }

  /** Plans another query that shares this statement's arguments. */
  public ReadPlan planQuery(String sql) throws SQLException {
    return queries.plan(sql, arguments, namespace());
  }

  /** Plans a query whose rows are to be stored again, and so must keep all their digits. */
  public ReadPlan planLossless(String sql) throws SQLException {
    return planQuery(LosslessColumns.query(sql, namespace()));
  }

  /** An expression with no column, as a value. */
  public Value value(Expr expr) throws SQLException {
    Expr bare = expr.bare();
    if (bare instanceof Expr.Marker marker) {
      return new Value.Given(marker.index());
    }
    if (bare instanceof Expr.Constant constant) {
      return new Value.Fixed(constant.literal());
    }
    boolean needsWith = !binding.isSelfContained(expr.span());
    return new Value.Evaluated(
        planQuery((needsWith ? withClause() : "") + "SELECT " + tokens().text(expr.span())));
  }

  /** The statement's WITH clause and a space, or nothing. */
  public String withClause() {
    Span span = binding.statement().with().span();
    return span.isEmpty() ? "" : tokens().text(span) + " ";
  }

  /** A plan for this statement, with its computed arguments in place. */
  public ReadPlan withComputed(ReadPlan plan) {
    return computed.isEmpty()
        ? plan
        : new ReadPlan.Computing(plan, arguments - computed.size(), computed);
  }

  /**
   * Defers planning until a run needs it. The statement is then parsed again, so that a cached plan
   * does not hold the syntax tree.
   */
  public <T> Deferred<T> deferred(Step<T> step) {
    String text = tokens().text();
    int count = arguments;
    QueryPlanner planner = queries;
    return new Deferred<>(
        namespace ->
            step.plan(new BoundStatement(Binding.of(text, namespace), count, List.of(), planner)));
  }

  /** Makes part of a plan. */
  @FunctionalInterface
  public interface Step<T> {
    T plan(BoundStatement bound) throws SQLException;
  }
}
