package dev.sherd.testing;
import java.sql.SQLException;
import java.sql.DriverManager;
import org.junit.jupiter.api.extension.AfterEachCallback;
import java.util.Deque;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.Assumptions;
import static org.junit.jupiter.api.Assertions.assertAll;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Closes what a test has opened, last first. Register it as an extension. */
public final class Resources implements AfterEachCallback {
  private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();

  public <T extends AutoCloseable> T add(T resource) {
    opened.push(resource);
    return resource;
  }

  public Client connect(Backend backend, String url) throws SQLException {
    return add(new Client(backend, DriverManager.getConnection(url)));
  }

  /** A server of the test's own. Skips the test if the backend is not installed. */
  public Server server(Backend backend) {
    Assumptions.assumeTrue(Backend.available().contains(backend));
    return add(backend.newServer());
  }

  @Override
  public void afterEach(ExtensionContext context) {
    assertAll(opened.stream().map(resource -> resource::close));
  }
}
