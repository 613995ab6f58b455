package dev.sherd.internal.jdbc;

/** What the driver calls itself. */
public final class DriverVersion {
  public static final int MAJOR = 0;
  public static final int MINOR = 1;
  static final String NAME = "Sherd";
  static final String TEXT = MAJOR + "." + MINOR;

  private DriverVersion() {}
}
