package dev.sherd.internal.ddl;

import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** GRANT and REVOKE. */
final class Privileges {
  private Privileges() {}

  static SchemaChange plan(Tokens tokens, DdlContext context) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    while (!in.atEnd() && !in.accept("ON")) {
      in.skip();
    }
    in.acceptAny("TABLE", "SEQUENCE");
    Span head = in.since(0);
    Map<String, @Nullable Entry> objects = new LinkedHashMap<>();
    while (in.peek().isName() && (objects.isEmpty() || in.peek(-1).is(","))) {
      int start = in.position();
      Entry entry = context.namespace().listed(in.qualifiedName());
      objects.put(tokens.text(in.since(start)), entry);
      in.accept(",");
    }
    if (!(in.sees("TO") || in.sees("FROM"))
        || objects.values().stream().allMatch(Objects::isNull)) {
      return SchemaChange.afterTrial(
          tokens.text(), List.of(Step.wherePossible(tokens.text())), List.of());
    }
    String tail = " " + tokens.text(new Span(in.position(), tokens.size()));
    List<Step> steps = new ArrayList<>();
    for (Entry entry : objects.values()) {
      if (entry instanceof Table table && table.hasStandIn()) {
        steps.add(
            Step.onEachPhysical(
                table,
                tokens.text(head) + " " + Step.physicalName(table, context.syntax()) + tail));
        steps.add(
            Step.onOthers(tokens.text(head) + " " + table.name().quoted(context.syntax()) + tail));
        for (GlobalIndex index :
            tokens.get(0).is("GRANT") ? table.globalIndexes() : List.<GlobalIndex>of()) {
          steps.add(
              Step.everywhere(index.grant(table, tokens.words(head), tail, context.syntax())));
        }
      } else if (entry instanceof Entry.View && tokens.get(0).is("GRANT")) {
        context.warn(
            "A user who logs in with rights on "
                + entry.name()
                + " needs them on its tables too, since Sherd reads those.");
      }
    }
    return SchemaChange.afterTrial(tokens.text(), steps, List.of());
  }
}
