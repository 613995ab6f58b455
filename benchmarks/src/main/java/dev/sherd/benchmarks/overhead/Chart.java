package dev.sherd.benchmarks.overhead;

import java.util.List;

/** Draws the comparisons as bars, in SVG. */
final class Chart {
  private static final int LEFT = 290;
  private static final int UNIT = 110;
  private static final int LONGEST = 4;
  private static final int BAR = 12;

  private final StringBuilder body = new StringBuilder();
  private int y = 44;

  static String of(List<Comparison> all) {
    Chart chart = new Chart();
    for (Scenario scenario : Scenario.values()) {
      chart.draw(scenario, all.stream().filter(each -> each.scenario() == scenario).toList());
    }
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="960" height="%1$d" font-family="sans-serif" font-size="11">
        <rect width="100%%" height="100%%" fill="white"/>
        <text x="10" y="20" font-size="13">Time as a ratio to the raw driver (dotted line). Black marks are targets; red bars miss them. Bars end at %4$d.</text>
        %2$s<path d="M%3$d 36V%1$d" stroke="black" stroke-dasharray="2 3"/>
        </svg>
        """
        .formatted(chart.y, chart.body, LEFT + UNIT, LONGEST);
  }

  private void draw(Scenario scenario, List<Comparison> comparisons) {
    if (comparisons.isEmpty()) {
      return;
    }
    body.append(
        "<text x=\"10\" y=\"%d\" font-size=\"12\">%s</text>\n".formatted(y + 10, scenario.title));
    int top = y;
    for (Comparison each : comparisons) {
      bar(
          each.of(Contender.SHERD).ratio(),
          each.misses() ? "#d1605e" : "#4c78a8",
          "Sherd, " + each.backend());
      if (each.runs().containsKey(Contender.SHARDINGSPHERE)) {
        bar(
            each.of(Contender.SHARDINGSPHERE).ratio(),
            "#bab0ac",
            "ShardingSphere, " + each.backend());
      }
    }
    if (scenario.target > 0) {
      body.append(
          "<path d=\"M%d %dV%d\" stroke=\"black\"/>\n"
              .formatted(LEFT + Math.round(scenario.target * UNIT), top - 2, y));
    }
    y += BAR;
  }

  private void bar(double ratio, String colour, String label) {
    body.append(
        "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/><text x=\"%d\" y=\"%d\">%s  %s</text>\n"
            .formatted(
                LEFT,
                y,
                Math.round(Math.min(ratio, LONGEST) * UNIT),
                BAR,
                colour,
                LEFT + LONGEST * UNIT + 8,
                y + 10,
                Score.format("%.2f", ratio),
                label));
    y += BAR + 2;
  }
}
