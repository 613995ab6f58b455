package dev.sherd.internal.ddl;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.ddl.table.AlterActions;
import dev.sherd.internal.ddl.table.AlterTable;
import dev.sherd.internal.ddl.table.DropTable;
import dev.sherd.internal.ddl.table.ObjectNames;
import dev.sherd.internal.ddl.table.OtherTables;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.planner.FirstShardChecks;
import dev.sherd.internal.planner.RoutineCalls;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Plans a statement that Sherd does not interpret, after checking that it harms no listed table.
 */
public final class UninterpretedDdl {
  /** What a column or a pushed-down expression may need on any shard. */
  static final Set<String> ON_EVERY_SHARD =
      Words.of("FUNCTION TYPE DOMAIN EXTENSION SCHEMA COLLATION AGGREGATE OPERATOR CAST");

  private UninterpretedDdl() {}

  static SchemaChange plan(Tokens tokens, String verb, String kind, DdlContext context)
      throws SQLException {
    // Sherd runs a routine that names a distributed table itself, or refuses its call.
    boolean ofRoutine = kind.equals("FUNCTION") || kind.equals("PROCEDURE");
    if (!ofRoutine) {
      requireNoListedName(tokens, context.namespace());
    }
    requireWithinOneShard(tokens, kind, context);
    if (kind.equals("TABLE")) {
      OtherTables.requireNoneDistributed(tokens, 2, null, context);
    }
    if (verb.equals("CREATE") && !ofRoutine) {
      requireNoWritePastForeignKey(tokens.text(), context.catalog());
    }
    List<Entry> dropped = DropTable.inDroppedSchemas(tokens, context);
    if (!dropped.isEmpty()) {
      Map<Entry, Table> others = standIns(context);
      dropped.forEach(others::remove);
      return new SchemaChange(
          List.of(tokens.text()),
          List.of(),
          () -> {
            // It refuses if other tables have lost columns with the schema's types.
            List<Entry> followed = follow(others, context);
            SchemaChange.Effects rest = DropTable.forget(dropped, context);
            return rest.with(
                List.of(Step.wherePossible(tokens.text())),
                List.of(),
                Stream.concat(followed.stream(), rest.entries().stream()).toList());
          });
    }
    if (!verb.equals("CREATE") && (kind.equals("SCHEMA") || kind.equals("DATABASE"))) {
      for (Table table : context.catalog().tables()) {
        if (kind.equals("DATABASE")
            ? verb.equals("DROP")
            : StoredCode.mentions(tokens.text(), table.name().schema())) {
          throw SqlState.REFUSED.error(
              "That "
                  + kind.toLowerCase(Locale.ROOT)
                  + " holds the distributed table "
                  + table.name()
                  + ". Drop its tables first.");
        }
      }
    }
    if (kind.equals("TYPE")
        && tokens.text().toUpperCase(Locale.ROOT).matches("(?s).*RENAME\\s+VALUE.*")) {
      requireNoKeyOfType(tokens.name(tokens.get(3).is(".") ? 4 : 2), context);
    }
    boolean everywhere =
        ON_EVERY_SHARD.contains(kind)
            && !(kind.equals("SCHEMA") && !context.has(Dialect.Trait.SCHEMAS));
    List<Step> steps = everywhere ? List.of(Step.wherePossible(tokens.text())) : List.of();
    boolean reachesTables =
        context.has(Dialect.Trait.SCHEMAS)
            && tokens
                .words(tokens.all())
                .matches(".* (CASCADE|RENAME|SET SCHEMA|SET DEFAULT|DROP DEFAULT)\\b.*");
    Map<Entry, Table> before = reachesTables ? standIns(context) : Map.of();
    return new SchemaChange(
        List.of(tokens.text()),
        List.of(),
        () -> new SchemaChange.Effects(steps, follow(before, context)));
  }

  private static Map<Entry, Table> standIns(DdlContext context) throws SQLException {
    Map<Entry, Table> described = new HashMap<>();
    for (Entry entry : context.catalog().entries()) {
      Table table =
          entry instanceof Table || entry instanceof Entry.View
              ? context.namespace().describer().describe(entry.name())
              : null;
      if (table != null) {
        described.put(entry, table);
      }
    }
    return described;
  }

  /**
   * A type or a function can take columns and views with it, or change their names and defaults.
   */
  private static List<Entry> follow(Map<Entry, Table> before, DdlContext context)
      throws SQLException {
    List<Entry> entries = new ArrayList<>();
    for (Map.Entry<Entry, Table> each : before.entrySet()) {
      Table old = each.getValue();
      Table now = context.namespace().describer().describe(old.name());
      if (now == null && each.getKey() instanceof Entry.View) {
        entries.add(ObjectNames.vacate(each.getKey(), context.catalog()));
      } else if (now == null
          || now.columns().size() != old.columns().size()
          || !now.indexes().equals(old.indexes())) {
        throw SqlState.REFUSED.error(
            "This statement would drop columns or indexes of "
                + old.name()
                + ". Drop those first.");
      } else if (!now.equals(old) && each.getKey() instanceof Table table) {
        entries.add(AlterTable.describeAgain(table, Map.of(), context));
      }
    }
    return entries;
  }

  /** Refuses what would act on all of shard 0's objects or settings, and on no other shard's. */
  private static void requireWithinOneShard(Tokens tokens, String kind, DdlContext context)
      throws SQLException {
    String start = tokens.words(new Span(0, 3));
    boolean distributes = context.catalog().tables().stream().anyMatch(Table::hasStandIn);
    boolean ofDatabase =
        start.startsWith(" ALTER")
            && (kind.equals("DATABASE")
                || (kind.equals("SCHEMA") && !context.has(Dialect.Trait.SCHEMAS)));
    if ((context.catalog().ring().shards().length > 1
            && (ofDatabase || start.startsWith(" ALTER SYSTEM")))
        || (distributes
            && (start.matches(" (DROP OWNED|ALTER TABLE ALL).*")
                || (kind.equals("EVENT")
                    && tokens.words(tokens.all()).contains(" EXECUTE ")
                    && !context.has(Dialect.Trait.SCHEMAS))))
        || (kind.equals("INDEX") && Ddl.touchesCatalog(tokens, context.namespace()))) {
      throw SqlState.REFUSED.error(
          "This statement would act on shard 0 only. Name the tables one by one, or run it on each shard's own database.");
    }
  }

  private static void requireNoKeyOfType(String type, DdlContext context) throws SQLException {
    for (Table table : context.catalog().tables()) {
      for (String column : table.placementColumns()) {
        if (StoredCode.mentions(table.column(column).type(), type)) {
          throw AlterActions.placementColumnRefusal(table, column, "have its values renamed");
        }
      }
    }
  }

  /**
   * Refuses code that would run on shard 0 and names a listed table or sequence, since it would see
   * only the stand-in. A block's quoted body is searched too.
   */
  public static void requireNoListedName(Tokens tokens, Namespace namespace) throws SQLException {
    FirstShardChecks.requireNoIdentitySequence(tokens, namespace);
    int call = namespace.catalog().routineCall(tokens);
    if (call >= 0 && !tokens.get(call - 1).word().matches("FUNCTION|PROCEDURE|ROUTINE")) {
      throw RoutineCalls.refusal(
          tokens.name(call), "this kind of statement would call it on one shard");
    }
    boolean block = tokens.get(0).is("DO") && tokens.syntax().has(Syntax.Feature.DOLLAR_STRINGS);
    for (Entry entry : namespace.catalog().entries()) {
      boolean listed =
          !(entry instanceof Entry.Vacated)
              && !(entry instanceof Table table && !table.hasStandIn());
      for (int i = 0; listed && i < tokens.size(); i++) {
        Token token = tokens.get(i);
        boolean column =
            tokens.get(i - 1).is(".") && Set.of("NEW", "OLD").contains(tokens.get(i - 2).word());
        if (token.isName()
            ? !column && !block && tokens.name(i).equalsIgnoreCase(entry.name().name())
            : block
                && token.isLiteral()
                && StoredCode.mentions(token.text(), entry.name().name())) {
          throw SqlState.REFUSED.error(
              "This statement would run on one shard, where "
                  + entry.name()
                  + " is only an empty stand-in. "
                  + advice(tokens, entry));
        }
      }
    }
  }

  private static String advice(Tokens tokens, Entry named) {
    if (tokens.words(new Span(0, 8)).matches(" CREATE .*TRIGGER.*")
        && !(named instanceof Entry.View)) {
      return "Distribute the trigger's own table too, and Sherd fires it.";
    }
    return "Do that work in the application"
        + (named instanceof Table table && !table.single()
            ? ", or create the table as SINGLE."
            : ".");
  }

  /**
   * Refuses a trigger or rule that writes either table of a foreign key that Sherd enforces, since
   * Sherd would not see those writes.
   */
  private static void requireNoWritePastForeignKey(String code, Catalog catalog)
      throws SQLException {
    for (Table child : catalog.tables()) {
      for (ForeignKey key : child.foreignKeys()) {
        if (key.bySherd()
            && (StoredCode.mayWrite(code, child.name().name())
                || StoredCode.mayWrite(code, key.parent().name()))) {
          throw SqlState.REFUSED.error(
              "This code would write past the foreign key from "
                  + child.name()
                  + " to "
                  + key.parent()
                  + ", which Sherd enforces. Do that work in the application.");
        }
      }
    }
  }
}
