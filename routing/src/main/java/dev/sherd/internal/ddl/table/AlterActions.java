package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.ddl.constraint.TableElements;
import dev.sherd.internal.ddl.parse.ColumnDefinition;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.ddl.parse.SequenceOptions;
import dev.sherd.internal.ddl.parse.TableOptions;
import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.dialect.DefaultNames;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.keygen.BitReversed;
import dev.sherd.keygen.Ordered;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the actions of an ALTER TABLE, and refuses those that would misplace rows. */
public final class AlterActions {
  /** What ALTER COLUMN may do to each physical table alike. */
  private static final Pattern PLAIN_COLUMN_ACTION =
      Pattern.compile(
          " (TYPE|SET DATA TYPE|(SET|DROP) NOT NULL|SET (STATISTICS|STORAGE|COMPRESSION|VISIBLE|INVISIBLE|EXPRESSION|\\()|RESET|DROP (IDENTITY|EXPRESSION)).*");

  final TableElements elements;

  /** The actions that the backend is to run. */
  final List<Span> spans = new ArrayList<>();

  final Map<Span, String> replacements = new HashMap<>();
  final List<ColumnDefinition> added = new ArrayList<>();
  final Map<String, String> renamed = new HashMap<>();

  /** The catalog's views, as a rename leaves them. */
  final List<Entry> views = new ArrayList<>();

  /** More statements for shard 0. */
  final List<String> extraStatements = new ArrayList<>();

  final Set<String> recomputed = new HashSet<>();

  /** The foreign keys that are dropped or altered, and what becomes of the latter. */
  final Map<Span, ForeignKey> changedKeys = new HashMap<>();

  final List<ForeignKey> keptKeys = new ArrayList<>();

  /** The token positions of constraint names that differ in each physical table. */
  final List<Integer> physicalNames = new ArrayList<>();

  final List<UnaryOperator<Table>> catalogChanges = new ArrayList<>();

  /** For each redefined column, by its new name, the text that defined it before. */
  final Map<String, String> formerDefinitions = new HashMap<>();

  /** Whether all text columns take a new character set. */
  boolean converts;

  /** Whether it drops or changes something that Sherd could not put back. */
  boolean irreversible;

  boolean dropsColumn;

  /**
   * Whether a new primary key replaces the hidden one. The hidden column remains the distribution
   * key.
   */
  final boolean replacesHiddenKey;

  private final TokenReader in;
  private final Table table;
  private final DdlContext context;

  AlterActions(TokenReader in, Table table, DdlContext context) throws SQLException {
    this.in = in;
    this.table = table;
    this.context = context;
    this.elements = new TableElements(in.tokens(), context);
    do {
      int start = in.position();
      boolean forBackend = action(start);
      while (!in.atEnd() && !in.sees(",")) {
        trailingWord();
      }
      if (forBackend) {
        spans.add(in.since(start));
      }
    } while (in.accept(","));
    OtherTables.requireNoneDistributed(in.tokens(), 2, table, context);
    replacesHiddenKey =
        table.primaryKey().equals(List.of(Column.AUTO_ID))
            && elements.constraints.stream()
                .anyMatch(each -> each.kind() == ConstraintKind.PRIMARY);
  }

  public static SQLException placementColumnRefusal(Table table, String column, String what) {
    return SqlState.REFUSED.error(
        "The column "
            + column
            + " decides where the rows of "
            + table.name()
            + " lie, so it cannot "
            + what
            + ". Create a new table and copy the rows.");
  }

  /** Returns whether the backend has anything to do. */
  private boolean action(int start) throws SQLException {
    if (in.accept("ADD")) {
      return add();
    }
    if (in.accept("DROP")) {
      return drop(start);
    }
    if (in.accept("ALTER", "CONSTRAINT")) {
      return alterConstraint(start);
    }
    if (in.accept("ALTER")) {
      in.accept("COLUMN");
      return alterColumn(table.find(in.name(), context.syntax()));
    }
    if (in.sees("RENAME", "COLUMN") || (in.sees("RENAME") && in.peek(2).is("TO"))) {
      in.next();
      in.accept("COLUMN");
      Column old = table.find(in.name(), context.syntax());
      in.expect("TO");
      rename(old, in.name());
    } else if (table.hasStandIn() && (in.accept("RENAME", "INDEX") || in.accept("RENAME", "KEY"))) {
      renameIndex();
    } else if (table.hasStandIn() && in.accept("CONVERT", "TO")) {
      convert();
    } else if (in.sees("MODIFY") || in.sees("CHANGE")) {
      redefine();
    } else if (in.accept("COMMENT")) {
      in.accept("=");
      String comment = in.string();
      catalogChanges.add(altered -> altered.withComment(comment));
      return context.has(Trait.INLINE_COMMENTS);
    } else if (in.sees("SET", "SCHEMA") && table.id() != 0) {
      throw unsupported();
    } else if (!in.sees("AUTO_INCREMENT") && !TableOptions.accept(in)) {
      if (table.hasStandIn()) {
        throw unsupported();
      }
      in.skipElement();
    }
    return true;
  }

  /** MariaDB and MySQL need no comma before a table's option. */
  private void trailingWord() throws SQLException {
    if (in.accept("AUTO_INCREMENT")) {
      in.accept("=");
      long next = in.integer();
      for (Column column : table.columns()) {
        if (column.identity() != null
            && !column.hidden()
            && column.identity().sequence().order() instanceof Ordered) {
          context.continueAfter(column.identity().sequence(), next - 1);
        }
      }
    } else if (in.accept("COMMENT")) {
      in.accept("=");
      String comment = in.string();
      catalogChanges.add(altered -> altered.withComment(comment));
    } else if (!in.acceptAny("CASCADE", "RESTRICT") && !TableOptions.accept(in)) {
      if (table.hasStandIn()) {
        throw unsupported();
      }
      in.skip();
    }
  }

  private SQLException unsupported() {
    return SqlState.REFUSED.error(
        "ALTER TABLE ... "
            + in.peek().text()
            + " is not supported for the distributed table "
            + table.name()
            + ". Create a new table and copy the rows.");
  }

  /** Only a foreign key can be altered. */
  private boolean alterConstraint(int start) throws SQLException {
    String name = in.name();
    in.skipElement();
    String words = in.tokens().words(in.since(start));
    for (ForeignKey key : table.foreignKeys()) {
      if (key.name().equalsIgnoreCase(name)) {
        if (words.contains(" ENFORCED")) {
          throw SqlState.REFUSED.error(
              "The enforcement of "
                  + name
                  + " cannot be switched. Drop the key, and add it again.");
        }
        ForeignKey.Rules rules =
            new ForeignKey.Rules(
                key.rules().onDelete(), key.rules().onUpdate(), Constraint.timing(words));
        changedKeys.put(in.since(start), key);
        keptKeys.add(
            new ForeignKey(
                key.name(),
                key.columns(),
                key.parent(),
                key.parentColumns(),
                key.enforcer(),
                rules));
      }
    }
    return true;
  }

  private boolean add() throws SQLException {
    if (Constraint.startsAt(in, context.dialect())) {
      elements.read(in);
      if (elements.constraints.stream().anyMatch(each -> each.kind() == ConstraintKind.CLUSTERED)) {
        throw SqlState.REFUSED.error("A CLUSTERED KEY belongs in CREATE TABLE. Use CREATE INDEX.");
      }
      return true;
    }
    if (in.sees("PARTITION") || in.sees("SYSTEM", "VERSIONING") || in.sees("PERIOD", "FOR")) {
      return ofBackendsOwnLayout();
    }
    in.accept("COLUMN");
    if (in.accept("IF", "NOT", "EXISTS")
        && table.find(in.tokens().name(in.position()), context.syntax()) != null) {
      in.skipElement();
      return false;
    }
    boolean several = in.accept("(");
    do {
      ColumnDefinition column = elements.readColumn(in);
      added.add(column);
      if (elements.isFilled(column)
          || (column.identity != null && (table.id() != 0 || elements.needSherd()))) {
        throw SqlState.REFUSED.error(
            "Sherd cannot fill the new column "
                + column.name
                + " in the rows that "
                + table.name()
                + " has. Add it without a default, then UPDATE it and set the default.");
      }
    } while (several && in.accept(","));
    if (several) {
      in.expect(")");
    }
    return true;
  }

  private boolean ofBackendsOwnLayout() throws SQLException {
    if (table.hasStandIn()) {
      throw unsupported();
    }
    in.skipElement();
    return true;
  }

  private boolean drop(int start) throws SQLException {
    irreversible = true;
    if (in.accept("PRIMARY", "KEY")) {
      return true;
    }
    boolean byName = in.accept("CONSTRAINT");
    boolean index = !byName && context.has(Trait.INLINE_INDEXES) && in.acceptAny("INDEX", "KEY");
    boolean constraint =
        byName || in.accept("FOREIGN", "KEY") || (in.peek(1).isName() && in.accept("CHECK"));
    in.accept("COLUMN");
    in.accept("IF", "EXISTS");
    int token = in.position();
    String name = in.name();
    Column column = constraint || index ? null : table.find(name, context.syntax());
    if (column != null && table.placementColumns().contains(column.name())) {
      throw placementColumnRefusal(table, column.name(), "be dropped");
    }
    dropsColumn |= column != null;
    if (constraint) {
      in.skipElement();
      // Each physical table has its own name for such a constraint.
      for (Column each : table.hasStandIn() ? table.columns() : List.<Column>of()) {
        if (!each.nullable()
            && name.equals(
                DefaultNames.derive(
                    table.name().name(), List.of(each.name()), "not_null", Set.of()))) {
          replacements.put(
              in.since(start),
              "ALTER COLUMN " + context.syntax().quoteName(each.name()) + " DROP NOT NULL");
        }
      }
      table.foreignKeys().stream()
          .filter(key -> key.name().equalsIgnoreCase(name))
          .forEach(key -> changedKeys.put(in.since(start), key));
      boolean indexed =
          table.indexes().stream()
                  .anyMatch(
                      each -> each.name().equalsIgnoreCase(name) && each.kind() != Index.Kind.PLAIN)
              && !changedKeys.containsKey(in.since(start));
      if (context.ddl().hasSchemaWideName(indexed ? ConstraintKind.UNIQUE : ConstraintKind.CHECK)) {
        physicalNames.add(token);
      }
    }
    return true;
  }

  private void rename(@Nullable Column old, String name) throws SQLException {
    if (old != null && !old.name().equals(name)) {
      if (old.hidden() || name.equalsIgnoreCase(Column.AUTO_ID)) {
        throw placementColumnRefusal(table, Column.AUTO_ID, "be renamed");
      }
      views.addAll(ViewRenames.ofColumn(table, old.name(), name, context));
      renamed.put(old.name(), name);
    }
  }

  private void renameIndex() throws SQLException {
    String old = in.name();
    in.expect("TO");
    in.name();
    if (table.globalIndexes().stream()
        .anyMatch(each -> each.local().name().equalsIgnoreCase(old))) {
      throw SqlState.REFUSED.error(
          "The index " + old + " is global, and cannot be renamed. Drop it, and add it again.");
    }
    irreversible = true;
  }

  /** No text fails to convert to utf8mb4. */
  private void convert() throws SQLException {
    if (!in.accept("CHARSET")) {
      in.expect("CHARACTER", "SET");
    }
    if (!in.name().equalsIgnoreCase("utf8mb4")) {
      throw SqlState.REFUSED.error(
          "Sherd converts a distributed table only to utf8mb4. MODIFY the columns one by one.");
    }
    converts = true;
    irreversible = true;
  }

  private void redefine() throws SQLException {
    boolean renames = in.next().is("CHANGE");
    in.accept("COLUMN");
    in.accept("IF", "EXISTS");
    Column old =
        table.find(renames ? in.name() : in.tokens().name(in.position()), context.syntax());
    ColumnDefinition column = elements.readColumn(in);
    if (old == null) {
      throw SqlState.UNKNOWN_COLUMN.error(
          "The table " + table.name() + " has no column to redefine as " + column.name + ".");
    }
    rename(old, column.name);
    if (column.identity != null && old.identity() == null && table.id() != 0) {
      throw newIdentity(old);
    }
    formerDefinitions.put(column.name, presentDefinition(old));
  }

  private String presentDefinition(Column column) throws SQLException {
    Tokens tokens = context.createStatement(table.name());
    return ColumnDefinition.allIn(tokens, context.dialect()).stream()
        .filter(each -> each.name.equals(column.name()))
        .map(each -> tokens.text(each.span))
        .findFirst()
        .orElseThrow();
  }

  private boolean alterColumn(@Nullable Column column) throws SQLException {
    int start = in.position();
    if (column == null) {
      in.skipElement();
      return true;
    }
    if (column.identity() != null
        && context.has(Trait.IDENTITY_SEQUENCES)
        && in.sees("DROP", "NOT", "NULL")) {
      throw SqlState.SYNTAX.error(
          "The column "
              + column.name()
              + " of "
              + table.name()
              + " is an identity column, and so cannot be NULL.");
    }
    if (in.accept("SET", "DEFAULT") || in.accept("DROP", "DEFAULT")) {
      in.skipElement();
      String value = in.tokens().text(in.since(start + 2));
      boolean filled = !value.isEmpty() && Planner.callsSherd(value, context.namespace());
      catalogChanges.add(
          altered -> {
            Column now = altered.column(column.name()).withFilledDefault(filled ? value : null);
            // A SERIAL's sequence is its default.
            boolean serial = now.identity() != null && now.identity().serial();
            return altered.withColumn(serial ? now.withIdentity(null) : now);
          });
      replacements.put(
          in.since(start), filled ? "DROP DEFAULT" : in.tokens().text(in.since(start)));
      return context.has(Trait.ALTERS_DEFAULTS)
          || !(filled || (value.isEmpty() && column.filled()));
    }
    if (in.accept("DROP", "IDENTITY") && column.identity() != null) {
      in.accept("IF", "EXISTS");
      catalogChanges.add(
          altered -> altered.withColumn(altered.column(column.name()).withIdentity(null)));
      return false;
    }
    in.moveTo(start);
    if (in.tokens()
            .words(new Span(start, start + 2))
            .matches(
                " (\\w+ GENERATED|RESTART .*|SET (INCREMENT|START|MINVALUE|MAXVALUE|NO|CACHE|CYCLE))")
        && alterIdentity(column)) {
      return false;
    }
    in.moveTo(start);
    if (table.hasStandIn()
        && !PLAIN_COLUMN_ACTION.matcher(in.tokens().words(new Span(start, start + 3))).matches()) {
      throw unsupported();
    }
    in.skipElement();
    boolean computes = in.tokens().words(in.since(start)).matches(".* (USING|SET EXPRESSION) .*");
    if (computes
        && (table.placementColumns().contains(column.name())
            || WriteDependencies.indexedColumns(table).contains(column.name()))) {
      throw placementColumnRefusal(table, column.name(), "be computed anew");
    }
    if (computes) {
      recomputed.add(column.name());
    }
    return true;
  }

  /** Returns false if the backend generates the column's keys, so that the action must go to it. */
  private boolean alterIdentity(Column column) throws SQLException {
    Column.Identity old = column.identity();
    boolean adds = in.sees("ADD");
    in.acceptAny("ADD", "SET");
    boolean always = old != null && old.always();
    boolean declared = ColumnDefinition.seesIdentity(in);

    if (old == null && !declared) {
      if (table.hasStandIn()) {
        throw newIdentity(column);
      }
      return false;
    }
    always = declared ? in.peek(1).is("ALWAYS") : always;
    SequenceOptions options = declared ? ColumnDefinition.readIdentity(in) : new SequenceOptions();
    while (!in.atEnd() && !in.sees(",")) {
      if (in.accept("GENERATED")) {
        always = in.accept("ALWAYS") || !in.accept("BY", "DEFAULT");
      } else if (!in.accept("SET")) {
        options.readOne(in);
      }
    }
    boolean mayBeNull =
        column.nullable()
            && !in.tokens().words(new Span(0, in.position())).contains(" SET NOT NULL");
    if (adds
        && (old != null || (mayBeNull && table.hasStandIn()))
        && !options.hasSherdOption()
        && context.has(Trait.ALTER_ADDS_IDENTITY)) {
      throw SqlState.NOT_READY.error(
          column.name()
              + " of "
              + table.name()
              + (old == null
                  ? " must be NOT NULL before it can be an identity."
                  : " generates its values already. Change it with SET GENERATED."));
    }
    if (old == null
        && !table.hasStandIn()
        && !options.hasSherdOption()
        && context.has(Trait.ALTER_ADDS_IDENTITY)) {
      return false;
    }
    Column.Identity identity;
    if (old != null
        && (options.reversed == null
            || options.reversed == old.sequence().order() instanceof BitReversed)) {
      identity = new Column.Identity(SequenceDdl.altered(old.sequence(), options, context), always);
    } else {
      TableFacts facts = context.facts(table.base());
      identity =
          IdentityColumns.afterExistingKeys(
              table,
              column,
              IdentityColumns.create(
                  table, column, options, always, facts.keys().get(column.name()), context),
              context);
      extraStatements.addAll(
          TableFacts.on(table.base().quoted(context.syntax()), facts.acceptKeys()));
    }
    catalogChanges.add(
        altered ->
            altered.withColumn(
                IdentityColumns.withIdentity(altered.column(column.name()), identity)));
    return true;
  }

  private SQLException newIdentity(Column column) {
    return SqlState.REFUSED.error(
        column.name()
            + " of "
            + table.name()
            + " is no identity column. Make it one with ALTER COLUMN "
            + column.name()
            + " SET GENERATED BY DEFAULT AS IDENTITY.");
  }
}
