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
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The floor under Sherd: the raw driver on a cluster's physical tables, routed as an application
 * could do it by hand. A statement goes to the shard of its key's parameter, or else to each in
 * turn. Shards commit one after another, and nothing is checked across them.
 *
 * <p>It knows only as much of JDBC and SQL as BenchBase's workloads use.
 */
final class ByHand {
  private static final String KEY = "\\b(\\w*w_id|s_id|custid|ycsb_key)\\b";
  private static final Pattern COMPARED = Pattern.compile("(?i)" + KEY + "\\s*=\\s*\\?");
  private static final Pattern INSERTED =
      Pattern.compile("(?is)INSERT INTO \\w+\\s*\\(([^)]*?)\\b(?!h_c_w_id)" + KEY);
  private static final Pattern TABLE = Pattern.compile("(?i)(?<=FROM|INTO|UPDATE|,)(\\s+)(\\w+)");

  private final List<Connection> shards = new ArrayList<>();
  private final Map<String, String> physical = new HashMap<>();
  private final Map<String, Route> routes = new HashMap<>();
  private final BitSet used = new BitSet();
  private final Ring ring;

  private ByHand(List<String> urls) throws SQLException {
    for (String url : urls) {
      shards.add(DriverManager.getConnection(url));
    }
    ring = Ring.even(urls.size());
    try (ResultSet tables =
        shards.get(0).getMetaData().getTables(null, null, "%\\_\\_g%", new String[] {"TABLE"})) {
      while (tables.next()) {
        String name = tables.getString("TABLE_NAME");
        physical.put(name.replaceAll("__g.*", ""), name);
      }
    }
  }

  /** Registers a driver for these shards, and returns its URL. */
  static String url(List<String> shardUrls) throws SQLException {
    String url = "jdbc:byhand:" + UUID.randomUUID();
    DriverManager.registerDriver(
        proxy(
            Driver.class,
            (self, method, arguments) ->
                switch (method.getName()) {
                  case "connect" ->
                      url.equals(arguments[0])
                          ? proxy(Connection.class, new ByHand(shardUrls)::onConnection)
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

  /**
   * What an application would know of a statement in advance.
   *
   * @param keyParameter 0 if it has no key
   */
  private record Route(String text, int keyParameter, boolean namesCopy) {}

  private Route route(String sql) {
    String text =
        TABLE
            .matcher(sql)
            .replaceAll(
                found ->
                    "$1" + physical.getOrDefault(found.group(2).toLowerCase(Locale.ROOT), "$2"));
    Matcher compared = COMPARED.matcher(sql);
    Matcher inserted = INSERTED.matcher(sql);
    int keyParameter =
        compared.find()
            ? count(sql.substring(0, compared.end()), '?')
            : inserted.find()
                ? count(inserted.group(1), ',') + 1
                : sql.startsWith("INSERT") ? 1 : 0;
    return new Route(text, keyParameter, text.contains("item__g"));
  }

  private static int count(String text, char character) {
    return (int) text.chars().filter(each -> each == character).count();
  }

  /** One statement, which is prepared on a shard when it first goes there. */
  private final class Routed implements InvocationHandler {
    private final Map<Integer, PreparedStatement> statements = new HashMap<>();
    private final List<Setter> setters = new ArrayList<>();
    private final BitSet batched = new BitSet();
    private final Route route;
    private int shard = -1;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Setter(Method method, Object[] arguments) {}

    Routed(String sql) {
      route = routes.computeIfAbsent(sql, ByHand.this::route);
    }

    private PreparedStatement on(int each) throws SQLException {
      PreparedStatement statement = statements.get(each);
      if (statement == null) {
        statement = shards.get(each).prepareStatement(route.text);
        statements.put(each, statement);
      }
      return statement;
    }

    @Override
    public @Nullable Object invoke(Object self, Method method, Object[] arguments)
        throws Throwable {
      String name = method.getName();
      if (name.startsWith("set")) {
        setters.add(new Setter(method, arguments));
        if (arguments[0].equals(route.keyParameter)) {
          shard = ring.shardOf(KeyTokens.of(((Number) arguments[1]).longValue()));
        }
        return null;
      }
      if (!name.startsWith("execute") && !name.equals("addBatch")) {
        for (PreparedStatement each : statements.values()) {
          call(each, method, arguments);
        }
        return null;
      }
      if (name.equals("executeBatch")) {
        for (int each = batched.nextSetBit(0); each >= 0; each = batched.nextSetBit(each + 1)) {
          on(each).executeBatch();
        }
        batched.clear();
        return new int[0];
      }
      List<Object> results = new ArrayList<>();
      int only =
          !route.namesCopy ? shard : name.equals("addBatch") ? -1 : Math.max(0, used.nextSetBit(0));
      for (int each = Math.max(0, only); each < (only < 0 ? shards.size() : only + 1); each++) {
        for (Setter setter : setters) {
          call(on(each), setter.method, setter.arguments);
        }
        used.set(each);
        batched.set(each);
        results.add(call(on(each), method, arguments));
      }
      setters.clear();
      return results.size() == 1 || name.equals("addBatch")
          ? results.get(0)
          : concatenated(results.iterator());
    }

    /** For the one plain query that a workload sends, which asks for the largest key. */
    ResultSet largest() throws SQLException {
      PreparedStatement best = on(0);
      long largest = Long.MIN_VALUE;
      for (int i = 0; i < shards.size(); i++) {
        PreparedStatement each = on(i);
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
