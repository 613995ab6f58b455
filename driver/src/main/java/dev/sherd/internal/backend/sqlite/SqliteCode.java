package dev.sherd.internal.backend.sqlite;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Code;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.ddl.change.StoredObjects;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Program;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** SQLite's triggers and views. */
record SqliteCode(Jdbc.Runner shard, Syntax syntax) implements StoredObjects {
  private static final Code IN_DEFINITION = new Code(Program.Language.PSM, "", null, List.of());

  /** The newest fires first. */
  @Override
  public List<TriggerText> triggers() throws SQLException {
    return shard.list(
        row ->
            new TriggerText(
                new ObjectName("", row.getString(1)),
                row.getString(2),
                List.of(row.getString(3)),
                IN_DEFINITION,
                Trigger.Role.ALWAYS),
        "SELECT tbl_name, name, sql FROM sqlite_master WHERE type = 'trigger' AND name NOT GLOB 'sherd_*' ORDER BY rowid DESC");
  }

  @Override
  public List<ViewText> views() throws SQLException {
    return shard.list(
        this::view, "SELECT name, sql FROM sqlite_master WHERE type = 'view' ORDER BY rowid");
  }

  private ViewText view(ResultSet row) throws SQLException {
    TokenReader in = new TokenReader(Tokens.of(row.getString(2), syntax));
    in.skipPast("VIEW");
    in.qualifiedName();
    List<String> columns = in.sees("(") ? in.nameList() : List.of();
    in.expect("AS");
    ObjectName name = new ObjectName("", row.getString(1));
    return new ViewText(
        new Entry.View(
            name, columns, in.tokens().text(new Span(in.position(), in.tokens().size()))),
        List.of("DROP VIEW " + name.quoted(syntax)),
        List.of(row.getString(2)));
  }
}
