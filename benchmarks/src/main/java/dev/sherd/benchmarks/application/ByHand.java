package dev.sherd.benchmarks.application;

import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.catalog.Ring;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The floor under Sherd: the raw driver on a cluster's physical tables, routed as an application
 * could do it by hand. A statement goes to the shard of its key's parameter, or else to each in
 * turn. Shards commit one after another, and nothing is checked across them.
 *
 * <p>It knows only as much of JDBC as the benchmarks' applications use.
 */
final class ByHand {
  private final List<Connection> shards = new ArrayList<>();
  private final HandRoutes routes;
  private final BitSet used = new BitSet();
  private final Ring ring;

  private ByHand(List<String> urls, HandRoutes routes) throws SQLException {
    this.routes = routes;
    for (String url : urls) {
      shards.add(DriverManager.getConnection(url));
    }
    ring = Ring.even(urls.size());
  }

  /** Registers a driver for this cluster's shards, and returns its URL. */
  static String url(String clusterUrl, List<String> shardUrls) throws SQLException {
    HandRoutes routes = new HandRoutes(clusterUrl);
    String url = "jdbc:byhand:" + UUID.randomUUID();
    DriverManager.registerDriver(
        proxy(
            Driver.class,
            (self, method, arguments) ->
                switch (method.getName()) {
                  case "connect" ->
                      url.equals(arguments[0])
                          ? proxy(Connection.class, new ByHand(shardUrls, routes)::onConnection)
                          : null;
                  case "acceptsURL" -> url.equals(arguments[0]);
                  default -> call(url, method, arguments);
                }));
    return url;
  }

  private @Nullable Object onConnection(Object self, Method method, Object[] arguments)
      throws Throwable {
    switch (method.getName()) {
      case "prepareStatement" -> {
        return proxy(PreparedStatement.class, new Routed((String) arguments[0]));
      }
      case "createStatement" -> {
        return proxy(
            Statement.class,
            (statement, run, text) ->
                run.getName().equals("executeQuery")
                    ? new Routed((String) text[0]).largest()
                    : null);
      }
      case "commit", "rollback" -> {
        for (int shard = used.nextSetBit(0); shard >= 0; shard = used.nextSetBit(shard + 1)) {
          call(shards.get(shard), method, arguments);
        }
        used.clear();
        return null;
      }
      default -> {
        Object result = null;
        for (Connection shard :
            method.getReturnType() == void.class ? shards : shards.subList(0, 1)) {
          result = call(shard, method, arguments);
        }
        return result;
      }
    }
  }

  /** One statement, which is prepared on a shard when it first goes there. */
  private final class Routed implements InvocationHandler {
    private final Map<Target, PreparedStatement> statements = new HashMap<>();
    private final List<Setter> setters = new ArrayList<>();
    private final Set<PreparedStatement> batched = new LinkedHashSet<>();
    private final List<PreparedStatement> ran = new ArrayList<>();
    private final HandRoutes.Route route;

    private record Target(int shard, int rows) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Setter(Method method, Object[] arguments) {}

    Routed(String sql) {
      route = routes.of(sql);
    }

    private PreparedStatement on(int shard, int rows) throws SQLException {
      Target target = new Target(shard, rows);
      PreparedStatement statement = statements.get(target);
      if (statement == null) {
        statement = shards.get(shard).prepareStatement(route.text(rows));
        statements.put(target, statement);
      }
      used.set(shard);
      ran.add(statement);
      return statement;
    }

    @Override
    public @Nullable Object invoke(Object self, Method method, Object[] arguments)
        throws Throwable {
      String name = method.getName();
      if (name.startsWith("set")) {
        setters.add(new Setter(method, arguments));
        return null;
      }
      if (name.equals("executeBatch")) {
        for (PreparedStatement each : batched) {
          each.executeBatch();
        }
        batched.clear();
        return new int[0];
      }
      if (name.startsWith("execute") || name.equals("addBatch")) {
        ran.clear();
        if (route.row().isEmpty()) {
          bind();
        } else {
          bindRows();
        }
        setters.clear();
        batched.addAll(name.equals("addBatch") ? ran : List.of());
      }
      List<Object> results = new ArrayList<>();
      for (PreparedStatement each : name.equals("close") ? statements.values() : ran) {
        results.add(call(each, method, arguments));
      }
      return route.counts() && results.size() > 1 && results.get(0) instanceof ResultSet
          ? summed(results)
          : combined(results, method);
    }

    private void bind() throws Throwable {
      int only =
          !route.key().isEmpty()
              ? shardOf(setters, 0)
              : route.anyShard() ? Math.max(0, used.nextSetBit(0)) : -1;
      for (int each = Math.max(0, only); each < (only < 0 ? shards.size() : only + 1); each++) {
        PreparedStatement statement = on(each, 1);
        for (Setter setter : setters) {
          call(statement, setter.method, setter.arguments);
        }
      }
    }

    /** Gives each shard an INSERT of its own rows. The parameters must have been set in order. */
    private void bindRows() throws Throwable {
      int width = route.width();
      Map<Integer, List<Setter>> byShard = new TreeMap<>();
      for (int from = 0; from < setters.size(); from += width) {
        List<Setter> row = setters.subList(from, from + width);
        byShard.computeIfAbsent(shardOf(row, from), shard -> new ArrayList<>()).addAll(row);
      }
      for (Map.Entry<Integer, List<Setter>> own : byShard.entrySet()) {
        PreparedStatement statement = on(own.getKey(), own.getValue().size() / width);
        int parameter = 0;
        for (Setter setter : own.getValue()) {
          setter.arguments[0] = ++parameter;
          call(statement, setter.method, setter.arguments);
        }
      }
    }

    private int shardOf(List<Setter> row, int parametersBefore) {
      List<Object> key = new ArrayList<>(route.key());
      for (Setter setter : row) {
        int column =
            setter.arguments.length < 2
                ? -1
                : route.key().indexOf((int) setter.arguments[0] - parametersBefore);
        if (column >= 0) {
          key.set(
              column,
              setter.arguments[1] instanceof Number number
                  ? (Object) number.longValue()
                  : setter.arguments[1]);
        }
      }
      return ring.shardOf(KeyTokens.ofColumns(key));
    }

    /** For the one plain query that a workload sends, which asks for the largest key. */
    ResultSet largest() throws SQLException {
      PreparedStatement best = on(0, 1);
      long largest = Long.MIN_VALUE;
      for (int i = 0; i < shards.size(); i++) {
        PreparedStatement each = on(i, 1);
        try (ResultSet row = each.executeQuery()) {
          if (row.next() && row.getObject(1) instanceof Number key && key.longValue() > largest) {
            largest = key.longValue();
            best = each;
          }
        }
      }
      return best.executeQuery();
    }
  }

  /** One answer for those of several shards. */
  private static @Nullable Object combined(List<Object> results, Method method) {
    if (results.isEmpty()) {
      return method.getReturnType() == boolean.class ? false : null;
    }
    if (results.size() > 1 && results.get(0) instanceof ResultSet) {
      return concatenated(results.iterator());
    }
    if (results.size() > 1 && results.get(0) instanceof Integer count && count >= 0) {
      return results.stream().mapToInt(Integer.class::cast).sum();
    }
    return results.get(0);
  }

  /** One row with the sum of the shards' counts. */
  private static ResultSet summed(List<Object> results) {
    return proxy(
        ResultSet.class,
        (self, method, arguments) -> {
          List<Object> each = new ArrayList<>();
          for (Object result : results) {
            each.add(call(result, method, arguments));
          }
          return switch (method.getName()) {
            case "getInt" -> each.stream().mapToInt(Integer.class::cast).sum();
            case "getLong" -> each.stream().mapToLong(Long.class::cast).sum();
            default -> each.get(0);
          };
        });
  }

  private static ResultSet concatenated(Iterator<Object> results) {
    ResultSet[] current = {(ResultSet) results.next()};
    return proxy(
        ResultSet.class,
        (self, method, arguments) -> {
          if (!method.getName().equals("next")) {
            return call(current[0], method, arguments);
          }
          while (!current[0].next()) {
            if (!results.hasNext()) {
              return false;
            }
            current[0] = (ResultSet) results.next();
          }
          return true;
        });
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        java.lang.reflect.Proxy.newProxyInstance(
            ByHand.class.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static Object call(Object target, Method method, Object[] arguments) throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }
}
