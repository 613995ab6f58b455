package dev.sherd.internal.admin;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Answers SHOW WARNINGS and its kin after a statement that several connections may have run. */
public final class Conditions {
  private Conditions() {}

  /** False if shard 0 ran the last statement as it was, and so knows best. */
  public static boolean areKept(StatementContext execution) {
    return execution.values().conditions() != null;
  }

  public static Outcome answer(Tokens statement, StatementContext execution) throws SQLException {
    execution.values().keepConditions();
    boolean errors = statement.text().toLowerCase(Locale.ROOT).contains("error");
    List<@Nullable Object[]> rows =
        requireNonNull(execution.values().conditions()).stream()
            .filter(each -> !errors || each.level().equals("Error"))
            .map(each -> new @Nullable Object[] {each.level(), each.code(), each.message()})
            .toList();
    TokenReader in = new TokenReader(statement);
    if (in.accept("SHOW", "WARNINGS") || in.accept("SHOW", "ERRORS")) {
      long first = in.accept("LIMIT") ? in.integer() : Long.MAX_VALUE;
      boolean skips = in.accept(",");
      long most = skips ? in.integer() : first;
      in.expectEnd();
      return Outcome.ofRows(
          new ValuesCursor(
              List.of(
                  ColumnInfo.text("Level"), ColumnInfo.bigint("Code"), ColumnInfo.text("Message")),
              rows.stream().skip(skips ? first : 0).limit(most).toList()));
    }
    if (!in.sees("SHOW", "COUNT") && statement.size() != 2) {
      throw SqlState.REFUSED.error(
          "After a statement on distributed tables, select the count of warnings or errors by itself.");
    }
    String label =
        in.sees("SHOW")
            ? "@@session." + (errors ? "error" : "warning") + "_count"
            : statement.get(1).text();
    return Outcome.ofRows(
        new ValuesCursor(
            List.of(ColumnInfo.bigint(label)),
            List.<@Nullable Object[]>of(new @Nullable Object[] {(long) rows.size()})));
  }
}
