package dev.sherd.samples.tour;

import java.io.PrintStream;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Prints a result in aligned columns. */
final class TextTable {
  private TextTable() {}

  static void print(ResultSet rows, PrintStream out) throws SQLException {
    ResultSetMetaData metaData = rows.getMetaData();
    String[] labels = new String[metaData.getColumnCount()];
    for (int i = 0; i < labels.length; i++) {
      labels[i] = metaData.getColumnLabel(i + 1);
    }
    List<String[]> lines = new ArrayList<>();
    lines.add(labels);
    while (rows.next()) {
      String[] cells = new String[labels.length];
      for (int i = 0; i < cells.length; i++) {
        cells[i] = Objects.requireNonNullElse(rows.getString(i + 1), "NULL");
      }
      lines.add(cells);
    }
    int[] widths = new int[labels.length];
    Arrays.setAll(widths, i -> lines.stream().mapToInt(cells -> cells[i].length()).max().orElse(0));
    for (String[] cells : lines) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < cells.length; i++) {
        line.append(cells[i]).append(" ".repeat(widths[i] - cells[i].length() + 2));
      }
      out.println(line.toString().stripTrailing());
    }
  }
}
