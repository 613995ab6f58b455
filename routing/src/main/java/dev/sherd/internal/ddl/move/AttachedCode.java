package dev.sherd.internal.ddl.move;

import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.StoredObjects.TriggerText;
import dev.sherd.internal.ddl.code.DependentViews;
import dev.sherd.internal.ddl.code.Routines;
import dev.sherd.internal.ddl.code.Triggers;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The triggers, views and routines of a plain table, which Sherd takes over along with it. */
final class AttachedCode {
  private final DdlContext context;
  private final Syntax syntax;
  private final List<TriggerText> all;
  private final List<TriggerText> own;
  private final DependentViews views;

  /**
   * Reads them.
   *
   * @param table its logical name, under which shard 0 has it or its stand-in
   */
  AttachedCode(ObjectName table, DdlContext context) throws SQLException {
    this.context = context;
    this.syntax = context.syntax();
    this.all = context.code().triggers();
    this.own = Triggers.of(table, all, context);
    this.views = new DependentViews(table, context);
  }

  /** What would still run on shard 0 and read the table, and so stands in the way; or null. */
  @Nullable String obstacle() throws SQLException {
    return views.obstacle(own);
  }

  /** A test that throws its refusal. */
  @FunctionalInterface
  interface Check {
    void run() throws SQLException;
  }

  /** What {@link #entries} tests, each part by itself. */
  List<Check> checks(Table distributed) {
    List<Check> checks = new ArrayList<>();
    own.forEach(
        trigger -> checks.add(() -> Triggers.parse(List.of(trigger), distributed, context)));
    checks.add(views::entries);
    checks.add(() -> Routines.changed(context.catalog().with(List.of(distributed)), context));
    return checks;
  }

  /** The catalog's entries once the table is distributed. It refuses code that Sherd cannot run. */
  List<Entry> entries(Table distributed) throws SQLException {
    List<Entry> entries =
        new ArrayList<>(
            List.of(
                distributed
                    .withTriggers(Triggers.parse(own, distributed, context))
                    .withSecurity(context.code().rowSecurity().get(distributed.name()))));
    entries.addAll(views.entries());
    entries.addAll(Routines.changed(context.catalog().with(entries), context));
    return entries;
  }

  /** Whether a rename would rewrite the code that names the table, and check all the rest. */
  private boolean followsRenames() {
    return context.has(Dialect.Trait.RENAMES_REWRITE_CODE);
  }

  /** What must be done before the table, or its stand-in, is renamed. */
  List<String> detach() {
    return Stream.concat(
            all.stream().filter(each -> followsRenames()).map(each -> drop(each, each.table())),
            views.all().stream().flatMap(each -> each.detach().stream()))
        .toList();
  }

  /** Takes the triggers from the table that has given up the logical name. */
  List<String> dropTriggers(ObjectName renamed) {
    return own.stream().map(each -> drop(each, renamed)).toList();
  }

  private String drop(TriggerText trigger, ObjectName on) {
    return "DROP TRIGGER IF EXISTS "
        + syntax.quoteName(trigger.name())
        + (context.has(Dialect.Trait.SCHEMAS) ? " ON " + on.quoted(syntax) : "");
  }

  /** Gives the triggers and the views to the table that has the logical name now. */
  List<String> attach() {
    List<TriggerText> triggers = new ArrayList<>(followsRenames() ? all : own);
    if (followsRenames()) {
      // The newest fires first.
      Collections.reverse(triggers);
    }
    return Stream.concat(
            views.all().stream().flatMap(each -> each.attach().stream()),
            triggers.stream().flatMap(each -> each.statements().stream()))
        .toList();
  }

  /** Whether dropping the table would drop views too. */
  boolean hasBoundViews() {
    return context.has(Dialect.Trait.VIEWS_FOLLOW_RENAMES) && !views.all().isEmpty();
  }
}
