package dev.sherd.internal.dialect.postgres;

import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.sql.Words;
import java.util.Set;

/** PostgreSQL's common built-in functions, and the keyword forms that its catalog lacks. */
final class PostgresFunctions {
  private static final String CATALOG = "pg_catalog.";

  /** Stable functions count as pure, since every shard has the same settings. */
  private static final Set<String> PURE =
      Words.of(
          """
          coalesce nullif greatest least extract grouping position overlay substring trim normalize
          row array cast treat rollup cube xmlconcat xmlelement xmlexists xmlforest xmlparse xmlpi
          xmlroot xmlserialize current_user current_role session_user user current_schema
          current_schemas
          abs acos acosd acosh asin asind asinh atan atan2 atan2d atand atanh cbrt ceil ceiling cos
          cosd cosh cot cotd degrees div exp factorial floor gcd lcm ln log log10 min_scale mod pi pow
          power radians round scale sign sin sind sinh sqrt tan tand tanh trim_scale trunc width_bucket
          ascii bit_count bit_length btrim char_length character_length chr concat concat_ws convert
          convert_from convert_to decode encode format get_bit get_byte initcap left length lower lpad
          ltrim md5 octet_length quote_ident quote_literal quote_nullable regexp_count regexp_instr
          regexp_like regexp_match regexp_replace regexp_split_to_array regexp_substr repeat replace
          reverse right rpad rtrim set_bit set_byte sha224 sha256 sha384 sha512 split_part starts_with
          string_to_array strpos substr to_ascii to_hex translate unistr upper
          age date date_bin date_part date_trunc isfinite justify_days justify_hours justify_interval
          make_date make_interval make_time make_timestamp make_timestamptz timezone to_char to_date
          to_number to_timestamp
          bool float4 float8 int2 int4 int8 text num_nonnulls num_nulls pg_typeof
          array_append array_cat array_dims array_fill array_length array_lower array_ndims
          array_position array_positions array_prepend array_remove array_replace array_to_string
          array_upper cardinality trim_array
          array_to_json json_array_length json_build_array json_build_object json_extract_path
          json_extract_path_text json_object json_strip_nulls json_typeof jsonb_array_length
          jsonb_build_array jsonb_build_object jsonb_contains jsonb_exists jsonb_exists_all
          jsonb_exists_any jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object
          jsonb_path_exists jsonb_path_match jsonb_path_query_array jsonb_path_query_first
          jsonb_pretty jsonb_set jsonb_set_lax jsonb_strip_nulls jsonb_typeof row_to_json to_json
          to_jsonb
          daterange int4range int8range isempty lower_inc lower_inf numrange range_merge tsrange
          tstzrange upper_inc upper_inf
          phraseto_tsquery plainto_tsquery setweight to_tsquery to_tsvector ts_headline ts_rank
          ts_rank_cd websearch_to_tsquery
          """);

  private static final Set<String> CLOCK =
      Words.of(
          """
          now current_date current_time current_timestamp localtime localtimestamp
          statement_timestamp transaction_timestamp
          """);

  /** These include the functions whose result differs from shard to shard. */
  private static final Set<String> VOLATILE =
      Words.of(
          """
          random random_normal setseed clock_timestamp timeofday gen_random_uuid uuidv4 uuidv7 nextval
          currval lastval setval set_config pg_sleep pg_backend_pid txid_current pg_current_xact_id
          current_database current_catalog
          """);

  private static final Set<String> AGGREGATES =
      Words.of(
          """
          any_value array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop
          covar_samp every json_agg json_arrayagg json_object_agg json_objectagg jsonb_agg
          jsonb_object_agg max min mode percentile_cont percentile_disc range_agg range_intersect_agg
          regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy
          stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance xmlagg
          """);

  /** Window functions without arguments, and hypothetical-set aggregates with them. */
  private static final Set<String> RANKS = Words.of("rank dense_rank percent_rank cume_dist");

  private static final Set<String> SET_RETURNING =
      Words.of(
          """
          unnest generate_series generate_subscripts regexp_matches regexp_split_to_table
          string_to_table json_array_elements json_array_elements_text json_each json_each_text
          json_object_keys json_populate_recordset json_to_recordset jsonb_array_elements
          jsonb_array_elements_text jsonb_each jsonb_each_text jsonb_object_keys jsonb_path_query
          jsonb_populate_recordset jsonb_to_recordset
          """);

  private PostgresFunctions() {}

  static String unqualified(String name) {
    return name.startsWith(CATALOG) ? name.substring(CATALOG.length()) : name;
  }

  static FunctionKind kind(String written, int arguments) {
    String name = unqualified(written);
    // With one argument, age counts from today, on each shard's own clock.
    if (VOLATILE.contains(name) || (name.equals("age") && arguments == 1)) {
      return FunctionKind.VOLATILE;
    }
    if (AGGREGATES.contains(name) || (RANKS.contains(name) && arguments > 0)) {
      return FunctionKind.AGGREGATE;
    }
    if (CLOCK.contains(name)) {
      return FunctionKind.CLOCK;
    }
    if (SET_RETURNING.contains(name)) {
      return FunctionKind.SET_RETURNING;
    }
    return PURE.contains(name) ? FunctionKind.PURE : FunctionKind.UNKNOWN;
  }
}
