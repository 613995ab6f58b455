package dev.sherd.testing;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** Collects the failures of many checks, so that one run shows them all. */
public final class Faults {
  private static final int MOST_SHOWN = 25;

  private final List<String> messages = new ArrayList<>();
  private Throwable first;

  /** Runs a check on each item, then reports. */
  public static <T> void checkEach(List<T> items, ThrowingConsumer<T> check) {
    Faults faults = new Faults();
    items.forEach(item -> faults.check(item, () -> check.accept(item)));
    faults.report();
  }

  public void check(Object subject, Executable check) {
    try {
      check.execute();
    } catch (Throwable fault) {
      String text = fault instanceof AssertionError ? fault.getMessage().strip() : fault.toString();
      messages.add(text.contains(subject.toString()) ? text : subject + "\n  " + text);
      first = first == null ? fault : first;
    }
  }

  public void report() {
    if (first != null) {
      throw new AssertionError(
          messages.size()
              + " failed:"
              + messages.stream().limit(MOST_SHOWN).collect(joining("\n* ", "\n* ", "")),
          first);
    }
  }
}
