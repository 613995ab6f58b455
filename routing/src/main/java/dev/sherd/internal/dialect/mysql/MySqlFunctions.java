package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.dialect.AggregateSplit;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.sql.Words;
import dev.sherd.internal.syntax.Expr;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The built-in functions of MariaDB and MySQL, of which the servers keep no catalog. */
final class MySqlFunctions {
  private static final Set<String> PURE =
      Words.of(
          """
          match
          abs acos asin atan atan2 bit_count ceil ceiling conv cos cot crc32 crc32c degrees exp floor
          greatest least ln log log10 log2 mod pi pow power radians round sign sin sqrt tan truncate

          any_value cast coalesce convert decode_oracle default if ifnull interval isnull name_const
          nullif nvl nvl2 value values

          ascii bin bit_length char char_length character_length charset chr coercibility collation
          concat concat_ws elt export_set extractvalue field find_in_set format format_bytes
          format_pico_time from_base64 hex insert instr lcase left length lengthb locate lower lpad
          ltrim make_set mid natural_sort_key oct octet_length ord position quote regexp_instr
          regexp_like regexp_replace regexp_substr repeat replace reverse right rpad rtrim sformat
          soundex space strcmp substr substring substring_index to_base64 to_char trim ucase unhex
          updatexml upper weight_string

          add_months adddate addtime convert_tz date date_add date_format date_sub datediff day dayname
          dayofmonth dayofweek dayofyear extract from_days from_unixtime get_format hour last_day
          makedate maketime microsecond minute month monthname period_add period_diff quarter
          sec_to_time second str_to_date subdate subtime time time_format time_to_sec timediff
          timestamp timestampadd timestampdiff to_days to_seconds unix_timestamp week weekday
          weekofyear year yearweek

          aes_decrypt aes_encrypt compress kdf md5 sha sha1 sha2 uncompress uncompressed_length
          bin_to_uuid inet6_aton inet6_ntoa inet_aton inet_ntoa is_ipv4 is_ipv4_compat is_ipv4_mapped
          is_ipv6 is_uuid uuid_to_bin

          json_array json_array_append json_array_insert json_array_intersect json_compact
          json_contains json_contains_path json_depth json_detailed json_equals json_exists
          json_extract json_insert json_key_value json_keys json_length json_loose json_merge
          json_merge_patch json_merge_preserve json_normalize json_object json_object_filter_keys
          json_object_to_array json_overlaps json_pretty json_query json_quote json_remove json_replace
          json_schema_valid json_schema_validation_report json_search json_set json_storage_size
          json_table json_type json_unquote json_valid json_value

          column_add column_check column_create column_delete column_exists column_get column_json
          column_list

          geomcollection geometrycollection linestring multilinestring multipoint multipolygon point
          polygon mbrcontains mbrcoveredby mbrcovers mbrdisjoint mbrequals mbrintersects mbroverlaps
          mbrtouches mbrwithin st_area st_asbinary st_asgeojson st_astext st_aswkb st_aswkt st_buffer
          st_centroid st_contains st_convexhull st_crosses st_difference st_dimension st_disjoint
          st_distance st_distance_sphere st_endpoint st_envelope st_equals st_exteriorring st_geohash
          st_geometryfromtext st_geometryn st_geometrytype st_geomfromgeojson st_geomfromtext
          st_geomfromwkb st_intersection st_intersects st_isclosed st_isempty st_issimple st_isvalid
          st_latitude st_length st_linefromtext st_longitude st_numgeometries st_numpoints st_overlaps
          st_pointfromtext st_pointn st_polygonfromtext st_simplify st_srid st_startpoint
          st_symdifference st_touches st_transform st_union st_within st_x st_y

          string_to_vector to_vector vector_dim vector_to_string from_vector vec_distance_cosine
          vec_distance_euclidean vec_fromtext vec_totext
          """);
  private static final Set<String> CLOCK =
      Words.of(
          """
          curdate current_date current_time current_timestamp curtime localtime localtimestamp now
          utc_date utc_time utc_timestamp
          """);

  /**
   * These include the functions that report on one connection or server, and so differ between
   * shards.
   */
  private static final Set<String> VOLATILE =
      Words.of(
          """
          benchmark encrypt rand random_bytes sleep sys_guid sysdate uuid uuid_short uuid_v4 uuid_v7
          connection_id current_role current_user database found_rows get_lock is_free_lock
          is_used_lock last_insert_id load_file release_all_locks release_lock row_count schema
          session_user system_user user version
          """);

  private static final Set<String> AGGREGATES =
      Words.of(
          """
          avg bit_and bit_or bit_xor count group_concat grouping json_arrayagg json_objectagg max min
          st_collect std stddev stddev_pop stddev_samp sum var_pop var_samp variance
          """);

  private MySqlFunctions() {}

  static FunctionKind kindOf(Expr.Call call) {
    String name = call.name();
    if (AGGREGATES.contains(name)) {
      return FunctionKind.AGGREGATE;
    }
    if (CLOCK.contains(name) || (name.equals("unix_timestamp") && call.arguments().isEmpty())) {
      return FunctionKind.CLOCK;
    }
    return PURE.contains(name)
        ? FunctionKind.PURE
        : VOLATILE.contains(name) ? FunctionKind.VOLATILE : FunctionKind.UNKNOWN;
  }

  static @Nullable AggregateSplit split(String function, Dialect.AggregateCall call) {
    String partial = call.write(function.equals("avg") ? "sum" : function, "");
    // A quotient has more digits than it shows. A sum keeps them, but a partial sum as sent does
    // not.
    boolean hiddenDigits = partial.contains("/");
    return switch (function) {
      case "count" -> new AggregateSplit(List.of(partial), "CAST(coalesce(sum({0}), 0) AS SIGNED)");
      case "bit_and", "bit_or", "bit_xor" ->
          new AggregateSplit(List.of(partial), function + "({0})");
      case "sum", "min", "max" ->
          hiddenDigits ? null : new AggregateSplit(List.of(partial), function + "({0})");
      case "avg" ->
          hiddenDigits
              ? null
              : new AggregateSplit(
                  List.of(partial, call.write("count", "")), "(sum({0}) / sum({1}))");
      default -> null;
    };
  }
}
