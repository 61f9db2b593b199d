"""A typical configuration of each database step."""

from builder import Settings, TransformationBuilder, build_fields
from step_data import build_csv_source

COLUMNS = ("id", "code", "amount")
TABLE_DEFINITION = "(id bigint primary key, code varchar(20), amount double precision)"
DIMENSION_DEFINITION = (
    "(tk bigint primary key, version int, since {0} null, until {0} null, id bigint, code varchar(20))"
)


def build_schema_sql(database_kind: str, row_count: int) -> str:
    """Returns SQL that recreates the tables. `target` and `other` both contain every second input row."""
    even_numbers_sql = (
        f"generate_series(0, {row_count - 1}, 2) seq"
        if database_kind == "postgres"
        else f"seq_0_to_{row_count - 1}_step_2"
    )
    timestamp_type, analyze_command = (
        ("timestamp", "analyze") if database_kind == "postgres" else ("datetime", "analyze table")
    )
    function_body = "return n * 2" if database_kind == "postgres" else "deterministic return n * 2"
    return f"""drop table if exists target, other, blank, dimension; drop sequence if exists counter;
        create table target {TABLE_DEFINITION}; create table other {TABLE_DEFINITION}; create table blank {TABLE_DEFINITION};
        create table dimension {DIMENSION_DEFINITION.format(timestamp_type)}; create index dimension_id on dimension (id);
        insert into target select seq, 'old', 1 from {even_numbers_sql}; insert into other select * from target;
        {analyze_command} target; create sequence counter; create or replace function twice(n bigint) returns bigint {function_body};"""


def build_cases(database_kind: str) -> dict[str, TransformationBuilder]:
    def build_case(
        step_type: str, source: TransformationBuilder | None = None, /, **settings: object
    ) -> TransformationBuilder:
        return (
            (source or build_csv_source())
            .add_step(step_type, "timed", None, connection="db", **settings)
            .add_connection(database_kind)
        )

    def add_constants(source: TransformationBuilder | None = None, **constants: str) -> TransformationBuilder:
        values = ({"name": name, "type": "String", "nullif": value} for name, value in constants.items())
        return (source or build_csv_source()).add_step("Constant", fields=build_fields(*values))

    def build_lookup(*values: Settings) -> Settings:
        return {"table": "target", "key": {"name": "id", "field": "id", "condition": "="}, "value": list(values)}

    update_fields = [{"name": name, "rename": name, "update": name != "id"} for name in COLUMNS]
    code_lookup = build_lookup({"name": "code", "rename": "found", "type": "String"})
    columns = build_fields(*({"column_name": name, "stream_name": name} for name in COLUMNS))
    bulk_load_fields = [{"stream_name": name, "field_name": name} for name in COLUMNS]
    natural_key_settings = {
        "key": {"name": "id", "lookup": "id"},
        "return": {"name": "tk", "creation_method": "tablemax", "version": "version"},
    }
    dimension_settings = natural_key_settings | {
        "date": {"from": "since", "to": "until"},
        "field": {"name": "code", "lookup": "code", "update": "Insert"},
    }
    operation_settings = {
        "operation_order_field": "flag",
        "order_insert": "new",
        "order_update": "changed",
        "order_delete": "deleted",
    }
    compare_input = add_constants(
        TransformationBuilder().add_step("RowGenerator", limit=1), a="target", b="other", keys="id", none=""
    )
    counters = (
        "errors",
        "records_reference",
        "records_compare",
        "errors_left_join",
        "errors_inner_join",
        "errors_right_join",
    )
    update_prefix = "update target set amount = 2 where id = "
    query_prefix = "select code as found from target where id = "
    return {
        "TableInput": build_case(
            "TableInput", TransformationBuilder(), sql="select * from target union all select * from other"
        ),
        "TableOutput": build_case(
            "TableOutput", table="blank", commit=1000, use_batch=True, specify_fields=True, fields=columns
        ),
        "bulk loader": build_case(
            "PGBulkLoader" if database_kind == "postgres" else "MySQLBulkLoader",
            table="blank",
            load_action="INSERT",
            mapping=bulk_load_fields,
        ),
        "MonetDBBulkLoader": build_case("MonetDBBulkLoader", table="blank", mapping=bulk_load_fields),
        "OraBulkLoader": build_case("OraBulkLoader", table="blank", load_action="APPEND", mapping=bulk_load_fields),
        "InsertUpdate": build_case("InsertUpdate", commit=100, lookup=build_lookup(*update_fields)),
        "Update": build_case("Update", commit=100, error_ignored=True, lookup=build_lookup(*update_fields[1:])),
        "Delete": build_case("Delete", commit=100, lookup=build_lookup()),
        "SynchronizeAfterMerge": build_case(
            "SynchronizeAfterMerge",
            add_constants(flag="changed"),
            commit=100,
            lookup=build_lookup(*update_fields),
            **operation_settings,
        ),
        "DBLookup": build_case("DBLookup", lookup=code_lookup),
        "DBLookup, all cached": build_case("DBLookup", lookup=code_lookup, cache=True, cache_load_all=True),
        "DBJoin": build_case(
            "DBJoin", sql=query_prefix + "?", outer_join=True, parameter=build_fields({"name": "id", "type": "Integer"})
        ),
        "DynamicSQLRow": build_case(
            "DynamicSQLRow", add_constants(sql=query_prefix + "2"), sql=query_prefix + "0", sql_fieldname="sql"
        ),
        "CombinationLookup": build_case(
            "CombinationLookup", table="dimension", commit=100, fields=natural_key_settings
        ),
        "DimensionLookup": build_case(
            "DimensionLookup",
            table="dimension",
            commit=100,
            update=True,
            fields=dimension_settings,
            min_year=1900,
            max_year=2199,
        ),
        "ExecSQL": build_case(
            "ExecSQL", sql=update_prefix + "?", execute_each_row=True, arguments={"argument": {"name": "id"}}
        ),
        "ExecSQLRow": build_case(
            "ExecSQLRow", add_constants(sql=update_prefix + "2"), sql_field="sql", commit=100, sendOneStatement=True
        ),
        "DBProc": build_case(
            "DBProc",
            procedure="twice",
            lookup={"arg": {"name": "id", "direction": "IN", "type": "Integer"}},
            result={"name": "twice", "type": "Integer"},
        ),
        "Sequence": build_case("Sequence", valuename="n", use_database=True, seqname="counter"),
        "TableExists": build_case(
            "TableExists", add_constants(table="target"), tablenamefield="table", resultfieldname="found"
        ),
        "ColumnExists": build_case(
            "ColumnExists",
            add_constants(column="code"),
            tablename="target",
            columnnamefield="column",
            resultfieldname="found",
        ),
        "TableCompare": build_case(
            "TableCompare",
            compare_input,
            reference_connection="db",
            compare_connection="db",
            reference_table_field="a",
            compare_table_field="b",
            key_fields_field="keys",
            reference_schema_field="none",
            compare_schema_field="none",
            exclude_fields_field="none",
            key_description_field="none",
            value_reference_field="none",
            value_compare_field="none",
            **{f"nr_{counter}_field": counter for counter in counters},
        ),
    }
