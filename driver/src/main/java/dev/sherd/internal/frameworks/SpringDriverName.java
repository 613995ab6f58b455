package dev.sherd.internal.frameworks;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/** Tells Spring Boot the driver of a Sherd URL. Boot itself knows only a fixed list of prefixes. */
public final class SpringDriverName
    implements ApplicationContextInitializer<ConfigurableApplicationContext>, Ordered {
  public SpringDriverName() {}

  @Override
  public void initialize(ConfigurableApplicationContext context) {
    ConfigurableEnvironment environment = context.getEnvironment();
    Map<String, Object> drivers = new HashMap<>();
    for (String prefix : List.of("spring.datasource.", "spring.flyway.", "spring.liquibase.")) {
      if (url(environment, prefix).startsWith("jdbc:sherd:")) {
        drivers.put(prefix + "driver-class-name", FlywayUrlType.DRIVER);
      }
    }
    // Last, so that the application's own setting wins.
    environment.getPropertySources().addLast(new MapPropertySource("sherd", drivers));
  }

  /** A placeholder that cannot be resolved yet is not this class's to report. */
  private static String url(ConfigurableEnvironment environment, String prefix) {
    return environment.resolvePlaceholders("${" + prefix + "url:}");
  }

  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }
}
