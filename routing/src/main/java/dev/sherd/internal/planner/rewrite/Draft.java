package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.Deferred;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.List;

/**
 * A statement on its way to a plan.
 *
 * @param arguments how many arguments it has, the computed ones included
 * @param computed the last of them
 */
public record Draft(Binding binding, int arguments, List<Value> computed) {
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
  public ReadPlan read(String sql) throws SQLException {
    return ReadPlanner.plan(sql, arguments, namespace());
  }

  /** Plans a query whose rows are to be stored again. */
  public ReadPlan fetch(String sql) throws SQLException {
    return read(Lossless.query(sql, namespace()));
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
        read((needsWith ? with() : "") + "SELECT " + tokens().text(expr.span())));
  }

  /** The statement's WITH clause and a space, or nothing. */
  public String with() {
    Span span = binding.statement().with().span();
    return span.isEmpty() ? "" : tokens().text(span) + " ";
  }

  /** A plan for this statement, with its computed arguments in place. */
  public ReadPlan computing(ReadPlan plan) {
    return computed.isEmpty()
        ? plan
        : new ReadPlan.Computing(plan, arguments - computed.size(), computed);
  }

  /** Plans later from the text, so that a cached plan does not keep the tree. */
  public <T> Deferred<T> later(Step<T> step) {
    String text = tokens().text();
    int count = arguments;
    return new Deferred<>(
        namespace -> step.plan(new Draft(Binding.of(text, namespace), count, List.of())));
  }

  /** Makes part of a plan. */
  @FunctionalInterface
  public interface Step<T> {
    T plan(Draft draft) throws SQLException;
  }
}
