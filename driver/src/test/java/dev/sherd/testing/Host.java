package dev.sherd.testing;

/** Where a backend's test databases live. */
interface Host {
  boolean isAvailable();

  /** Creates empty databases, under names of the host's choice. */
  Databases create(int count) throws Exception;

  /** Creates empty databases, each named by the prefix and its number. */
  Databases create(String prefix, int count) throws Exception;
}
