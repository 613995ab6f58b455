package dev.sherd.internal.ddl.code;

import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.StoredObjects.TriggerText;
import dev.sherd.internal.ddl.change.StoredObjects.ViewText;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The views of shard 0 that lead to a name, and that Sherd must take over once it lists that name.
 */
public final class DependentViews {
  private final DdlContext context;
  private final List<ViewText> views = new ArrayList<>();

  /** The name and those of the views, in lower case. */
  private final Set<String> names = new HashSet<>();

  public DependentViews(ObjectName name, DdlContext context) throws SQLException {
    this.context = context;
    names.add(Syntax.lowerAscii(name.name()));
    List<ViewText> left = new ArrayList<>(context.code().views());
    left.removeIf(each -> each.view().name().equals(name));
    for (int i = 0; i < left.size(); i++) {
      if (StoredCode.namesTable(context.namespace().lex(left.get(i).view().query()), names)) {
        names.add(Syntax.lowerAscii(left.get(i).view().name().name()));
        views.add(left.remove(i));
        i = -1;
      }
    }
  }

  /** Each after those that it reads. */
  public List<ViewText> all() {
    return views;
  }

  /**
   * What else names one of them, and would still run on shard 0; or null.
   *
   * @param takenOver the triggers that will not
   */
  public @Nullable String obstacle(List<TriggerText> takenOver) throws SQLException {
    for (String name : names) {
      for (String what : context.objectsMentioning(name)) {
        if (!what.startsWith("The view ")
            && takenOver.stream().noneMatch(each -> what.equals("The trigger " + each.name()))) {
          return "t" + what.substring(1) + " names " + name;
        }
      }
    }
    return null;
  }

  /** The entries of those that the catalog lacks. */
  public List<Entry> entries() throws SQLException {
    List<Entry> entries = new ArrayList<>();
    for (ViewText text : views) {
      Entry.View view = text.view();
      if (!(context.catalog().entry(view.name()) instanceof Entry.View)) {
        entries.add(
            new Entry.View(
                view.name(), view.columns(), Planner.viewQuery(view.query(), context.namespace())));
      }
    }
    return entries;
  }
}
