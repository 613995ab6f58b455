package dev.sherd.internal.catalog;

import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Program;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The body of a trigger or a routine that Sherd runs.
 *
 * @param owner the role whose rights it has in place of its caller's, if that matters
 * @param settings what holds while it runs, each as {@code name=value}
 */
public record Code(
    Program.Language language, String body, @Nullable String owner, List<String> settings) {
  public Program parse(Syntax syntax) throws SQLException {
    return Program.of(language, body, syntax);
  }

  /**
   * Whether it has a statement that is no query. What the functions that it calls do is not known.
   */
  public boolean mayWrite(Syntax syntax) throws SQLException {
    for (String sql : parse(syntax).statements()) {
      Tokens tokens = Tokens.of(sql, syntax);
      if (!tokens.get(0).word().matches("SELECT|WITH|VALUES|TABLE|\\(")
          || (tokens.get(0).is("WITH")
              && tokens.words(tokens.all()).matches(".* (INSERT|UPDATE|DELETE|MERGE) .*"))) {
        return true;
      }
    }
    return false;
  }

  /** Whether it asks who runs it, and that may be another than its caller. */
  public boolean namesOwner() {
    return owner != null && body.matches("(?is).*\\bcurrent_(user|role)\\b.*");
  }
}
