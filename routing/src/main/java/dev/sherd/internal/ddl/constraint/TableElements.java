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
import dev.sherd.internal.ddl.parse.SequenceOptions;
import dev.sherd.internal.ddl.parse.TableOptions;
import dev.sherd.internal.dialect.ConstraintKind;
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
public final class TableElements {
  public final List<ColumnDefinition> columns = new ArrayList<>();
  public final List<Constraint> constraints = new ArrayList<>();

  public boolean ofPhysicalTable;

  private final Tokens tokens;
  private final DdlContext context;
  private final Map<ColumnDefinition, String> filledDefaults = new HashMap<>();
  private final Map<Constraint, String> derivedNames = new HashMap<>();

  private int unknown = -1;

  public TableElements(Tokens tokens, DdlContext context) {
    this.tokens = tokens;
    this.context = context;
  }

  /** Reads a column or a constraint. */
  public void read(TokenReader in) throws SQLException {
    if (in.sees("NOT", "NULL") || (in.sees("CONSTRAINT") && in.peek(2).is("NOT"))) {
      in.skipElement();
    } else if (in.sees("LIKE") || in.sees("PERIOD", "FOR") || in.sees("SELECT")) {
      unknown = in.position();
      in.skipElement();
    } else if (Constraint.startsAt(in, context.dialect())) {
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
    unknown = unknown < 0 ? column.unknownOption : unknown;
    constraints.addAll(column.constraints);
    Span declared = column.defaultSpan;
    String expression =
        declared == null ? null : tokens.text(new Span(declared.from() + 1, declared.to()));
    if (expression != null && Planner.callsSherd(expression, context.namespace())) {
      filledDefaults.put(column, expression);
    }
    return column;
  }

  /** Call it after the trial, so that a mistake gets the backend's own error. */
  public void requireKnown(ObjectName table) throws SQLException {
    if (unknown >= 0) {
      throw TableOptions.unknown(tokens, unknown, table);
    }
  }

  public boolean isFilled(ColumnDefinition column) {
    return filledDefaults.containsKey(column);
  }

  /** Whether the backend alone could not fill the columns as declared. */
  public boolean needSherd() {
    return !filledDefaults.isEmpty() || columns.stream().anyMatch(this::needsSherd);
  }

  private boolean needsSherd(ColumnDefinition column) {
    SequenceOptions identity = column.identity;
    if (identity == null) {
      return false;
    }
    String word = column.identitySpan == null ? "" : tokens.get(column.identitySpan.from()).word();
    boolean known = context.ddl().acceptsIdentity(word, column.serial);
    return !known || identity.hasSherdOption() || identity.reverses(context.reversesByDefault());
  }

  /**
   * Rewrites or removes the parts that the backend does not understand.
   *
   * @param sherdFills whether identity columns become plain ones
   */
  public void translate(Edits edits, boolean sherdFills) {
    String varchar = context.ddl().unboundedVarchar();
    for (ColumnDefinition column : columns) {
      if (varchar != null
          && tokens.get(column.type.from()).is("VARCHAR")
          && !tokens.get(column.type.from() + 1).is("(")) {
        edits.replace(Span.at(column.type.from()), varchar);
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
        .filter(constraint -> constraint.kind() == ConstraintKind.CLUSTERED)
        .forEach(key -> remove(key, edits));
  }

  private void makePlain(ColumnDefinition column, Edits edits) {
    String serial = column.serialType();
    boolean declared = serial != null || column.identitySpan != null;
    String notNull =
        column.notNull || !declared || (context.has(Trait.ROWID_ALIAS) && column.isPrimaryKey())
            ? ""
            : " NOT NULL";
    if (serial != null) {
      edits.replace(column.type, context.ddl().serialType(column.serial, serial) + notNull);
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

  /** A column's constraint, extended over a DEFERRABLE or NULLS NOT DISTINCT that follows it. */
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
   * Gives unnamed constraints the names that the backend would give them in the logical table. Left
   * to itself, it would name them after each physical table.
   */
  public void deriveNames(Table table) {
    Set<String> taken = new HashSet<>();
    table.indexes().forEach(index -> taken.add(index.name()));
    table.foreignKeys().forEach(key -> taken.add(key.name()));
    if (context.has(Dialect.Trait.SCHEMA_WIDE_INDEX_NAMES)) {
      // A renamed table keeps the names of its indexes.
      context.catalog().tables().stream()
          .filter(other -> other.name().schema().equals(table.name().schema()))
          .forEach(other -> other.indexes().forEach(index -> taken.add(index.name())));
    }
    for (Constraint constraint : constraints) {
      if (constraint.nameToken() >= 0 || constraint.kind() == ConstraintKind.CLUSTERED) {
        continue;
      }
      String name =
          context
              .ddl()
              .defaultName(
                  table.name().name(),
                  constraint.kind(),
                  constraint.isInline(),
                  constraint.namingColumns(tokens),
                  taken);
      if (name != null) {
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
      if (name.isEmpty() || constraint.kind() == ConstraintKind.CLUSTERED) {
        continue;
      }
      String written =
          physical != null && context.ddl().hasSchemaWideName(constraint.kind())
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
      SequenceOptions options = definition.identity;
      Column.Identity identity = options == null || !sherdFills ? null : column.identity();
      if (options != null && sherdFills && identity == null) {
        identity =
            identity(table.name(), column, options, definition.always, context)
                .asSerial(!definition.serial.isEmpty() && context.has(Trait.IDENTITY_SEQUENCES));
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
      ObjectName table, Column column, SequenceOptions options, boolean always, DdlContext context)
      throws SQLException {
    Dialect dialect = context.dialect();
    if (dialect.valueType(column).category() != ValueType.Category.INTEGER) {
      throw (column.type().matches("(double|float).*") && dialect.has(Trait.ZERO_ASKS_FOR_KEY)
              ? SqlState.REFUSED
              : SqlState.BAD_DEFINITION)
          .error(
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
        reverses ? dialect.positiveBits(column.type()) : dialect.ddl().identityBits(column.type());
    return new Column.Identity(
        options.sequence(table, reverses, bits, Sequence.DEFAULT_CACHE), always);
  }

  /** COMMENT ON for each commented column, where that is how the backend takes comments. */
  public List<String> commentStatements(ObjectName table) {
    Syntax syntax = context.syntax();
    List<String> statements = new ArrayList<>();
    for (ColumnDefinition column : columns) {
      if (column.comment != null) {
        statements.addAll(
            context
                .ddl()
                .commentOn(
                    "COLUMN " + table.quoted(syntax) + "." + syntax.quoteName(column.name),
                    column.comment));
      }
    }
    return statements;
  }
}
