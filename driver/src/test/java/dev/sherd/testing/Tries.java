package dev.sherd.testing;

import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.lifecycle.AroundPropertyHook;
import net.jqwik.api.lifecycle.PropertyExecutionResult;
import net.jqwik.api.lifecycle.PropertyExecutor;
import net.jqwik.api.lifecycle.PropertyLifecycleContext;

/**
 * Lets a run set a property's tries with {@code sherd.test.<method name>}, and the seed with {@code
 * sherd.test.seed}.
 */
public final class Tries implements AroundPropertyHook {
  @Override
  public PropertyExecutionResult aroundProperty(
      PropertyLifecycleContext context, PropertyExecutor property) throws Throwable {
    Integer tries = Integer.getInteger("sherd.test." + context.targetMethod().getName());
    if (tries != null) {
      context.attributes().setTries(tries);
    }
    context.attributes().setSeed(System.getProperty("sherd.test.seed", "20260328"));
    context.attributes().setShrinking(ShrinkingMode.OFF);
    return property.execute();
  }
}
