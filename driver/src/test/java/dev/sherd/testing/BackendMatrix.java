package dev.sherd.testing;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.POSTGRESQL_AS_INSTALLED;
import static org.junit.jupiter.api.Assertions.assertAll;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;

/** The JUnit extension behind {@link OnEachBackend}. */
final class BackendMatrix implements TestTemplateInvocationContextProvider {
  @Override
  public boolean supportsTestTemplate(ExtensionContext context) {
    return true;
  }

  @Override
  public boolean mayReturnZeroTestTemplateInvocationContexts(ExtensionContext context) {
    return true;
  }

  @Override
  public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(
      ExtensionContext context) {
    OnEachBackend on = context.getRequiredTestMethod().getAnnotation(OnEachBackend.class);
    List<Backend> only = List.of(on.only());
    Set<Backend> backends = EnumSet.copyOf(Backend.selected());
    if (backends.contains(POSTGRESQL) && only.contains(POSTGRESQL_AS_INSTALLED)) {
      backends.add(POSTGRESQL_AS_INSTALLED);
    }
    return backends.stream()
        .filter(backend -> only.isEmpty() || only.contains(backend))
        .filter(backend -> !List.of(on.except()).contains(backend))
        .map(Run::new);
  }

  private static final class Run
      implements TestTemplateInvocationContext, ParameterResolver, AfterEachCallback {
    private final Backend backend;
    private final List<Fixture> fixtures = new ArrayList<>();

    Run(Backend backend) {
      this.backend = backend;
    }

    @Override
    public String getDisplayName(int index) {
      return backend.name().toLowerCase(Locale.ROOT);
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
      return List.of(this);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
      return Set.of(Backend.class, Cluster.class, Twin.class, Shop.class)
          .contains(parameter.getParameter().getType());
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
      Class<?> type = parameter.getParameter().getType();
      if (type == Backend.class) {
        return backend;
      }
      Assumptions.assumeTrue(
          Backend.available().contains(backend == POSTGRESQL_AS_INSTALLED ? POSTGRESQL : backend),
          backend + " is not installed");
      try {
        if (type == Shop.class) {
          return Shop.shared(backend);
        }
        Fixture fixture = type == Twin.class ? new Twin(backend) : new Cluster(backend);
        fixtures.add(fixture);
        return fixture;
      } catch (Exception e) {
        throw new IllegalStateException("Could not set up " + backend, e);
      }
    }

    @Override
    public void afterEach(ExtensionContext context) {
      boolean passed = context.getExecutionException().isEmpty();
      assertAll(
          fixtures.stream()
              .map(
                  fixture ->
                      () -> {
                        try (fixture) {
                          if (passed) {
                            fixture.check();
                          }
                        }
                      }));
    }
  }
}
