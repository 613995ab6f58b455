package dev.sherd.benchmarks.twin;

import java.sql.Connection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs a script's statements on both sides, and compares the answers and the written tables. */
record Judge(Connection sherd, Connection plain) {
  private static final Pattern WRITE =
      Pattern.compile(
          "(?is)\\s*(?:INSERT|REPLACE|UPDATE|DELETE|MERGE)(?:\\s+(?:IGNORE|INTO|FROM|ONLY))*\\s+([\\w.]+).*");

  /** A statement's verdict, and what led to it. */
  record Outcome(Script.Step step, Verdict verdict, String detail) {}

  Outcome run(Script.Step step) {
    Answer ours = Answer.of(sherd, step.forSherd());
    if (ours.isRefusal()) {
      return new Outcome(step, Verdict.REFUSED, ours.toString());
    }
    Answer theirs = Answer.of(plain, step.sql());
    Outcome outcome = compare(step, step.sql(), ours, theirs);
    Matcher write = WRITE.matcher(step.sql());
    if (outcome.verdict() == Verdict.SAME && write.matches()) {
      String all = "SELECT * FROM " + write.group(1);
      Answer table = Answer.of(sherd, all);
      Outcome rows =
          table.isRefusal() ? outcome : compare(step, step.sql(), table, Answer.of(plain, all));
      return rows.verdict() == Verdict.REJECTED ? outcome : rows;
    }
    return outcome;
  }

  private static Outcome compare(Script.Step step, String sql, Answer ours, Answer theirs) {
    String detail = "Sherd: " + ours + "\n  plain: " + theirs;
    if (ours.error() != null) {
      return new Outcome(step, theirs.error() == null ? Verdict.ERROR : Verdict.REJECTED, detail);
    }
    if (theirs.error() != null) {
      return new Outcome(step, theirs.breaksConstraint() ? Verdict.WRONG : Verdict.LENIENT, detail);
    }
    List<Integer> order = OpenAnswer.sortColumns(sql, theirs.labels());
    if (ours.labels().equals(theirs.labels())
        && ours.sortedRows().equals(theirs.sortedRows())
        && sortKeys(ours, order).equals(sortKeys(theirs, order))
        && (ours.count() == theirs.count() || !WRITE.matcher(sql).matches())) {
      return new Outcome(step, Verdict.SAME, "");
    }
    String open = OpenAnswer.reasonFor(sql);
    return new Outcome(
        step, open == null ? Verdict.WRONG : Verdict.OPEN, open == null ? detail : open);
  }

  private static List<List<String>> sortKeys(Answer answer, List<Integer> columns) {
    return answer.rows().stream().map(row -> columns.stream().map(row::get).toList()).toList();
  }
}
