package dev.sherd.internal.ddl;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.WriteFence;
import dev.sherd.internal.ddl.code.CodeChanges;
import dev.sherd.internal.ddl.code.Policies;
import dev.sherd.internal.ddl.code.Triggers;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.ddl.parse.Layout;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.ddl.table.AlterLayout;
import dev.sherd.internal.ddl.table.AlterTable;
import dev.sherd.internal.ddl.table.CreateTable;
import dev.sherd.internal.ddl.table.DropTable;
import dev.sherd.internal.ddl.table.IndexDdl;
import dev.sherd.internal.ddl.table.MaterializedView;
import dev.sherd.internal.ddl.table.ObjectNames;
import dev.sherd.internal.ddl.table.SequenceDdl;
import dev.sherd.internal.ddl.table.SqliteSequence;
import dev.sherd.internal.ddl.table.ViewDdl;
import dev.sherd.internal.planner.FirstShardChecks;
import dev.sherd.internal.planner.Planner;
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
      Set.of(
          "CREATE", "ALTER", "DROP", "TRUNCATE", "COMMENT", "GRANT", "REVOKE", "RENAME", "REFRESH");

  /** The words that name what a statement works on. */
  private static final Set<String> KINDS =
      Stream.concat(
              UninterpretedDdl.ON_EVERY_SHARD.stream(),
              Words.of(
                  "TABLE INDEX VIEW SEQUENCE TRIGGER POLICY PROCEDURE EVENT RULE CLUSTER DATABASE")
                  .stream())
          .collect(Collectors.toUnmodifiableSet());

  private Ddl() {}

  public static boolean handles(Tokens tokens) {
    return VERBS.contains(tokens.get(0).word()) || SqliteSequence.isWrittenBy(tokens);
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
    if (SqliteSequence.isWrittenBy(tokens)) {
      return completed(tokens, SqliteSequence.write(tokens, context), context);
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
    if (verb.equals("ALTER") && in.sees("DEFAULT", "PRIVILEGES")) {
      return SchemaChange.afterTrial(
          tokens.text(), List.of(Step.wherePossible(tokens.text())), List.of());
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
          case "DROP TABLE", "DROP VIEW" ->
              modifiers.contains("MATERIALIZED")
                  ? MaterializedView.drop(in, context)
                  : DropTable.drop(in, context);
          case "CREATE INDEX" -> createIndex(in, modifiers, context);
          case "CREATE TRIGGER", "ALTER TRIGGER", "DROP TRIGGER" -> Triggers.plan(in, context);
          case "CREATE POLICY", "ALTER POLICY", "DROP POLICY" -> Policies.plan(in, context);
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
                      ? Privileges.plan(tokens, context)
                      : null;
        };
    if (change == null || !change.isNothing()) {
      Moves.requireNoConflict(tokens, context.catalog());
    }
    return completed(
        tokens,
        change != null ? change : UninterpretedDdl.plan(tokens, verb, kind, context),
        context);
  }

  /**
   * Adds what becomes of stored code and the renames that stop stale writers, and refuses to change
   * a table that is being moved.
   */
  private static SchemaChange completed(Tokens ddl, SchemaChange change, DdlContext context) {
    if (change.isNothing()) {
      return change;
    }
    return new SchemaChange(
        change.trial(),
        change.standIns(),
        () -> {
          SchemaChange.Effects effects =
              WriteFence.add(CodeChanges.follow(ddl, change.rest().effects(), context), context);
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
    SchemaChange whole = Triggers.toggle(in, table, context);
    whole = whole != null ? whole : Policies.toggle(in, table, context);
    whole = whole != null ? whole : new AlterLayout(in, table, context).plan();
    return whole != null ? whole : new AlterTable(in, table, context).plan();
  }

  private static @Nullable SchemaChange renameTable(TokenReader in, DdlContext context)
      throws SQLException {
    String from = in.nameText();
    in.expect("TO");
    in.qualifiedName();
    TokenReader alter =
        new TokenReader(
            context.namespace().lex("ALTER TABLE " + from + " RENAME TO " + in.peek(-1).text()));
    alter.moveTo(2);
    return in.atEnd() ? alterTable(alter, context) : null;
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

  /** Whether the statement names a listed table or one of its indexes. */
  public static boolean touchesCatalog(Tokens tokens, Namespace namespace) throws SQLException {
    String text = tokens.text();
    return Planner.listedName(tokens, namespace) != null
        || namespace.catalog().tables().stream()
            .flatMap(table -> table.indexes().stream())
            .anyMatch(index -> !index.name().isEmpty() && StoredCode.mentions(text, index.name()));
  }
}
