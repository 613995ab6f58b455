package dev.sherd.benchmarks.logictest;

/** How a record turned out. Each is a column of the report. */
enum Verdict {
  RIGHT("right", "as the script says"),
  REFUSED("refused", "SQLState 0A000 or 54000"),
  ERROR("errors", "any other failure, where plain SQLite has none"),
  WRONG("wrong", "an answer that fits no other column"),
  PLAIN_TOO("plain too", "plain SQLite departs from the script in the same way"),
  OPEN_ORDER("open order", "plain SQLite's rows, in another order that the query allows"),
  OPEN_CHOICE("open choice", "what plain SQLite answers when its rows are stored in another order"),
  KNOCK_ON("knock-on", "what plain SQLite does without an earlier statement that Sherd failed");

  final String heading;
  final String meaning;

  Verdict(String heading, String meaning) {
    this.heading = heading;
    this.meaning = meaning;
  }
}
