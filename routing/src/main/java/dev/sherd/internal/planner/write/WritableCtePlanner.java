package dev.sherd.internal.planner.write;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Splits a statement with writable CTEs into separate statements. In one database all the parts see
 * the same snapshot. So the plain queries run first, and a part that uses a table which an earlier
 * part has written is refused.
 */
public final class WritableCtePlanner {
  private static final Set<String> WRITES = Set.of("INSERT", "UPDATE", "DELETE");

  private final Tokens tokens;
  private final Namespace namespace;

  private record Item(String name, Span columns, Span body, int verb) {}

  public WritableCtePlanner(Tokens tokens, Namespace namespace) {
    this.tokens = tokens;
    this.namespace = namespace;
  }

  public static boolean handles(Tokens tokens) {
    return tokens.get(0).is("WITH")
        && IntStream.range(2, tokens.size())
            .anyMatch(
                i ->
                    WRITES.contains(tokens.get(i).word())
                        && tokens.get(i - 1).is("(")
                        && (tokens.get(i - 2).is("AS") || tokens.get(i - 2).is("MATERIALIZED")));
  }

  public CompoundPlan.WritingWith plan() throws SQLException {
    List<Item> items = items();
    List<Item> early = new ArrayList<>();
    List<Item> late = new ArrayList<>();
    for (Item item : items) {
      boolean waits =
          writes(item)
              || item.name.isEmpty()
              || late.stream().anyMatch(earlier -> mentions(item.body, earlier.name));
      (waits ? late : early).add(item);
    }
    Set<Table> written = new HashSet<>();
    for (Item item : late) {
      requireUnwritten(item, written);
      if (writes(item)) {
        addWithCascades(target(item), tokens.get(item.verb).word(), written);
      }
    }
    Syntax syntax = tokens.syntax();
    return new CompoundPlan.WritingWith(
        Stream.concat(early.stream(), late.stream())
            .map(
                item ->
                    new CompoundPlan.Part(
                        item.name.isEmpty() ? "" : syntax.quoteName(item.name),
                        tokens.text(item.columns),
                        tokens.text(item.body),
                        items.subList(0, items.indexOf(item)).stream()
                            .map(Item::name)
                            .filter(name -> mentions(item.body, name))
                            .map(syntax::quoteName)
                            .toList(),
                        writes(item)))
            .toList(),
        CollationCheck.mayMatter(tokens, namespace));
  }

  private List<Item> items() throws SQLException {
    TokenReader in = new TokenReader(tokens);
    in.expect("WITH");
    if (in.sees("RECURSIVE")) {
      throw SqlState.REFUSED.error(
          "A WITH RECURSIVE cannot write distributed tables. Put the recursive query inside the write.");
    }
    List<Item> items = new ArrayList<>();
    do {
      String name = in.name();
      int from = in.position();
      if (in.sees("(")) {
        in.skip();
      }
      Span columns = in.since(from);
      in.expect("AS");
      in.accept("NOT");
      in.accept("MATERIALIZED");
      int open = in.position();
      in.skip();
      items.add(item(name, columns, new Span(open + 1, Math.max(open + 1, in.position() - 1))));
    } while (in.accept(","));
    items.add(item("", new Span(0, 0), new Span(in.position(), tokens.size())));
    return items;
  }

  private boolean writes(Item item) {
    return WRITES.contains(tokens.get(item.verb).word());
  }

  /** Finds the verb, which may come after a WITH of the part's own. */
  private Item item(String name, Span columns, Span body) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    in.moveTo(body.from());
    boolean nested = in.sees("WITH");
    while (nested
        && in.position() < body.to()
        && !(in.peek(-1).is(")")
            && in.peek().word().matches("SELECT|VALUES|TABLE|INSERT|UPDATE|DELETE|MERGE"))) {
      in.skip();
    }
    if (in.sees("MERGE")) {
      throw SqlState.REFUSED.error(
          "A MERGE cannot be part of a WITH that writes. Use separate statements.");
    }
    return new Item(name, columns, body, in.position() < body.to() ? in.position() : body.from());
  }

  private boolean mentions(Span span, String name) {
    return IntStream.range(span.from(), span.to())
        .anyMatch(i -> tokens.get(i).isName() && tokens.name(i).equals(name));
  }

  private Table target(Item item) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    in.moveTo(item.verb + 1);
    in.acceptAny("INTO", "FROM");
    in.accept("ONLY");
    return namespace.requireTable(in.qualifiedName());
  }

  private void addWithCascades(Table table, String verb, Set<Table> written) {
    if (written.add(table) && !verb.equals("INSERT")) {
      for (WriteDependencies.Referrer referrer :
          namespace.catalog().writeDependencies().referrers(table.name())) {
        ForeignKey.Rules rules = referrer.key().rules();
        if (rules.onUpdate().writes() || (verb.equals("DELETE") && rules.onDelete().writes())) {
          addWithCascades(referrer.child(), verb, written);
        }
      }
    }
  }

  private void requireUnwritten(Item item, Set<Table> written) throws SQLException {
    for (Table table : written) {
      if (mentions(item.body, table.name().name()) || mayReadThroughView(item, table)) {
        throw SqlState.REFUSED.error(
            "A part of this WITH may use "
                + table.name()
                + " after another has written it, and would see the change."
                + " Read it in a plain query of the WITH, or use separate statements.");
      }
    }
  }

  /** Whether the part may read the table through a view. */
  private boolean mayReadThroughView(Item item, Table table) throws SQLException {
    for (Entry entry : namespace.catalog().entries()) {
      if (entry instanceof Entry.View && mentions(item.body, entry.name().name())) {
        return true;
      }
    }
    // Shard 0's own views are not listed, and cannot be told from its tables.
    int target = writes(item) ? item.verb + 2 : item.verb;
    for (int i = item.body.from(); i < item.body.to() && !table.hasStandIn(); i++) {
      if (tokens.get(i).isName()
          && (i <= item.verb || i > target)
          && tokens.get(i - 1).word().matches("FROM|JOIN|USING|[,(]")) {
        TokenReader in = new TokenReader(tokens);
        in.moveTo(i);
        Table read = namespace.table(in.qualifiedName());
        if (read != null && !read.hasStandIn() && (read.id() == 0 || table.id() == 0)) {
          return true;
        }
      }
    }
    return false;
  }
}
