package dev.sherd.internal.metadata;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.plan.IndexEntries;
import dev.sherd.internal.plan.KeyRequest;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;

/** One version of the catalog, with the plans that were made from it. */
public final class Schema {
  /** In characters of SQL; a plan takes some tens of bytes for each. */
  private static final long MOST_WEIGHT = 1_000_000;

  private static final int LEAST_WEIGHT = 200;
  private static final int ARGUMENT_WEIGHT = 16;
  private static final int MOST_ANALYSES = 4000;

  private final Catalog catalog;
  private final ConcurrentMap<String, IndexEntries> entries = new ConcurrentHashMap<>();
  private final Cache<Key, CachedPlan> plans =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MOST_WEIGHT)
          .weigher(
              (Key key, CachedPlan plan) ->
                  LEAST_WEIGHT + key.shape.length() + ARGUMENT_WEIGHT * key.arguments)
          .build();

  private final Cache<Object, Object> analyses =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MOST_ANALYSES).build();

  /** All that a plan depends on besides the catalog. */
  public record Key(String shape, int arguments, KeyRequest keys, List<String> searchPath) {}

  public Schema(Catalog catalog) {
    this.catalog = catalog;
  }

  public IndexEntries entries(Table table, GlobalIndex index, Dialect dialect) throws SQLException {
    IndexEntries known = entries.get(index.storage());
    if (known == null) {
      known = new IndexEntries(table, index, dialect);
      entries.put(index.storage(), known);
    }
    return known;
  }

  public Catalog catalog() {
    return catalog;
  }

  public @Nullable CachedPlan plan(Key key) {
    return plans.getIfPresent(key);
  }

  public void keep(Key key, CachedPlan plan) {
    plans.put(key, plan);
  }

  /** What has been worked out about a piece of stored code, under this catalog. */
  public <T> T analysis(Class<T> type, Object subject, SqlWork<T> analyse) throws SQLException {
    Object key = List.of(type, subject);
    T known = type.cast(analyses.getIfPresent(key));
    if (known == null) {
      known = analyse.run();
      analyses.put(key, known);
    }
    return known;
  }
}
