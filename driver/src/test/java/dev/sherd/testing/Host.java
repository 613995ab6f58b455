package dev.sherd.testing;

/** Where a backend's test databases live. */
interface Host {
  boolean isAvailable();

  Databases create(int count) throws Exception;
}
