package dev.sherd.samples.boot;

import dev.sherd.metrics.SherdMetrics;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Actuator binds each such bean to its registries. */
@Configuration(proxyBeanMethods = false)
class Monitoring {
  @Bean
  SherdMetrics sherdMetrics() {
    return new SherdMetrics();
  }
}
