package dev.sherd.internal.ddl.code;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.StoredObjects.TriggerText;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** DDL on the triggers of distributed tables, which only shard 0's stand-ins get. */
public final class Triggers {
  private Triggers() {}

  /** Reads CREATE, ALTER or DROP from after TRIGGER. Null unless its table is distributed. */
  public static @Nullable SchemaChange plan(TokenReader in, DdlContext context)
      throws SQLException {
    in.accept("IF", "EXISTS");
    in.accept("IF", "NOT", "EXISTS");
    List<String> name = in.qualifiedName();
    while (!in.atEnd() && !in.sees("ON")) {
      in.skip();
    }
    Entry target =
        in.accept("ON")
            ? context.namespace().listed(in.qualifiedName())
            : tableOf(name.get(name.size() - 1), context);
    if (!(target instanceof Table table && table.hasStandIn())
        || in.tokens().get(1).word().startsWith("TEMP")) {
      return null;
    }
    return new SchemaChange(
        List.of(in.tokens().text()), List.of(table.name()), () -> SchemaChange.Effects.NONE);
  }

  private static @Nullable Table tableOf(String trigger, DdlContext context) {
    return context.catalog().tables().stream()
        .filter(
            table ->
                table.triggers().stream().anyMatch(each -> each.name().equalsIgnoreCase(trigger)))
        .findFirst()
        .orElse(null);
  }

  /** Reads an ALTER TABLE's action. Null unless it enables or disables triggers. */
  public static @Nullable SchemaChange toggle(TokenReader in, Table table, DdlContext context)
      throws SQLException {
    Tokens tokens = in.tokens();
    String action = tokens.words(new Span(in.position(), tokens.size()));
    if (!table.hasStandIn()
        || !action.matches("( (ENABLE|DISABLE)( REPLICA| ALWAYS)? TRIGGER [^ ]*( ,)?)+")) {
      return null;
    }
    if (action.contains("DISABLE TRIGGER ALL")
        && !(table.foreignKeys().isEmpty()
            && context.catalog().writeDependencies().referrers(table.name()).isEmpty())) {
      throw SqlState.REFUSED.error(
          "That would also stop the checks of the foreign keys of "
              + table.name()
              + ". Use DISABLE TRIGGER USER, or SET session_replication_role = replica.");
    }
    String guard =
        "ALTER TABLE " + table.name().quoted(context.syntax()) + " ENABLE TRIGGER sherd_guard";
    return new SchemaChange(
        List.of(tokens.text(), guard), List.of(), () -> SchemaChange.Effects.NONE);
  }

  /** The distributed tables whose triggers the statement's trial has changed, with the new ones. */
  static List<Table> changed(Tokens ddl, Catalog after, DdlContext context) throws SQLException {
    if (!ddl.words(ddl.all()).contains(" TRIGGER")
        && after.tables().stream().allMatch(table -> table.triggers().isEmpty())) {
      return List.of();
    }
    List<TriggerText> stored = context.code().triggers();
    List<Table> changed = new ArrayList<>();
    for (Table table : after.tables()) {
      List<TriggerText> own = table.hasStandIn() ? of(table.name(), stored, context) : List.of();
      boolean hidden =
          own.isEmpty()
              && context.has(Dialect.Trait.PRIVILEGES_HIDE_CODE)
              && table.triggers().stream()
                  .noneMatch(each -> StoredCode.mentions(ddl.text(), each.name()));
      List<Trigger> triggers = hidden ? table.triggers() : parse(own, table, context);
      if (!triggers.equals(table.triggers())) {
        changed.add(table.withTriggers(triggers));
      }
    }
    return changed;
  }

  /** Those of one table. */
  public static List<TriggerText> of(ObjectName table, List<TriggerText> all, DdlContext context) {
    return all.stream()
        .filter(each -> each.table().key(context.syntax()).equals(table.key(context.syntax())))
        .toList();
  }

  /** Those that are enabled. It refuses one that Sherd cannot fire. */
  public static List<Trigger> parse(List<TriggerText> texts, Table table, DdlContext context)
      throws SQLException {
    List<Trigger> triggers = new ArrayList<>();
    for (TriggerText text : texts) {
      if (text.role() != null) {
        triggers.add(new TriggerParser(text, table, context.namespace()).parse(text.role()));
      }
    }
    return triggers;
  }
}
