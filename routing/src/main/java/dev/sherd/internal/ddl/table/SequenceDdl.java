package dev.sherd.internal.ddl.table;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.IdentitySequences;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.parse.SequenceOptions;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.keygen.Ordered;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** CREATE, ALTER and DROP SEQUENCE. Each method reads from after the word SEQUENCE. */
public final class SequenceDdl {
  private SequenceDdl() {}

  public static SchemaChange create(TokenReader in, DdlContext context) throws SQLException {
    boolean ifAbsent = in.accept("IF", "NOT", "EXISTS");
    List<String> written = in.qualifiedName();
    SequenceOptions options = SequenceOptions.read(in);
    in.expectEnd();
    ObjectName name = ObjectNames.nameFor(written, context);
    if (ifAbsent && ObjectNames.exists(name, context)) {
      return SchemaChange.NOTHING;
    }
    ObjectNames.requireFree(name, context);
    if (!context.has(Dialect.Trait.SEQUENCES) && ObjectNames.exists(name, context)) {
      throw SqlState.DUPLICATE_OBJECT.error("The name " + name + " already exists.");
    }
    boolean reverses = options.reverses(false);
    int bits = options.type == null ? 63 : context.dialect().positiveBits(options.type);
    Sequence sequence =
        options.sequence(
            name, reverses, bits, reverses || options.colocated ? Sequence.DEFAULT_CACHE : 1);
    return withStandIn("CREATE", sequence, options, context);
  }

  /** Null if the sequence is the backend's own. */
  public static @Nullable SchemaChange alter(TokenReader in, DdlContext context)
      throws SQLException {
    boolean ifPresent = in.accept("IF", "EXISTS");
    List<String> name = in.qualifiedName();
    Sequence sequence = find(name, ifPresent, context);
    IdentitySequences.Owner owner =
        sequence == null && context.has(Dialect.Trait.IDENTITY_SEQUENCES)
            ? IdentitySequences.named(name.get(name.size() - 1), context.catalog().tables())
            : null;
    if (owner != null && !in.sees("RENAME") && !in.sees("SET")) {
      Column.Identity old = requireNonNull(owner.column().identity());
      Sequence altered =
          in.sees("OWNER")
              ? old.sequence()
              : altered(old.sequence(), SequenceOptions.read(in), context);
      return SchemaChange.of(
          List.of(),
          List.of(owner.table().withColumn(owner.column().withIdentity(old.with(altered)))));
    }
    if (sequence == null) {
      return context.has(Dialect.Trait.SEQUENCES) ? null : SchemaChange.NOTHING;
    }
    if (in.sees("OWNER", "TO")) {
      return SchemaChange.onFirstShard(in.tokens().text());
    }
    if (in.sees("RENAME") || (in.sees("SET") && !in.peek(1).is("OPTIONS"))) {
      throw SqlState.REFUSED.error(
          "The sequence "
              + sequence.name()
              + " can only be given other options. Create another, and drop this one.");
    }
    SequenceOptions options = SequenceOptions.read(in);
    in.expectEnd();
    return withStandIn("ALTER", altered(sequence, options, context), options, context);
  }

  static Sequence altered(Sequence old, SequenceOptions options, DdlContext context)
      throws SQLException {
    try {
      options.requireKindOf(old);
      boolean newSteps =
          old.order() instanceof Ordered && (options.restarts || options.increment != null);
      Long origin = null;
      if (old.order() instanceof Ordered ordered) {
        // START WITH only says where a later RESTART begins.
        origin =
            options.start != null
                ? options.start
                : Objects.requireNonNullElse(old.origin(), ordered.start());
        if (options.restarts) {
          options.start = Objects.requireNonNullElse(options.restartAt, origin);
        } else {
          options.start = newSteps ? (Long) nextAfterChange(old, ordered, options, context) : null;
        }
      }
      if (options.type != null) {
        options.widen(old.order(), context.dialect().positiveBits(options.type));
      }
      if (options.counter != null && options.counter < context.nextCounter(old)) {
        throw SqlState.REFUSED.error(
            "Restarting "
                + old.name()
                + " at counter "
                + options.counter
                + " could issue values twice. Use "
                + context.nextCounter(old)
                + " or more.");
      }
      return new Sequence(
          old.name(),
          newSteps ? Sequence.newCounter() : old.counter(),
          options.alter(old.order()),
          options.cache(old.cache()),
          origin,
          old.colocated());
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw SequenceOptions.invalid(old.name(), new IllegalArgumentException(e.getMessage(), e));
    }
  }

  private static long nextAfterChange(
      Sequence old, Ordered order, SequenceOptions options, DdlContext context)
      throws SQLException {
    long next = context.nextCounter(old);
    return next == 1
        ? order.start()
        : Math.addExact(order.key(next - 1), requireNonNull(options.increment));
  }

  /** Null if none of the sequences is Sherd's. */
  public static @Nullable SchemaChange drop(TokenReader in, DdlContext context)
      throws SQLException {
    boolean ifPresent = in.accept("IF", "EXISTS");
    List<Entry> entries = new ArrayList<>();
    do {
      Sequence sequence = find(in.qualifiedName(), ifPresent, context);
      if (sequence != null) {
        requireUnused(sequence, context);
        entries.add(ObjectNames.vacate(sequence, context.catalog()));
      }
    } while (in.accept(","));
    if (context.has(Dialect.Trait.SEQUENCES)) {
      return entries.isEmpty()
          ? null
          : SchemaChange.afterTrial(in.tokens().text(), List.of(), entries);
    }
    return entries.isEmpty() ? SchemaChange.NOTHING : SchemaChange.of(List.of(), entries);
  }

  /** Those of Sherd's that a column of the table owns. */
  static List<Sequence> ownedBy(Table table, DdlContext context) throws SQLException {
    return context.ownedSequences(table.name()).stream()
        .map(context.catalog()::entry)
        .filter(Sequence.class::isInstance)
        .map(Sequence.class::cast)
        .toList();
  }

  private static @Nullable Sequence find(List<String> name, boolean ifPresent, DdlContext context)
      throws SQLException {
    boolean mayBeAbsent = ifPresent || context.has(Dialect.Trait.SEQUENCES);
    return mayBeAbsent && context.namespace().listed(name) == null
        ? null
        : context.namespace().sequence(name);
  }

  private static void requireUnused(Sequence sequence, DdlContext context) throws SQLException {
    for (Table table : context.catalog().tables()) {
      for (Column column : table.columns()) {
        if (column.filled()
            && StoredCode.mentions(requireNonNull(column.defaultSql()), sequence.name().name())) {
          throw SqlState.BAD_DEFINITION.error(
              "The default of "
                  + table.name()
                  + "."
                  + column.name()
                  + " uses the sequence "
                  + sequence.name()
                  + ". Drop that default or table first.");
        }
      }
    }
  }

  /**
   * Tools look sequences up in the backend's own catalog, so shard 0 gets a matching sequence that
   * is never used. It also lets the backend judge the options.
   */
  private static SchemaChange withStandIn(
      String verb, Sequence sequence, SequenceOptions options, DdlContext context) {
    if (!context.has(Dialect.Trait.SEQUENCES)) {
      return SchemaChange.of(List.of(), List.of(sequence));
    }
    return SchemaChange.afterTrial(
        verb
            + " SEQUENCE "
            + sequence.name().quoted(context.syntax())
            + (sequence.order() instanceof Ordered && !options.standard().isEmpty()
                ? options.standard()
                : " INCREMENT BY "
                    + (sequence.order() instanceof Ordered ordered ? ordered.increment() : 1)),
        List.of(),
        List.of(sequence));
  }
}
