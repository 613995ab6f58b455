package dev.sherd.benchmarks.logictest;

import dev.sherd.benchmarks.logictest.Step.Command;
import dev.sherd.benchmarks.logictest.Step.Query;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;

/** Runs the records of one script on Sherd, and asks a plain twin about each mismatch. */
final class Judge {
  record Outcome(Step step, Verdict verdict, String detail) {}

  private final Connection sherd;
  private final Connection plain;
  private final Map<String, String> hashByLabel = new HashMap<>();
  private boolean missedStatement;

  Judge(Connection sherd, Connection plain) {
    this.sherd = sherd;
    this.plain = plain;
  }

  Outcome run(Step step) throws SQLException {
    return step instanceof Query query ? query(query) : command((Command) step);
  }

  private Outcome command(Command command) throws SQLException {
    try (Statement statement = sherd.createStatement()) {
      statement.execute(command.sql());
    } catch (SQLException | RuntimeException failure) {
      return command.mustFail() && failure instanceof SQLException
          ? new Outcome(command, Verdict.RIGHT, "")
          : failed(command, failure);
    }
    boolean plainRan = runsOnPlain(command);
    if (!command.mustFail()) {
      return new Outcome(command, Verdict.RIGHT, "");
    }
    return new Outcome(command, plainRan ? shared() : Verdict.WRONG, "should have failed");
  }

  private Outcome query(Query query) throws SQLException {
    Answer actual;
    try {
      actual = Answer.of(sherd, query);
    } catch (SQLException | RuntimeException failure) {
      return failed(query, failure);
    }
    if (query.expected() != null && actual.matches(query.expected()) && fitsLabel(query, actual)) {
      return new Outcome(query, Verdict.RIGHT, "");
    }
    Answer twin;
    try {
      twin = Answer.of(plain, query);
    } catch (SQLException failure) {
      return new Outcome(query, Verdict.WRONG, "got " + actual + ", plain " + failure);
    }
    return new Outcome(query, compare(query, actual, twin), "got " + actual + ", plain " + twin);
  }

  private Verdict compare(Query query, Answer actual, Answer twin) throws SQLException {
    if (actual.equals(twin)) {
      return query.expected() == null && fitsLabel(query, actual) ? Verdict.RIGHT : shared();
    }
    if (OpenOrder.explains(query.sql(), actual, twin)) {
      return Verdict.OPEN_ORDER;
    }
    return OpenChoice.explains(plain, query, actual) ? Verdict.OPEN_CHOICE : Verdict.WRONG;
  }

  private boolean fitsLabel(Query query, Answer answer) {
    String label = query.label();
    return label == null
        || hashByLabel.computeIfAbsent(label, first -> answer.hash()).equals(answer.hash());
  }

  /** The twin forgets what Sherd failed, so that both go on holding the same rows. */
  private Outcome failed(Step step, Exception failure) throws SQLException {
    boolean plainRan;
    try (Statement statement = plain.createStatement()) {
      statement.execute("SAVEPOINT probe");
      plainRan = runsOnPlain(step);
      // The statement may have ended the transaction, and the savepoint with it.
      if (runsOnPlain(new Command(step.line(), "ROLLBACK TO probe", false))) {
        statement.execute("RELEASE probe");
      }
    }
    Verdict verdict = Verdict.ERROR;
    if (failure instanceof SQLException e) {
      if ("0A000".equals(e.getSQLState()) || "54000".equals(e.getSQLState())) {
        verdict = Verdict.REFUSED;
      } else if (!plainRan) {
        verdict = shared();
      }
    }
    missedStatement |= plainRan && step instanceof Command;
    return new Outcome(step, verdict, failure.toString());
  }

  private boolean runsOnPlain(Step step) {
    try (Statement statement = plain.createStatement()) {
      if (step instanceof Query query) {
        Answer.of(plain, query);
      } else {
        statement.execute(step.sql());
      }
      return true;
    } catch (SQLException e) {
      return false;
    }
  }

  /** The verdict when Sherd and the twin agree with each other, but not with the script. */
  private Verdict shared() {
    return missedStatement ? Verdict.KNOCK_ON : Verdict.PLAIN_TOO;
  }
}
