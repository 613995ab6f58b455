package dev.sherd.internal.planner.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.Lanes;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds a statement's {@link Footprint}. Where it cannot be sure, it assumes the larger one. */
public final class Footprints {
  private static final Set<String> AFTER_FOR = Set.of("UPDATE", "SHARE", "NO", "KEY");
  private static final Set<String> QUERIES = Set.of("SELECT", "WITH", "VALUES", "TABLE", "(");
  private static final Set<String> UTILITIES =
      Set.of("LOCK", "UNLOCK", "LISTEN", "UNLISTEN", "NOTIFY");
  private static final Pattern NOT_A_FUNCTION =
      Pattern.compile(
          "SELECT|DISTINCT|FROM|JOIN|LATERAL|ON|USING|WHERE|AND|OR|NOT|IN|EXISTS|ANY|ALL|SOME|AS|BY"
              + "|HAVING|OVER|FILTER|CASE|WHEN|THEN|ELSE|UNION|INTERSECT|EXCEPT|VALUES|ROW|CAST"
              + "|BETWEEN|LIKE|LIMIT|OFFSET");

  private static final Pattern LARGE_OBJECT = Pattern.compile("(?i)(.*\\.)?(oid|lo)");

  private Footprints() {}

  /**
   * For a statement that is planned.
   *
   * @param whole the statement before any subquery was taken out of it
   */
  public static Footprint of(Binding binding, Binding whole) {
    boolean plainInsert =
        binding.statement() instanceof Insert insert
            && (insert.conflict() == Insert.Conflict.FAIL
                || insert.conflict() == Insert.Conflict.SKIP);
    List<Long> copies = copies(binding);
    boolean callsUserCode =
        binding.calls().stream()
            .anyMatch(
                call ->
                    binding.kind(call) != FunctionKind.PURE
                        && binding.dialect().functionKind(call) == FunctionKind.UNKNOWN);
    int lanes = callsUserCode ? Lanes.ALL : lanes(whole, plainInsert);
    return new Footprint(
        binding.statement() instanceof Query ? kind(binding.tokens()) : Footprint.Kind.OTHER,
        ReadPlanner.locks(binding)
            || !copies.isEmpty()
            || !(plainInsert || binding.statement() instanceof Query),
        callsUserCode,
        copies,
        Writes.hasDependents(binding),
        binding.sources().stream()
            .map(Source::table)
            .filter(Objects::nonNull)
            .mapToLong(table -> table.moveState().movedAt())
            .max()
            .orElse(0),
        Writes.firing(binding),
        null,
        binding.sources().stream()
            .filter(
                source ->
                    source.table() != null
                        && (source.table().lock() == Table.Lock.WRITE
                            || (source.table().lock() == Table.Lock.READ
                                && source.equals(binding.target()))))
            .map(source -> requireNonNull(source.table()))
            .distinct()
            .toList(),
        lanes,
        lanes != Lanes.ALL && isDetachable(binding),
        lanes != Lanes.ALL && isBlind(whole));
  }

  private static boolean isBlind(Binding binding) {
    Table table = binding.targetTable();
    return binding.statement() instanceof Insert insert
        && insert.conflict() == Insert.Conflict.FAIL
        && table != null
        && table.keyed()
        && binding.queries().isEmpty()
        && table.triggers().isEmpty()
        && table.foreignKeys().stream().noneMatch(ForeignKey::byBackend);
  }

  private static int lanes(Binding binding, boolean plainInsert) {
    int lanes = 0;
    for (Source source : binding.sources()) {
      lanes |= source.stored() ? Lanes.of(source.table()) : 0;
    }
    Source target = binding.target();
    if (target != null && target.table() != null && !plainInsert) {
      lanes |= cascadeLanes(target.table(), binding.namespace().catalog(), new HashSet<>());
    }
    return lanes == 0 ? Lanes.ALL : lanes;
  }

  private static int cascadeLanes(Table parent, Catalog catalog, Set<ObjectName> seen) {
    int lanes = Lanes.of(parent);
    for (WriteDependencies.Referrer each : catalog.writeDependencies().referrers(parent.name())) {
      ForeignKey.Rules rules = each.key().rules();
      if ((rules.onDelete().writes() || rules.onUpdate().writes())
          && seen.add(each.child().name())) {
        lanes |= cascadeLanes(each.child(), catalog, seen);
      }
    }
    return lanes;
  }

  /** The clock tells the transaction's start, and a large object can be read only inside one. */
  private static boolean isDetachable(Binding binding) {
    return binding.calls().stream()
            .map(binding::kind)
            .allMatch(kind -> kind == FunctionKind.PURE || kind == FunctionKind.AGGREGATE)
        && binding.sources().stream()
            .map(Source::table)
            .filter(Objects::nonNull)
            .flatMap(table -> table.columns().stream())
            .noneMatch(column -> LARGE_OBJECT.matcher(column.type()).matches());
  }

  /**
   * Null if the statement names no view.
   *
   * @param inlined the statement with its views' queries in their places
   */
  public static Footprint.@Nullable Views views(Binding written, Binding inlined)
      throws SQLException {
    Map<ObjectName, String> named = new LinkedHashMap<>();
    boolean onlyViews = true;
    for (Source source : written.sources()) {
      if (source.stored()
          && source.node() instanceof From.Named from
          && written.namespace().listed(from.name()) instanceof Entry.View view) {
        named.put(
            view.name(),
            !source.equals(written.target())
                ? "SELECT"
                : written.statement() instanceof Change change
                    ? change.isDelete() ? "DELETE" : "UPDATE"
                    : "INSERT");
        // A write may need further privileges, which only the backend could tell.
        onlyViews &= !source.equals(written.target());
      } else {
        onlyViews &= !source.stored();
      }
    }
    if (named.isEmpty() || !written.dialect().has(Dialect.Trait.SCHEMAS)) {
      return null;
    }
    Set<ObjectName> all = new LinkedHashSet<>();
    named.keySet().forEach(name -> addWithInner(name, written.namespace().catalog(), all));
    Footprint inner = of(inlined, inlined);
    return new Footprint.Views(
        named,
        all,
        inlined.sources().stream().map(Source::table).filter(Objects::nonNull).distinct().toList(),
        onlyViews
            && !inner.callsUserCode()
            && !inner.locksRows()
            && !inlined
                .tokens()
                .words(inlined.tokens().all())
                .matches(
                    ".* (USER|CURRENT_USER|CURRENT_ROLE|SESSION_USER|HAS_\\w+|PG_HAS_ROLE|SET_CONFIG|NEXTVAL|SETVAL)( .*)?"));
  }

  private static void addWithInner(ObjectName name, Catalog catalog, Set<ObjectName> all) {
    if (catalog.entry(name) instanceof Entry.View view && all.add(name)) {
      catalog.entries().stream()
          .filter(other -> view.query().contains(other.name().name()))
          .forEach(other -> addWithInner(other.name(), catalog, all));
    }
  }

  /** The footprint of a statement that is not parsed, judged by its tokens. */
  public static Footprint of(Tokens tokens, Dialect dialect) {
    boolean locks = false;
    boolean calls = false;
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      Token next = tokens.get(i + 1);
      locks |= token.is("LOCK") || (token.is("FOR") && AFTER_FOR.contains(next.word()));
      calls |= token.is("INTO") && tokens.get(0).is("SELECT");
      if (token.isName() && next.is("(") && !NOT_A_FUNCTION.matcher(token.word()).matches()) {
        Expr.Call call =
            new Expr.Call(
                Span.at(i),
                Syntax.lowerAscii(token.text()),
                List.of(),
                false,
                List.of(),
                null,
                null);
        calls |= dialect.functionKind(call) == FunctionKind.UNKNOWN;
      }
    }
    return Footprint.of(kind(tokens), locks || calls, calls);
  }

  private static Footprint.Kind kind(Tokens tokens) {
    if (!QUERIES.contains(tokens.get(0).word())) {
      return UTILITIES.contains(tokens.get(0).word())
          ? Footprint.Kind.UTILITY
          : Footprint.Kind.OTHER;
    }
    Footprint.Kind kind = tokens.get(0).is("TABLE") ? Footprint.Kind.QUERY : Footprint.Kind.OTHER;
    int depth = 0;
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      Token next = tokens.get(i + 1);
      depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
      if (token.is("FROM") && !next.is("DUAL")) {
        kind = Footprint.Kind.QUERY;
      } else if (depth == 0 && token.is("FOR") && AFTER_FOR.contains(next.word())) {
        return next.is("SHARE") ? Footprint.Kind.SHARING_QUERY : Footprint.Kind.OTHER;
      } else if (depth == 0 && token.is("LOCK") && next.is("IN")) {
        return Footprint.Kind.SHARING_QUERY;
      }
    }
    return kind;
  }

  private static List<Long> copies(Binding binding) {
    Table written = binding.targetTable();
    if (written == null || !written.broadcast()) {
      return List.of();
    }
    Set<Long> ids = new TreeSet<>();
    addWithChildren(written, binding.namespace().catalog(), ids);
    for (Source source : binding.sources()) {
      Table table = source.table();
      if (table != null && table.broadcast()) {
        ids.add(table.id());
      }
    }
    return List.copyOf(ids);
  }

  private static void addWithChildren(Table parent, Catalog catalog, Set<Long> ids) {
    if (ids.add(parent.id())) {
      for (Table child : catalog.tables()) {
        if (child.broadcast()
            && child.foreignKeys().stream()
                .map(key -> catalog.table(key.parent()))
                .anyMatch(table -> table != null && table.id() == parent.id())) {
          addWithChildren(child, catalog, ids);
        }
      }
    }
  }
}
