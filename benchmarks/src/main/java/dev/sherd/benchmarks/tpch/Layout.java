package dev.sherd.benchmarks.tpch;

/**
 * Where the tables live. Orders and their line items are always hashed on the order key, and
 * supplier, nation and region are always broadcast. The choice is for customer, part and partsupp.
 */
enum Layout {
  /** Every join is local to a shard, at the price of copies. */
  BROADCAST,
  /** No large table is copied, so many joins cross shards. */
  HASH;

  String clauses(String table) {
    return switch (table) {
      case "lineitem" ->
          "DISTRIBUTED BY HASH(l_orderkey) PARTITION BY VALUE(DATE_FORMAT(l_shipdate, '%Y'))";
      case "orders" -> "DISTRIBUTED BY HASH(o_orderkey)";
      case "customer" -> chosen("c_custkey");
      case "part" -> chosen("p_partkey");
      case "partsupp" -> chosen("ps_partkey");
      default -> "DISTRIBUTED BY BROADCAST";
    };
  }

  private String chosen(String key) {
    return this == HASH ? "DISTRIBUTED BY HASH(" + key + ")" : "DISTRIBUTED BY BROADCAST";
  }
}
