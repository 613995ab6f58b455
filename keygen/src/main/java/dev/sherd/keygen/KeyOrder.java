package dev.sherd.keygen;

/** Turns counters, which count up from 1, into keys. Different counters give different keys. */
public sealed interface KeyOrder permits BitReversed, Ordered {
  /** What {@link #usableFrom} returns when the keys have run out. */
  long EXHAUSTED = -1;

  /** The first counter at or above the given one that has a key, or {@link #EXHAUSTED}. */
  long usableFrom(long counter);

  /** The key of a counter that {@link #usableFrom} returned. */
  long key(long counter);
}
