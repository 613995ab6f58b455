package dev.sherd.internal.golden;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Indented lines of text. */
final class Printout {
  private final List<String> lines = new ArrayList<>();
  private int depth;

  /** Prints the lines under a heading. */
  @FunctionalInterface
  interface Body {
    void print() throws SQLException;
  }

  /** Runs of white space become one space, since splicing leaves many. */
  void line(String text) {
    lines.add("  ".repeat(depth) + text.strip().replaceAll("\\s+", " "));
  }

  void section(String heading, Body body) throws SQLException {
    line(heading);
    depth++;
    try {
      body.print();
    } finally {
      depth--;
    }
  }

  List<String> lines() {
    return lines;
  }
}
