package dev.sherd.testing;

/**
 * Numbered databases. Closing removes them, and fails if they still have a connection or a prepared
 * branch.
 *
 * @param template a URL without {@code jdbc:}, in which {@code #} stands for the number
 */
public record Databases(String template, int count, AutoCloseable remover)
    implements AutoCloseable {
  /** The backend's own URL of one database. */
  public String url(int index) {
    return "jdbc:" + template.replace("#", Integer.toString(index));
  }

  /** Sherd's URL with the given brace group. */
  public String sherdUrl(String group) {
    return "jdbc:sherd:" + template.replace("#", group);
  }

  @Override
  public void close() throws Exception {
    remover.close();
  }

  /** As {@link #url(int)}, for the server's superuser. */
  public String adminUrl(int index) {
    return Server.asAdmin(url(index));
  }
}
