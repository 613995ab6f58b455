package dev.sherd.internal.ddl.parse;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The DISTRIBUTED BY and PARTITION BY clauses, with column names as they were typed. */
public record Layout(@Nullable Distribution distribution, @Nullable Partitioning partitioning) {
  public static final Layout NONE = new Layout(null, null);

  public static boolean startsAt(TokenReader in) {
    return in.sees("DISTRIBUTED")
        || in.sees("DISTRIBUTE", "BY")
        || in.sees("PARTITION", "BY", "VALUE")
        || in.sees("LIFECYCLE");
  }

  /** Reads one clause, and returns this layout with it. */
  public Layout read(TokenReader in) throws SQLException {
    int start = in.position();
    if (in.accept("LIFECYCLE")) {
      if (partitioning == null) {
        throw invalid(
            in, start, "LIFECYCLE counts partitions, so PARTITION BY VALUE must come before it");
      }
      return new Layout(
          distribution,
          new Partitioning(
              partitioning.form(), partitioning.column(), partitioning.grain(), keep(in), 0, null));
    }
    boolean partitions = in.sees("PARTITION");
    if (partitions ? partitioning != null : distribution != null) {
      throw invalid(in, start, "The clause is given twice");
    }
    in.next();
    in.expect("BY");
    return partitions
        ? new Layout(distribution, partitioning(in))
        : new Layout(distribution(in), partitioning);
  }

  public static int keep(TokenReader in) throws SQLException {
    int start = in.position();
    in.accept("=");
    long keep = in.integer();
    if (keep > Limits.LIVE_PARTITIONS) {
      throw SqlState.PAST_LIMIT.error(
          "LIFECYCLE "
              + keep
              + " is past the limit of 4,096 live partitions. Use a coarser format, such as"
              + " '%Y%m'.");
    }
    if (keep < 1) {
      throw invalid(in, start, "LIFECYCLE must keep at least 1 partition");
    }
    return (int) keep;
  }

  public static Distribution distribution(TokenReader in) throws SQLException {
    if (in.accept("HASH")) {
      return Distribution.hash(in.nameList());
    }
    if (in.accept("BROADCAST")) {
      return Distribution.BROADCAST;
    }
    if (in.accept("SINGLE")) {
      return Distribution.SINGLE;
    }
    if (in.accept("RANGE")) {
      return range(in);
    }
    throw in.unexpected("HASH(columns), RANGE(column), BROADCAST or SINGLE");
  }

  private static Distribution range(TokenReader in) throws SQLException {
    int start = in.position();
    List<String> columns = in.nameList();
    if (columns.size() > 1) {
      throw invalid(in, start, "RANGE takes one column");
    }
    in.expect("SPLIT", "AT", "(");
    List<Distribution.Split> splits = new ArrayList<>();
    do {
      in.acceptAny("DATE", "TIMESTAMP");
      int from = in.position();
      in.accept("-");
      if (!in.peek().isLiteral()) {
        throw in.unexpected("a number or a string");
      }
      in.next();
      String literal = in.tokens().text(in.since(from));
      splits.add(new Distribution.Split(literal, literal));
    } while (in.accept(","));
    in.expect(")");
    return new Distribution(Distribution.Kind.RANGE, columns, splits);
  }

  private static Partitioning partitioning(TokenReader in) throws SQLException {
    in.expect("VALUE", "(");
    Partitioning.Form form = Partitioning.Form.COLUMN;
    if (in.peek(1).is("(")) {
      if (!in.sees("DATE_FORMAT") && !in.sees("FROM_UNIXTIME")) {
        throw in.unexpected("a column, DATE_FORMAT or FROM_UNIXTIME");
      }
      form = Partitioning.Form.valueOf(in.next().word());
      in.next();
    }
    String column = in.name();
    Grain grain = null;
    if (form != Partitioning.Form.COLUMN) {
      in.expect(",");
      int at = in.position();
      String format = in.peek().kind() == Token.Kind.QUOTED_NAME ? in.name() : in.string();
      grain =
          Grain.ofFormat(format)
              .orElseThrow(
                  () ->
                      invalid(
                          in, at, "The format '" + format + "' must be '%Y%m%d', '%Y%m' or '%Y'"));
      in.expect(")");
    }
    in.expect(")");
    return new Partitioning(form, column, grain, 0, 0, null);
  }

  private static SQLException invalid(TokenReader in, int token, String problem) {
    return SqlState.BAD_DEFINITION.error(problem + ", at " + in.tokens().position(token) + ".");
  }

  public boolean isEmpty() {
    return distribution == null && partitioning == null;
  }

  /** Whether the clauses that are given here are the table's, apart from the lifecycle. */
  public boolean agreesWith(Table table) {
    Partitioning actual = table.partitioning();
    return (distribution == null
            || distribution.toString().equalsIgnoreCase(table.distribution().toString()))
        && (partitioning == null
            || (actual != null && partitioning.toString().equalsIgnoreCase(actual.toString())));
  }

  /** The clauses that give a table its layout. */
  public static String clauses(Table table, Syntax syntax) {
    return new Layout(table.distribution(), table.partitioning()).clauses(syntax::quoteName);
  }

  String clauses(UnaryOperator<String> quote) {
    StringJoiner text = new StringJoiner(" ");
    if (distribution != null) {
      text.add("DISTRIBUTED BY " + distribution.clause(quote));
    }
    if (partitioning != null) {
      text.add(
          "PARTITION BY "
              + partitioning.on(quote.apply(partitioning.column()), partitioning.grain())
              + (partitioning.keep() == 0 ? "" : " LIFECYCLE " + partitioning.keep()));
    }
    return text.toString();
  }
}
