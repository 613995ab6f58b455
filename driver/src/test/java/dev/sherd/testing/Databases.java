package dev.sherd.testing;

import java.util.List;
import java.util.stream.Collectors;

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

  /** Sherd's URL for databases on any servers of one kind, given by their own URLs. */
  public static String clusterOf(List<String> urls) {
    String places =
        urls.stream()
            .map(each -> each.replaceAll(".*//|\\?.*", ""))
            .collect(Collectors.joining(",", "//{", "}?"));
    return urls.get(0).replaceFirst("jdbc:", "jdbc:sherd:").replaceFirst("//.*\\?", places);
  }
}
