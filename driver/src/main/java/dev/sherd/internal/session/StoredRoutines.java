package dev.sherd.internal.session;

import dev.sherd.internal.backend.DynamicSql;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.metadata.ServerCode;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Follows the names in a statement through the text of routines, views and triggers. */
public final class StoredRoutines {
  private static final Pattern WORD = Pattern.compile("[\\p{L}\\w$]+");
  private static final List<String> KINDS =
      List.of("the routine ", "the view ", "the triggers of ");

  private final Session session;
  private long version = -1;
  private Map<String, String> code = Map.of();

  StoredRoutines(Session session) {
    this.session = session;
  }

  /** Shard 0's stored code, without the views and triggers that Sherd runs. */
  public Map<String, String> runByBackend() throws SQLException {
    return runByBackend(
        session.peek(0).call(session.cluster().backend().storage()::storedCode),
        session.view().schema().catalog());
  }

  /** As {@link #runByBackend()}, out of all that a shard has. */
  public static Map<String, String> runByBackend(Map<String, String> all, Catalog catalog) {
    Map<String, String> stored = new HashMap<>(all);
    for (Entry entry : catalog.entries()) {
      if (entry instanceof Entry.View) {
        stored.remove("The view " + entry.name().name());
      } else if (entry instanceof Table table && table.hasStandIn()) {
        stored.remove("The triggers of " + table.name().name());
        table.triggers().forEach(trigger -> stored.remove("The trigger " + trigger.name()));
      }
    }
    return stored;
  }

  /** The text and all stored code that it may reach, in lower case. */
  String reachedFrom(String text) throws SQLException {
    long current = session.view().schema().catalog().version();
    if (version != current || session.view().hasOwnSchema()) {
      Map<String, String> read = new HashMap<>();
      runByBackend().forEach((what, body) -> read.put(what.toLowerCase(Locale.ROOT), body));
      code = read;
      version = session.view().hasOwnSchema() ? -1 : current;
    }
    Map<String, String> unreached = new HashMap<>(code);
    List<String> reached = new ArrayList<>(List.of(text.toLowerCase(Locale.ROOT)));
    for (int i = 0; i < reached.size() && !unreached.isEmpty(); i++) {
      for (Matcher word = WORD.matcher(reached.get(i)); word.find(); ) {
        for (String kind : KINDS) {
          String body = unreached.remove(kind + word.group());
          if (body != null) {
            reached.add(body.toLowerCase(Locale.ROOT));
          }
        }
      }
    }
    return String.join("\n", reached);
  }

  boolean usesNamedLocks(String function) throws SQLException {
    Dialect dialect = session.cluster().dialect();
    return session.cluster().backend().locksRows()
        && WORD.matcher(reachedFrom(function))
            .results()
            .anyMatch(word -> dialect.namedLockResult(word.group()) != null);
  }

  /**
   * For one statement.
   *
   * @param passedThrough whether the statement goes to shard 0 as it is, unread
   */
  public ServerCode of(Tokens statement, boolean passedThrough, boolean callsUserCode)
      throws SQLException {
    DynamicSql rules = session.cluster().backend().dynamicSql();
    if (rules == null
        || !rules.mayRun(statement, passedThrough || callsUserCode)
        || session.view().schema().catalog().tables().stream().noneMatch(Table::hasStandIn)) {
      return ServerCode.NONE;
    }
    // Outside a block, strings are only data.
    String own =
        statement.get(0).is("DO")
            ? statement.text()
            : IntStream.range(0, statement.size())
                .filter(i -> statement.get(i).isName())
                .mapToObj(statement::name)
                .collect(Collectors.joining(" "));
    String text = reachedFrom(own).replaceAll("(?m)^\\s*--.*$", "");
    return new ServerCode(rules.isIn(text), rules.commitsIn(text), rules.evadesIn(text));
  }
}
