package dev.sherd.internal.advisor;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.ddl.code.Triggers;
import dev.sherd.internal.ddl.move.LayoutChange;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.engine.Backends;
import dev.sherd.internal.engine.Engine;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads a plain database or a cluster, and proposes a rules file for it. It changes nothing. */
public final class Advisor {
  private static final String SHERD = "jdbc:sherd:";

  private final Backend backend;
  private final Connection first;
  private final PlanningContext context;

  private Advisor(Backend backend, Connection first, PlanningContext context) {
    this.backend = backend;
    this.first = first;
    this.context = context;
  }

  /**
   * The URL is the backend's own, or Sherd's. One of Sherd's that names no cluster yet founds none.
   */
  public static String advise(String url, Properties properties) throws SQLException {
    ClusterConfig config =
        ClusterConfig.parse(
            url.startsWith(SHERD) ? url : url.replaceFirst("^jdbc:", SHERD), properties);
    Backend backend = Backends.of(config);
    if (!backend.exists(0)) {
      throw SqlState.CANNOT_CONNECT.error("There is no database " + config.shardName(0) + ".");
    }
    // The backend's own connect would turn a file's journal into a write-ahead log.
    try (Connection first = Jdbc.connect(config.shardUrl(0), properties, "the backend's driver")) {
      Dialect dialect = backend.start(first);
      if (backend.storage().tables(first).stream()
          .noneMatch(table -> table.name().equals("sherd_shard"))) {
        Catalog none = new Catalog(0, dialect.syntax(), Ring.even(2), List.of());
        return new Advisor(backend, first, new PlanningContext(backend, first, dialect, none))
            .report(first);
      }
      if (!url.startsWith(SHERD)) {
        throw SqlState.CANNOT_CONNECT.error(
            "This database is a shard. Give its cluster's URL, which begins with " + SHERD);
      }
      try (Connection cluster = Jdbc.connect(url, properties, "Sherd")) {
        return new Advisor(
                backend, first, new PlanningContext(backend, first, dialect, catalog(config)))
            .report(cluster);
      }
    }
  }

  private static Catalog catalog(ClusterConfig config) throws SQLException {
    Engine engine = Engine.open(config);
    try {
      return engine.session().freshCatalog();
    } finally {
      engine.close();
    }
  }

  private String report(Connection logical) throws SQLException {
    Survey survey = new Survey(logical, context);
    List<Profile> tables = survey.tables(backend.storage().userTables(first));
    List<Usage> statements = statements(tables);
    Families families = new Families(tables, statements, context.dialect());
    Map<ObjectName, Choice> choices =
        new Chooser(tables, families, statements, survey, context.dialect()).choose();
    Report report = new Report(context.namespace());
    report.rules(choices.values());
    report.forecast(new Forecast(choices, families), statements);
    report.obstacles(obstacles(choices.values(), report));
    return report.toString();
  }

  /** In a cluster they are shard 0's. */
  private List<Usage> statements(List<Profile> tables) throws SQLException {
    String query = backend.storage().statisticsQuery();
    Map<String, Long> calls = new HashMap<>();
    try {
      if (query != null) {
        Jdbc.forEach(
            first,
            query,
            row ->
                calls.merge(
                    context.catalog().toLogical(row.getString(1)), row.getLong(2), Long::sum));
      }
    } catch (SQLException notCounted) {
      if (backend.classify(notCounted).isOutage()) {
        throw notCounted;
      }
    }
    Namespace namespace =
        context.with(tables.stream().<Entry>map(Profile::table).toList()).namespace();
    Set<ObjectName> names = tables.stream().map(Profile::name).collect(Collectors.toSet());
    return calls.entrySet().stream()
        .filter(each -> !Survey.isOwn(each.getKey()))
        .sorted(Map.Entry.comparingByKey())
        .map(each -> Usage.of(each.getKey(), each.getValue(), names, namespace))
        .filter(Objects::nonNull)
        .toList();
  }

  /** Each table is judged as if those before it had been moved. */
  private List<String> obstacles(Collection<Choice> choices, Report report) throws SQLException {
    List<String> obstacles = new ArrayList<>();
    ServerCommits commits = backend.serverCommits();
    Optional.ofNullable(commits == null ? null : commits.obstacle(first)).ifPresent(obstacles::add);
    PlanningContext moved = context;
    for (Choice choice : choices) {
      Table table = choice.profile().table();
      if (!table.distribution().toString().equals(choice.distribution().toString())) {
        LayoutChange change =
            requireNonNull(
                LayoutChange.read(moved.namespace().lex(report.alter(choice)), moved.namespace()));
        change.obstacles(moved).forEach(obstacle -> obstacles.add(table.name() + ": " + obstacle));
        moved =
            moved.with(
                List.of(
                    table
                        .withId(moved.catalog().version() + 1)
                        .withName(table.name(), Math.max(1, table.generation()))
                        .withLayout(choice.distribution(), table.partitioning())
                        .withTriggers(triggers(table, moved))));
      }
    }
    return obstacles;
  }

  /** Those that Sherd could not run have been reported. */
  private static List<Trigger> triggers(Table table, PlanningContext moved) {
    try {
      return Triggers.parse(
          Triggers.of(table.name(), moved.code().triggers(), moved), table, moved);
    } catch (SQLException refused) {
      return List.of();
    }
  }
}
