package dev.sherd.benchmarks.twin;

import dev.sherd.internal.ddl.parse.StoredCode;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a script's statements on both sides, and compares the answers and the written tables. */
final class Judge {
  private static final Pattern WRITE =
      Pattern.compile(
          "(?is)\\s*(?:INSERT|REPLACE|UPDATE|DELETE|MERGE)(?:\\s+(?:IGNORE|INTO|FROM|ONLY))*\\s+([\\w.]+).*");

  private static final Pattern DROP = Pattern.compile("(?is)\\s*(DROP|TRUNCATE)\\b.*");

  private final Connection sherd;
  private final Connection plain;
  private final boolean mySql;

  /** The tables whose rows differ because of an open answer. */
  private final Set<String> differing = new HashSet<>();

  Judge(Connection sherd, Connection plain, boolean mySql) {
    this.mySql = mySql;
    this.sherd = sherd;
    this.plain = plain;
  }

  /** A statement's verdict, and what led to it. */
  record Outcome(Script.Step step, Verdict verdict, String detail) {}

  Outcome run(Script.Step step) {
    Answer ours = Answer.of(sherd, step.forSherd());
    if (ours.isRefusal()) {
      return new Outcome(step, Verdict.REFUSED, ours.toString());
    }
    Outcome outcome = compare(step, ours, Answer.of(plain, step.sql()));
    Matcher write = WRITE.matcher(step.sql());
    if (mySql
        && outcome.verdict() == Verdict.REJECTED
        && step.sql().matches("(?is)DROP\\s+TABLE\\b.*")) {
      // MariaDB drops the tables that exist before it fails, where MySQL and Sherd drop none.
      Stream.of(sherd, plain)
          .forEach(
              side -> Answer.of(side, step.sql().replaceFirst("(?i)TABLE", "TABLE IF EXISTS")));
    }
    if (ours.error() == null && DROP.matcher(step.sql()).matches()) {
      differing.removeIf(table -> StoredCode.mentions(step.sql(), table));
    } else if (outcome.verdict() == Verdict.SAME
        && write.matches()
        && !write.group(1).startsWith("pg_")) {
      return compareTable(step, write.group(1), outcome);
    }
    return outcome;
  }

  private Outcome compareTable(Script.Step step, String table, Outcome ofWrite) {
    String all = "SELECT * FROM " + table;
    Answer ours = Answer.of(sherd, all);
    if (ours.isRefusal()) {
      return ofWrite;
    }
    Outcome rows =
        compare(new Script.Step(step.line(), step.sql() + "; " + all), ours, Answer.of(plain, all));
    if (rows.verdict() == Verdict.OPEN) {
      differing.add(table);
    }
    return rows.verdict() == Verdict.REJECTED
        ? ofWrite
        : new Outcome(step, rows.verdict(), rows.detail());
  }

  private Outcome compare(Script.Step step, Answer ours, Answer theirs) {
    String sql = step.sql();
    List<Integer> order =
        WRITE.matcher(sql).matches() ? List.of() : OpenAnswer.sortColumns(sql, theirs.labels());
    Verdict verdict;
    if (ours.error() != null) {
      verdict = theirs.error() == null ? Verdict.ERROR : Verdict.REJECTED;
    } else if (theirs.error() != null) {
      verdict = theirs.breaksConstraint() ? Verdict.WRONG : Verdict.LENIENT;
    } else {
      boolean same =
          ours.labels().equals(theirs.labels())
              && ours.sortedRows().equals(theirs.sortedRows())
              && sortKeys(ours, order).equals(sortKeys(theirs, order))
              && (ours.count() == theirs.count() || !WRITE.matcher(sql).matches());
      verdict = same ? Verdict.SAME : Verdict.WRONG;
    }
    String open = verdict.isFault() ? openReason(sql, ours, theirs) : null;
    return open != null
        ? new Outcome(step, Verdict.OPEN, open)
        : new Outcome(step, verdict, "Sherd: " + ours + "\n  plain: " + theirs);
  }

  private @Nullable String openReason(String sql, Answer ours, Answer theirs) {
    if (differing.stream().anyMatch(table -> StoredCode.mentions(sql, table))) {
      return "follows from an open answer";
    }
    if (ours.error() != null || theirs.error() != null) {
      return null;
    }
    if (!theirs.keyColumns().isEmpty()
        && ours.without(theirs.keyColumns()).equals(theirs.without(theirs.keyColumns()))) {
      return "gaps or order of generated keys";
    }
    if (mySql && sql.matches("(?is)(?!.*table_schema).*information_schema.*")) {
      return "the server's other databases";
    }
    return picksAnyRowOfGroup(sql) ? "column that is not grouped" : OpenAnswer.reasonFor(sql);
  }

  private boolean picksAnyRowOfGroup(String sql) {
    if (WRITE.matcher(sql).matches() || !mySql) {
      return false;
    }
    Answer.of(plain, "SET @mode = @@sql_mode, sql_mode = 'ONLY_FULL_GROUP_BY'");
    SQLException error = Answer.of(plain, sql).error();
    Answer.of(plain, "SET sql_mode = @mode");
    return error != null;
  }

  private static List<List<String>> sortKeys(Answer answer, List<Integer> columns) {
    return answer.rows().stream().map(row -> columns.stream().map(row::get).toList()).toList();
  }
}
