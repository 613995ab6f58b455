package dev.sherd.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.internal.diagnostics.StatisticsMXBean;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.util.Set;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Sherd's MXBeans, as a JMX client finds them. */
public final class Beans {
  private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();

  private Beans() {}

  public static Set<ObjectName> named(String url) throws Exception {
    return SERVER.queryNames(
        new ObjectName("dev.sherd:type=Cluster,url=" + ObjectName.quote(url) + ",*"), null);
  }

  public static StatisticsMXBean of(Connection connection) throws Exception {
    String url = connection.getMetaData().getURL();
    Await.untilPasses(() -> assertThat(named(url)).hasSize(1));
    return JMX.newMXBeanProxy(SERVER, named(url).iterator().next(), StatisticsMXBean.class);
  }
}
