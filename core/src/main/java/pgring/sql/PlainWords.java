package pgring.sql;

import java.util.Set;

/** Words that are known to be harmless. The first two lists may stand before a parenthesis in a query that is sent to a replica. */
final class PlainWords {
    /** Keywords and type names, which call nothing. */
    static final String SYNTAX = """
            and any array asymmetric between bit by case char character coalesce cube dec decimal distinct escape
            except exists extract filter first float greatest group grouping groups having ilike in intersect interval
            join lateral least like limit materialized next not nullif numeric offset on or over range repeatable
            rollup row rows sets some symmetric timestamp timestamptz timetz trim union using varbit variadic varying
            when where zone current_time current_timestamp localtime localtimestamp both leading trailing placing
            """;

    /** Built-in functions that change nothing and do not report on the server that runs them. */
    static final String FUNCTIONS = """
            count sum avg min max every bool_and bool_or bit_and bit_or bit_xor any_value array_agg string_agg json_agg
            jsonb_agg json_object_agg jsonb_object_agg range_agg stddev stddev_pop stddev_samp variance var_pop
            var_samp corr covar_pop covar_samp mode percentile_cont percentile_disc row_number rank dense_rank
            percent_rank cume_dist ntile lag lead first_value nth_value

            abs cbrt ceil ceiling degrees div exp factorial floor gcd lcm ln log log10 mod pi pow power radians round
            scale sign sqrt trunc width_bucket sin cos tan cot asin acos atan atan2 num_nulls num_nonnulls

            ascii bit_length btrim char_length character_length chr concat concat_ws convert_from convert_to decode
            encode format initcap left length lower lpad ltrim md5 normalize octet_length overlay position quote_ident
            quote_literal quote_nullable regexp_count regexp_instr regexp_like regexp_match regexp_matches
            regexp_replace regexp_split_to_array regexp_split_to_table regexp_substr repeat reverse right rpad rtrim
            sha224 sha256 sha384 sha512 split_part starts_with string_to_array string_to_table strpos substr substring
            to_hex translate upper to_char to_date to_number to_timestamp

            age clock_timestamp date date_bin date_part date_trunc isfinite justify_days justify_hours justify_interval
            make_date make_interval make_time make_timestamp make_timestamptz now timezone
            transaction_timestamp

            array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position
            array_positions array_prepend array_remove array_replace array_to_string array_upper cardinality unnest
            generate_series generate_subscripts int4range int8range numrange daterange tsrange tstzrange isempty
            lower_inc upper_inc lower_inf upper_inf int2 int4 int8 float4 float8 host masklen network

            to_json to_jsonb row_to_json array_to_json json_build_array jsonb_build_array json_build_object
            jsonb_build_object json_object jsonb_object json_array json_array_elements jsonb_array_elements
            json_array_elements_text jsonb_array_elements_text json_array_length jsonb_array_length json_each
            jsonb_each json_each_text jsonb_each_text json_extract_path jsonb_extract_path json_extract_path_text
            jsonb_extract_path_text json_object_keys jsonb_object_keys json_populate_record jsonb_populate_record
            json_populate_recordset jsonb_populate_recordset json_to_record jsonb_to_record json_to_recordset
            jsonb_to_recordset json_strip_nulls jsonb_strip_nulls json_typeof jsonb_typeof jsonb_set jsonb_insert
            jsonb_pretty jsonb_path_exists jsonb_path_match jsonb_path_query jsonb_path_query_array
            jsonb_path_query_first

            to_tsvector to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery setweight ts_rank ts_rank_cd
            ts_headline pg_typeof current_database current_schema
            """;

    /** Extensions that migrations often create, and whose code resets no setting. */
    static final Set<String> EXTENSIONS = Set.of("""
            amcheck autoinc bloom btree_gin btree_gist citext cube dict_int earthdistance file_fdw fuzzystrmatch hstore
            insert_username intarray isn lo ltree moddatetime pg_buffercache pg_prewarm pg_stat_statements pg_trgm pg_uuidv7
            pgcrypto pgstattuple plpgsql postgis postgres_fdw seg sslinfo tablefunc tsm_system_rows unaccent uuid-ossp vector""".split("\\s+", -1));

    private PlainWords() {}
}
