package dev.sherd.internal.ddl.constraint;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.parse.ColumnDefinition;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.ddl.parse.KeyOptions;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The columns and constraints that one statement declares, and the texts that the stand-in and the
 * physical tables get for them.
 */
public final class Elements {
  public final List<ColumnDefinition> columns = new ArrayList<>();
  public final List<Constraint> constraints = new ArrayList<>();

  public boolean ofPhysicalTable;

  private final Tokens tokens;
  private final DdlContext context;
  private final Map<ColumnDefinition, String> filledDefaults = new HashMap<>();
  private final Map<Constraint, String> derivedNames = new HashMap<>();

  public Elements(Tokens tokens, DdlContext context) {
    this.tokens = tokens;
    this.context = context;
  }

  /** Reads a column or a constraint. */
  public void read(TokenReader in) throws SQLException {
    if (Constraint.startsAt(in, context.namespace().dialect())) {
      constraints.add(Constraint.read(in));
    } else {
      readColumn(in);
    }
  }

  public ColumnDefinition readColumn(TokenReader in) throws SQLException {
    ColumnDefinition column = new ColumnDefinition(in);
    if (column.name.equalsIgnoreCase(Column.AUTO_ID) && !ofPhysicalTable) {
      throw SqlState.BAD_DEFINITION.error(
          "The name " + Column.AUTO_ID + " is kept for the key that Sherd adds. Choose another.");
    }
    columns.add(column);
    constraints.addAll(column.constraints);
    Span declared = column.defaultSpan;
    String expression =
        declared == null ? null : tokens.text(new Span(declared.from() + 1, declared.to()));
    if (expression != null && Planner.callsSherd(expression, context.namespace())) {
      filledDefaults.put(column, expression);
    }
    return column;
  }

  public boolean isFilled(ColumnDefinition column) {
    return filledDefaults.containsKey(column);
  }

  /** Whether the backend alone could not fill the columns as declared. */
  public boolean needSherd() {
    return !filledDefaults.isEmpty() || columns.stream().anyMatch(this::needsSherd);
  }

  private boolean needsSherd(ColumnDefinition column) {
    KeyOptions identity = column.identity;
    if (identity == null) {
      return false;
    }
    String word = column.identitySpan == null ? "" : tokens.get(column.identitySpan.from()).word();
    boolean known =
        context.has(Trait.ROWID_ALIAS)
            ? column.serialType(tokens) == null && (word.isEmpty() || word.equals("AUTOINCREMENT"))
            : context.has(Trait.AUTO_INCREMENT)
                ? word.equals("AUTO_INCREMENT")
                    || (word.isEmpty() && tokens.text(column.type).equalsIgnoreCase("serial"))
                : !word.startsWith("AUTO");
    return !known || identity.isSherds() || identity.reverses(context.reversesByDefault());
  }

  /**
   * Translates what the backend lacks.
   *
   * @param sherdFills whether identity columns become plain ones
   */
  public void translate(Edits edits, boolean sherdFills) {
    for (ColumnDefinition column : columns) {
      if (context.has(Trait.VARCHAR_NEEDS_LENGTH)
          && tokens.get(column.type.from()).is("VARCHAR")
          && !tokens.get(column.type.from() + 1).is("(")) {
        edits.replace(Span.at(column.type.from()), "varchar(255)");
      }
      if (column.commentSpan != null && !context.has(Trait.INLINE_COMMENTS)) {
        edits.replace(column.commentSpan, "");
      }
      if (column.defaultSpan != null && isFilled(column)) {
        edits.replace(column.defaultSpan, "");
      }
      if (column.identity != null && sherdFills) {
        makePlain(column, edits);
      }
    }
    constraints.stream()
        .filter(constraint -> constraint.kind() == Constraint.Kind.CLUSTERED)
        .forEach(key -> remove(key, edits));
  }

  private void makePlain(ColumnDefinition column, Edits edits) {
    String serial = column.serialType(tokens);
    boolean declared = serial != null || column.identitySpan != null;
    String notNull =
        column.notNull || !declared || (context.has(Trait.ROWID_ALIAS) && column.isPrimaryKey())
            ? ""
            : " NOT NULL";
    if (serial != null) {
      edits.replace(
          column.type,
          (context.has(Trait.ZERO_ASKS_FOR_KEY) && tokens.get(column.type.from()).is("SERIAL")
                  ? "bigint unsigned"
                  : serial)
              + notNull);
    }
    if (column.identitySpan != null) {
      edits.replace(column.identitySpan, serial == null ? notNull : "");
    }
  }

  public void remove(Constraint constraint, Edits edits) {
    Span span = constraint.span();
    boolean afterComma = !constraint.isInline() && tokens.get(span.from() - 1).is(",");
    edits.replace(afterComma ? new Span(span.from() - 1, span.to()) : span, "");
  }

  /** From a column's own constraint to the next one, which takes in a trailing DEFERRABLE. */
  Span columnSpan(Constraint inline) {
    int end = inline.span().to();
    return new Span(
        inline.span().from(),
        tokens.get(end).is("DEFERRABLE") || tokens.get(end).is("NULLS")
            ? Math.min(tokens.size(), end + 3)
            : end);
  }

  /** The constraint's name; empty if the backend keeps none. */
  public String name(Constraint constraint) {
    return constraint.nameToken() >= 0
        ? tokens.name(constraint.nameToken())
        : derivedNames.getOrDefault(constraint, "");
  }

  /**
   * Names unnamed constraints as the backend would name them in the logical table. It would
   * otherwise name them after each physical one.
   */
  public void deriveNames(Table table) {
    Set<String> taken = new HashSet<>();
    table.indexes().forEach(index -> taken.add(index.name()));
    table.foreignKeys().forEach(key -> taken.add(key.name()));
    for (Constraint constraint : constraints) {
      boolean derived =
          context.has(Trait.DERIVED_CONSTRAINT_NAMES)
              || (context.has(Trait.INLINE_INDEXES)
                  && constraint.kind() == Constraint.Kind.FOREIGN
                  && !constraint.isInline());
      if (derived && constraint.nameToken() < 0 && constraint.kind() != Constraint.Kind.CLUSTERED) {
        String name =
            ConstraintNames.derive(
                table.name().name(), constraint, tokens, taken, context.has(Trait.INLINE_INDEXES));
        taken.add(name);
        derivedNames.put(constraint, name);
      }
    }
  }

  /**
   * Writes the constraints' names.
   *
   * @param physical the table, if the text is for its physical tables
   */
  public void writeNames(Edits edits, @Nullable Table physical) {
    for (Constraint constraint : constraints) {
      String name = name(constraint);
      if (name.isEmpty() || constraint.kind() == Constraint.Kind.CLUSTERED) {
        continue;
      }
      String written =
          physical != null && ConstraintNames.isSchemaWide(constraint.kind(), context)
              ? Step.physicalName(name, physical.id())
              : context.syntax().quoteName(name);
      if (constraint.nameToken() >= 0) {
        edits.replace(Span.at(constraint.nameToken()), written);
      } else {
        edits.replace(
            Span.at(constraint.span().from()),
            "CONSTRAINT " + written + " " + tokens.get(constraint.span().from()).text());
      }
    }
  }

  /** Adds to the backend's description what only Sherd knows of the declared columns. */
  public Table annotate(Table table, boolean sherdFills) throws SQLException {
    for (ColumnDefinition definition : columns) {
      Column column = requireNonNull(table.find(definition.name, context.syntax()));
      KeyOptions options = definition.identity;
      Column.Identity identity = options == null || !sherdFills ? null : column.identity();
      if (options != null && sherdFills && identity == null) {
        identity = identity(table.name(), column, options, definition.always, context);
      }
      table =
          table.withColumn(
              column
                  .withIdentity(identity)
                  .withFilledDefault(filledDefaults.get(definition))
                  .withComment(definition.comment));
    }
    return table;
  }

  public static Column.Identity identity(
      ObjectName table, Column column, KeyOptions options, boolean always, DdlContext context)
      throws SQLException {
    Dialect dialect = context.namespace().dialect();
    if (dialect.valueType(column).category() != ValueType.Category.INTEGER) {
      throw SqlState.BAD_DEFINITION.error(
          "The identity column "
              + column.name()
              + " of "
              + table
              + " must have an integer type, not '"
              + column.type()
              + "'.");
    }
    boolean reverses = options.reverses(context.reversesByDefault());
    int bits =
        !reverses && context.has(Trait.DYNAMIC_TYPES)
            ? 63
            : Math.min(
                63,
                dialect.positiveBits(column.type())
                    + (!reverses && column.type().contains("unsigned") ? 1 : 0));
    return new Column.Identity(
        options.sequence(table, reverses, bits, Sequence.DEFAULT_CACHE), always);
  }

  /** COMMENT ON for each commented column, where that is how the backend takes comments. */
  public List<String> commentStatements(ObjectName table) {
    Syntax syntax = context.syntax();
    List<String> statements = new ArrayList<>();
    for (ColumnDefinition column : columns) {
      if (column.comment != null && context.has(Trait.COMMENT_STATEMENTS)) {
        statements.add(
            "COMMENT ON COLUMN "
                + table.quoted(syntax)
                + "."
                + syntax.quoteName(column.name)
                + " IS "
                + syntax.quoteString(column.comment));
      }
    }
    return statements;
  }
}
