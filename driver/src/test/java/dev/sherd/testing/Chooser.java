package dev.sherd.testing;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Random choices for the SQL generators. */
abstract class Chooser {
  final Random random;
  final Backend backend;

  Chooser(Random random, Backend backend) {
    this.random = random;
    this.backend = backend;
  }

  final boolean oneIn(int n) {
    return random.nextInt(n) == 0;
  }

  final <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  final String any(String... choices) {
    return any(List.of(choices));
  }

  final String comparison() {
    return " " + any("=", "=", "<", "<=", ">", ">=", "<>") + " ";
  }

  /** From one to {@code most} items, separated by commas. */
  final String list(int most, Supplier<String> item) {
    return Stream.generate(item).limit(1 + random.nextInt(most)).collect(joining(", "));
  }
}
