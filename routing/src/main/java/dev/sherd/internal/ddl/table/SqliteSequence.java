package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.keygen.Ordered;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The writes of {@code sqlite_sequence} that dumps and clean-up scripts make. They move the
 * counters of the identity columns that Sherd fills.
 */
public final class SqliteSequence {
  private static final Pattern WRITE =
      Pattern.compile(
          "(?i)DELETE\\s+FROM\\s+\"?sqlite_sequence\"?(?:\\s+WHERE\\s+name\\s*=\\s*'((?:[^']|'')*+)')?"
              + "|INSERT\\s+INTO\\s+\"?sqlite_sequence\"?\\s+VALUES\\s*\\('((?:[^']|'')*+)',\\s*(\\d{1,18})\\)");

  private SqliteSequence() {}

  public static boolean isWrittenBy(Tokens tokens) {
    return (tokens.get(0).is("DELETE") || tokens.get(0).is("INSERT"))
        && tokens.size() < 12
        && tokens.syntax().has(Syntax.Feature.STRINGS_AS_NAMES)
        && WRITE.matcher(tokens.text(tokens.all())).matches();
  }

  /** For a statement that {@link #isWrittenBy} accepts. */
  public static SchemaChange write(Tokens tokens, DdlContext context) throws SQLException {
    MatchResult write =
        WRITE.matcher(tokens.text(tokens.all())).results().findFirst().orElseThrow();
    boolean deletes = tokens.get(0).is("DELETE");
    String name = write.group(deletes ? 1 : 2);
    boolean onFirst =
        context.namespace().describer().describe(new ObjectName("", "sqlite_sequence")) != null;
    return new SchemaChange(
        onFirst ? List.of(tokens.text()) : List.of(),
        List.of(),
        () -> {
          List<Entry> entries = new ArrayList<>();
          for (Table table : context.catalog().tables()) {
            Column key =
                table.primaryKey().size() == 1 ? table.column(table.primaryKey().get(0)) : null;
            Column.Identity old = key == null || key.hidden() ? null : key.identity();
            if (key == null
                || old == null
                || !(old.sequence().order() instanceof Ordered)
                || (name != null && !name.replace("''", "'").equals(table.name().name()))) {
              continue;
            }
            Sequence counter = deletes ? old.sequence().restarted() : old.sequence();
            Long last =
                deletes ? context.extreme(table, key.name(), true) : Long.valueOf(write.group(3));
            if (last != null) {
              context.continueAfter(counter, last);
            }
            entries.add(table.withColumn(key.withIdentity(old.with(counter))));
          }
          return new SchemaChange.Effects(List.of(), entries);
        });
  }
}
