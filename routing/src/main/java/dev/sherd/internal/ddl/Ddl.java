package dev.sherd.internal.ddl;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.WriteFence;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.ddl.parse.Layout;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.ddl.table.AlterLayout;
import dev.sherd.internal.ddl.table.AlterTable;
import dev.sherd.internal.ddl.table.CreateTable;
import dev.sherd.internal.ddl.table.DropTable;
import dev.sherd.internal.ddl.table.IndexDdl;
import dev.sherd.internal.ddl.table.ObjectNames;
import dev.sherd.internal.ddl.table.SequenceDdl;
import dev.sherd.internal.ddl.table.ViewDdl;
import dev.sherd.internal.planner.FirstShardChecks;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans a statement that changes the schema. */
public final class Ddl {
  private static final Set<String> VERBS =
      Set.of("CREATE", "ALTER", "DROP", "TRUNCATE", "COMMENT", "GRANT", "REVOKE", "RENAME");

  /** The words that name what a statement works on. */
  private static final Set<String> KINDS =
      Stream.concat(
              UninterpretedDdl.ON_EVERY_SHARD.stream(),
              Words.of("TABLE INDEX VIEW SEQUENCE TRIGGER PROCEDURE EVENT RULE CLUSTER DATABASE")
                  .stream())
          .collect(Collectors.toUnmodifiableSet());

  private Ddl() {}

  public static boolean handles(Tokens tokens) {
    return VERBS.contains(tokens.get(0).word());
  }

  /** Whether the statement creates a temporary object, which the catalog does not record. */
  public static boolean createsTemporary(Tokens tokens) {
    int at = tokens.get(1).is("GLOBAL") || tokens.get(1).is("LOCAL") ? 2 : 1;
    return tokens.get(0).is("CREATE")
        && (tokens.get(at).is("TEMP") || tokens.get(at).is("TEMPORARY"));
  }

  public static SchemaChange plan(Tokens tokens, DdlContext context) throws SQLException {
    if (tokens.text().indexOf('\0') >= 0) {
      throw SqlState.SYNTAX.error("The statement holds a NUL character.");
    }
    TokenReader in = new TokenReader(tokens);
    String verb = in.next().word();
    if (tokens
        .words(tokens.all())
        .matches(" (TRUNCATE|DROP TABLE|ALTER TABLE .* (DETACH|NO INHERIT)) .*")) {
      FirstShardChecks.requireNoRelative(tokens, context.namespace());
    }
    if (verb.equals("TRUNCATE")) {
      Moves.requireNoConflict(tokens, context.catalog());
      return DropTable.truncate(in, context);
    }
    Set<String> modifiers = new HashSet<>();
    while (!in.atEnd() && !in.seesAny(KINDS)) {
      modifiers.add(in.next().word());
    }
    String kind = in.atEnd() ? "" : in.next().word();
    SchemaChange change =
        switch (verb + " " + kind) {
          case "CREATE TABLE" -> createTable(in, modifiers, context);
          case "ALTER TABLE" -> alterTable(in, context);
          case "RENAME TABLE" -> renameTable(in, context);
          case "DROP TABLE", "DROP VIEW" -> DropTable.drop(in, context);
          case "CREATE INDEX" -> createIndex(in, modifiers, context);
          case "DROP INDEX" -> IndexDdl.drop(in, context);
          case "CREATE VIEW" -> ViewDdl.create(in, context);
          case "ALTER VIEW" -> ViewDdl.alter(in);
          case "CREATE SEQUENCE" -> SequenceDdl.create(in, context);
          case "ALTER SEQUENCE" -> SequenceDdl.alter(in, context);
          case "DROP SEQUENCE" -> SequenceDdl.drop(in, context);

          default ->
              verb.equals("COMMENT")
                  ? comment(tokens, context)
                  : verb.equals("GRANT") || verb.equals("REVOKE")
                      ? privileges(tokens, context)
                      : null;
        };
    if (change == null || !change.isNothing()) {
      Moves.requireNoConflict(tokens, context.catalog());
    }
    return change != null
        ? fenced(change, context)
        : UninterpretedDdl.plan(tokens, verb, kind, context);
  }

  /**
   * Adds the renames that stop stale writers, and refuses to change a table that is being moved.
   */
  private static SchemaChange fenced(SchemaChange change, DdlContext context) {
    if (change.isNothing()) {
      return change;
    }
    return new SchemaChange(
        change.trial(),
        change.standIns(),
        () -> {
          SchemaChange.Effects effects = WriteFence.add(change.rest().effects(), context);
          Moves.requireNoConflict(effects.entries(), context.catalog());
          return effects;
        });
  }

  private static @Nullable SchemaChange createTable(
      TokenReader in, Set<String> modifiers, DdlContext context) throws SQLException {
    boolean ifAbsent = in.accept("IF", "NOT", "EXISTS");
    int start = in.position();
    ObjectName name = context.namespace().forCreation(in.qualifiedName());
    Span nameSpan = in.since(start);
    if (name == null
        || createsTemporary(in.tokens())
        || modifiers.contains("VIRTUAL")
        || modifiers.contains("FOREIGN")
        || !in.sees("(")
        || in.sees("(", "LIKE")
        || in.sees("(", ")")) {
      return null;
    }
    if (ifAbsent && ObjectNames.exists(name, context)) {
      return SchemaChange.NOTHING;
    }
    if (modifiers.contains("REPLACE") && ObjectNames.exists(name, context)) {
      throw SqlState.REFUSED.error(
          "CREATE OR REPLACE TABLE is not supported. Drop " + name + " first.");
    }
    ObjectNames.requireFree(name, context);
    return new CreateTable(in, name, nameSpan, context).plan();
  }

  private static @Nullable SchemaChange alterTable(TokenReader in, DdlContext context)
      throws SQLException {
    boolean ifPresent = in.accept("IF", "EXISTS");
    in.accept("ONLY");
    List<String> name = in.qualifiedName();
    in.accept("*");
    if (context.namespace().listed(name) instanceof Sequence && in.sees("OWNER", "TO")) {
      return SchemaChange.onFirstShard(in.tokens().text());
    }
    Table table = context.namespace().table(name);
    if (table == null) {
      if (!ifPresent && (Layout.startsAt(in) || in.sees("PURGE") || in.sees("DROP", "PARTITION"))) {
        throw SqlState.UNKNOWN_TABLE.error("There is no table " + String.join(".", name) + ".");
      }
      UninterpretedDdl.requireNoListedName(in.tokens(), context.namespace());
      return SchemaChange.onFirstShard(in.tokens().text());
    }
    if (context.namespace().listed(name) instanceof Entry.View && !in.sees("OWNER", "TO")) {
      UninterpretedDdl.requireNoListedName(in.tokens(), context.namespace());
    }
    SchemaChange whole = new AlterLayout(in, table, context).plan();
    return whole != null ? whole : new AlterTable(in, table, context).plan();
  }

  private static @Nullable SchemaChange renameTable(TokenReader in, DdlContext context)
      throws SQLException {
    int start = in.position();
    in.qualifiedName();
    String from = in.tokens().text(in.since(start));
    in.expect("TO");
    in.qualifiedName();
    return in.atEnd()
        ? plan(
            context.namespace().lex("ALTER TABLE " + from + " RENAME TO " + in.peek(-1).text()),
            context)
        : null;
  }

  private static @Nullable SchemaChange createIndex(
      TokenReader in, Set<String> modifiers, DdlContext context) throws SQLException {
    if (modifiers.contains("GLOBAL")) {
      return IndexDdl.createGlobal(in, modifiers.contains("UNIQUE"), context);
    }
    SchemaChange change = IndexDdl.create(in, modifiers.contains("UNIQUE"), null, context);
    return change != null ? change : SchemaChange.onFirstShard(in.tokens().text());
  }

  /** COMMENT ON changes only shard 0's stand-in, and the catalog. */
  private static SchemaChange comment(Tokens tokens, DdlContext context) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    boolean ofColumn = in.accept("COMMENT", "ON", "COLUMN");
    List<Entry> entries = new ArrayList<>();
    if (ofColumn || in.accept("COMMENT", "ON", "TABLE")) {
      List<String> name = in.qualifiedName();
      in.expect("IS");
      String text =
          in.peek().kind() == Token.Kind.STRING
              ? context.syntax().stringValue(in.peek().text())
              : null;
      List<String> tableName =
          ofColumn && name.size() > 1 ? name.subList(0, name.size() - 1) : name;
      if (context.namespace().listed(tableName) instanceof Table table) {
        Column column = ofColumn ? table.find(name.get(name.size() - 1), context.syntax()) : null;
        entries.add(
            column == null ? table.withComment(text) : table.withColumn(column.withComment(text)));
      }
    }
    return SchemaChange.afterTrial(tokens.text(), List.of(), entries);
  }

  private static @Nullable SchemaChange privileges(Tokens tokens, DdlContext context)
      throws SQLException {
    TokenReader in = new TokenReader(tokens);
    while (!in.atEnd() && !in.accept("ON")) {
      in.skip();
    }
    in.acceptAny("TABLE", "SEQUENCE");
    int start = in.position();
    Entry entry = in.peek().isName() ? context.namespace().listed(in.qualifiedName()) : null;
    if (tokens.get(0).is("GRANT")
        && in.sees("TO")
        && (entry instanceof Entry.View || entry instanceof Sequence)) {
      if (entry instanceof Entry.View) {
        context.warn(
            "Sherd reads "
                + entry.name()
                + " with the rights of its user, who so needs them on its tables too.");
      }
      return SchemaChange.onFirstShard(tokens.text());
    }
    if (!(entry instanceof Table table) || !table.hasStandIn() || in.sees(",")) {
      UninterpretedDdl.requireNoListedName(tokens, context.namespace());
      return SchemaChange.afterTrial(
          tokens.text(), List.of(Step.wherePossible(tokens.text())), List.of());
    }
    String physical =
        new Edits(tokens)
            .replace(in.since(start), Step.physicalName(table, context.syntax()))
            .render();
    List<Step> steps =
        new ArrayList<>(
            List.of(Step.onEachPhysical(table, physical), Step.onOthers(tokens.text())));
    if (tokens.get(0).is("GRANT") && !tokens.text(new Span(0, start)).contains("(")) {
      // Updating a row inserts and deletes its entries.
      boolean writes = tokens.words(new Span(0, start)).matches(".* (ALL|INSERT|UPDATE|DELETE).*");
      String to = tokens.text(new Span(in.position(), tokens.size()));
      for (GlobalIndex index : table.globalIndexes()) {
        steps.add(
            Step.everywhere(
                "GRANT SELECT"
                    + (writes ? ", INSERT, UPDATE, DELETE" : "")
                    + " ON "
                    + index.entries(table).base().quoted(context.syntax())
                    + " "
                    + to));
      }
    }
    return SchemaChange.afterTrial(tokens.text(), steps, List.of());
  }

  /** Whether the statement names a listed table or one of its indexes. */
  public static boolean touchesCatalog(Tokens tokens, Namespace namespace) throws SQLException {
    String text = tokens.text();
    return Planner.listedName(tokens, namespace) != null
        || namespace.catalog().tables().stream()
            .flatMap(table -> table.indexes().stream())
            .anyMatch(index -> !index.name().isEmpty() && StoredCode.mentions(text, index.name()));
  }
}
