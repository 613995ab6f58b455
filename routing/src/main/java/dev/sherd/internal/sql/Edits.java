package dev.sherd.internal.sql;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Changes to a statement, made by splicing its own text, so that whatever Sherd does not understand
 * reaches the backend as it was typed. Where replacements nest, the outer one wins.
 */
public final class Edits {
  private record Replacement(int to, String text) {}

  private final Tokens tokens;
  private final Map<Integer, Replacement> replacements = new HashMap<>();
  private final Map<Integer, Map<Integer, String>> suffixes = new HashMap<>();

  public Edits(Tokens tokens) {
    this.tokens = tokens;
  }

  /** An empty span is left alone. */
  public Edits replace(Span span, String text) {
    if (!span.isEmpty()) {
      replacements.merge(
          span.from(), new Replacement(span.to(), text), (a, b) -> a.to > b.to ? a : b);
    }
    return this;
  }

  /** Adds text after a span. It appears only when a larger span is rendered. */
  public Edits append(Span span, String text) {
    suffixes
        .computeIfAbsent(span.to(), to -> new LinkedHashMap<>())
        .merge(span.from(), text, String::concat);
    return this;
  }

  public boolean isEmpty() {
    return replacements.isEmpty() && suffixes.isEmpty();
  }

  /** Whether rendering the span gives other text than it had. */
  public boolean changes(Span span) {
    return !render(span).equals(tokens.text(span));
  }

  public String render() {
    return render(new Span(-1, tokens.size()));
  }

  public String render(Span span) {
    StringBuilder out = new StringBuilder();
    int first = Math.max(span.from(), 0);
    int at = first;
    while (at < span.to()) {
      out.append(at == first ? "" : tokens.gapBefore(at));
      Replacement replacement = replacements.get(at);
      boolean replaced = replacement != null && replacement.to <= span.to();
      String text = replacement != null && replaced ? replacement.text : tokens.get(at).text();
      separate(out, text);
      at = replacement != null && replaced ? replacement.to : at + 1;
      for (Map.Entry<Integer, String> suffix : suffixes.getOrDefault(at, Map.of()).entrySet()) {
        if (suffix.getKey() > span.from() || (suffix.getKey() == span.from() && at < span.to())) {
          out.append(suffix.getValue());
        }
      }
    }
    return out.toString();
  }

  /** Keeps new text from running into its neighbour and becoming another token. */
  private static void separate(StringBuilder out, String next) {
    if (!next.isEmpty() && !out.isEmpty()) {
      char last = out.charAt(out.length() - 1);
      char first = next.charAt(0);
      if ((Lexer.isWordPart(last) && (Lexer.isWordPart(first) || first == Lexer.SLOT))
          || (last == first && "\"`'-".indexOf(last) >= 0)) {
        out.append(' ');
      }
    }
    out.append(next);
  }
}
