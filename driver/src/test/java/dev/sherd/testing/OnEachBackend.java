package dev.sherd.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a test once on each selected backend. The test may take a {@link Backend}, a new {@link
 * Cluster} or {@link Twin}, which is checked and removed afterwards, or the shared {@link Shop}.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
@ExtendWith(BackendMatrix.class)
@Timeout(value = 3, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public @interface OnEachBackend {
  /** If not empty, the only backends that the test applies to. */
  Backend[] only() default {};

  Backend[] except() default {};
}
