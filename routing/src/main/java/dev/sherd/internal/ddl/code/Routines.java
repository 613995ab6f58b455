package dev.sherd.internal.ddl.code;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Code;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.IdentitySequences;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.catalog.Routine;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.StoredObjects;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Program;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Lists the routines that could reach a distributed table, so that no shard is left to run one. */
public final class Routines {
  private static final Pattern WORD = Pattern.compile("[\\p{L}\\w$]+");

  private final Catalog catalog;
  private final DdlContext context;
  private final Syntax syntax;

  /** The names of those that are found so far, in lower case. */
  private final Set<String> reaching = new HashSet<>();

  private final Set<String> distributed = new HashSet<>();
  private final Set<String> sequences = new HashSet<>();

  /** Plain tables whose writes Sherd must see, for a foreign key. */
  private final Set<String> watched = new HashSet<>();

  private Routines(Catalog catalog, DdlContext context) {
    this.catalog = catalog;
    this.context = context;
    this.syntax = context.syntax();
    for (Entry entry : catalog.entries()) {
      if (entry instanceof Entry.View || (entry instanceof Table table && table.hasStandIn())) {
        distributed.add(lower(entry.name()));
      } else if (entry instanceof Sequence) {
        sequences.add(lower(entry.name()));
      }
    }
    for (Table table : catalog.tables()) {
      table.foreignKeys().stream()
          .filter(ForeignKey::bySherd)
          .forEach(key -> watched.addAll(List.of(lower(table.name()), lower(key.parent()))));
      table.columns().stream()
          .filter(
              column -> column.identity() != null && context.has(Dialect.Trait.IDENTITY_SEQUENCES))
          .forEach(
              column ->
                  sequences.add(
                      Syntax.lowerAscii(IdentitySequences.name(table.name(), column.name()))));
    }
  }

  /**
   * The entries that change if the catalog becomes this one. It refuses if shard 0 could then call
   * such a routine by itself.
   */
  public static List<Entry> changed(Catalog after, DdlContext context) throws SQLException {
    List<Routine> all = context.code().routines();
    return all.isEmpty() && after.entries().stream().noneMatch(Entry.Routines.class::isInstance)
        ? List.of()
        : new Routines(after, context).changed(all);
  }

  private List<Entry> changed(List<Routine> all) throws SQLException {
    findReaching(all);
    Map<ObjectName, List<Routine>> listed = new LinkedHashMap<>();
    for (Routine routine : all) {
      if (reaching.contains(lower(routine.name()))) {
        listed
            .computeIfAbsent(
                Entry.Routines.nameOf(routine.name()).key(syntax), name -> new ArrayList<>())
            .add(readable(routine));
      }
    }
    List<Entry> changed = new ArrayList<>();
    for (Entry entry : catalog.entries()) {
      if (entry instanceof Entry.Routines && !listed.containsKey(entry.name().key(syntax))) {
        changed.add(new Entry.Vacated(entry.name(), 0, false));
      }
    }
    listed.values().stream()
        .map(Entry.Routines::new)
        .filter(entry -> !entry.equals(catalog.entry(entry.name())))
        .forEach(changed::add);
    if (!reaching.isEmpty()) {
      requireNoOtherCaller();
    }
    return changed;
  }

  private void findReaching(List<Routine> all) {
    Map<Routine, Set<String>> words = new LinkedHashMap<>();
    for (Routine routine : all) {
      words.put(routine, words(routine.code().body()));
      if (routine.code().body().isEmpty()
          ? known(routine) != null
          : namesTable(routine.code(), words.get(routine))) {
        reaching.add(lower(routine.name()));
      }
    }
    for (int before = 0; before < reaching.size(); ) {
      before = reaching.size();
      words.forEach(
          (routine, own) -> {
            if (!Collections.disjoint(own, reaching)) {
              reaching.add(lower(routine.name()));
            }
          });
    }
  }

  /** The only views with physical names are those behind materialized ones. */
  private boolean namesTable(Code code, Set<String> words) {
    if ((words.contains("refresh") && distributed.stream().anyMatch(PhysicalNames::isPhysical))
        || !Collections.disjoint(words, sequences)
        || watched.stream()
            .anyMatch(name -> words.contains(name) && StoredCode.mayWrite(code.body(), name))) {
      return true;
    }
    if (distributed.stream()
        .noneMatch(
            name ->
                words.contains(name)
                    || (!WORD.matcher(name).matches() && StoredCode.mentions(code.body(), name)))) {
      return false;
    }
    try {
      return code.language() == Program.Language.OTHER
          || StoredCode.namesTable(Tokens.of(code.body(), syntax), distributed);
    } catch (SQLException unreadable) {
      return true;
    }
  }

  /** A user who may not read a routine keeps what the catalog has of it. */
  private Routine readable(Routine routine) throws SQLException {
    Routine known = routine.code().body().isEmpty() ? known(routine) : null;
    return known != null ? known : context.code().exact(routine);
  }

  private @Nullable Routine known(Routine routine) {
    return catalog.entry(Entry.Routines.nameOf(routine.name())) instanceof Entry.Routines entry
        ? entry.overloads().stream()
            .filter(each -> each.isProcedure() == routine.isProcedure())
            .findFirst()
            .orElse(null)
        : null;
  }

  private void requireNoOtherCaller() throws SQLException {
    for (StoredObjects.Caller caller : context.code().callers()) {
      Entry through = caller.through() == null ? null : catalog.entry(caller.through());
      boolean runBySherd =
          through instanceof Entry.View || (through instanceof Table table && table.hasStandIn());
      for (String word : runBySherd ? Set.<String>of() : words(caller.text())) {
        if (reaching.contains(word)) {
          throw SqlState.REFUSED.error(
              "Shard 0 would call %s for %s, and it could not reach the distributed tables that it names. %s"
                  .formatted(
                      word,
                      caller.what(),
                      caller.through() == null
                          ? "Do that work in a trigger, or in the application."
                          : "Distribute "
                              + caller.through()
                              + " first or, if it is a view, create it afterwards."));
        }
      }
    }
  }

  private static Set<String> words(String text) {
    return WORD.matcher(Syntax.lowerAscii(text))
        .results()
        .map(MatchResult::group)
        .collect(Collectors.toSet());
  }

  private static String lower(ObjectName name) {
    return Syntax.lowerAscii(name.name());
  }
}
