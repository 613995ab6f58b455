package dev.sherd.testing;

import static org.junit.jupiter.api.Assertions.assertAll;

import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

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
