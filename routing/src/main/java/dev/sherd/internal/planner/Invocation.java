package dev.sherd.internal.planner;

import dev.sherd.internal.catalog.Routine;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call's arguments, matched with a routine's parameters.
 *
 * @param given for each passed parameter its argument, or null if it takes its default
 * @param texts the same as SQL, with the defaults
 */
record Invocation(Routine routine, List<@Nullable Expr> given, List<String> texts) {
  /** Null if the arguments do not fit. */
  static @Nullable Invocation of(Routine routine, Expr.Call call, Tokens tokens) {
    List<Routine.Parameter> passed = routine.passed();
    List<@Nullable Expr> given = new ArrayList<>(Collections.nCopies(passed.size(), null));
    int next = 0;
    for (Expr argument : call.arguments()) {
      Span span = argument.span();
      if (tokens.get(span.to()).word().matches("=>|:=")) {
        next =
            passed.stream().map(Routine.Parameter::name).toList().indexOf(tokens.name(span.from()));
      } else if (next < 0 || next >= passed.size()) {
        return null;
      } else {
        given.set(next++, argument);
      }
    }
    List<String> texts = new ArrayList<>();
    for (int i = 0; i < passed.size(); i++) {
      Expr argument = given.get(i);
      String text = argument == null ? passed.get(i).defaultSql() : tokens.text(argument.span());
      if (text == null) {
        return null;
      }
      texts.add(text);
    }
    return new Invocation(routine, given, texts);
  }
}
