"""A typical configuration of each non-database step."""

from dataclasses import dataclass

from builder import Settings, TransformationBuilder, build_condition, build_fields, build_named_fields, parse_layout
from network_servers import MESSAGE_COUNT
from step_data import LAYOUT, SMALL_FILE_COUNT, build_csv_source, build_file_settings
from store_data import STORE_ROW_COUNT


@dataclass
class Case:
    transformation: TransformationBuilder
    # The steps that produce the case's input. Their time is subtracted.
    source: TransformationBuilder | None = None
    # Row limit for a step that makes one external call per row, or whose file format has a row limit.
    max_rows: int | None = None


def build_case(step_type: str, max_rows: int | None = None, /, **settings: object) -> Case:
    return Case(build_csv_source().add_step(step_type, "timed", None, **settings), build_csv_source(), max_rows)


def build_file_case(file: str, layout: str, step_type: str, max_rows: int | None = None, /, **settings: object) -> Case:
    return Case(
        TransformationBuilder().add_csv_input(file, layout).add_step(step_type, "timed", None, **settings),
        TransformationBuilder().add_csv_input(file, layout),
        max_rows,
    )


def build_two_input_case(
    step_type: str,
    second_input: tuple[str, str] = ("rows.csv", LAYOUT),
    max_rows: int | None = None,
    /,
    **settings: object,
) -> Case:
    builder = (
        build_csv_source()
        .add_csv_input(*second_input, name="second")
        .add_step(step_type, "timed", ["read", "second"], **settings)
    )
    return Case(builder, build_csv_source().add_csv_input(*second_input, name="second"), max_rows)


def build_routing_case(step_type: str, /, **settings: object) -> Case:
    case = build_case(step_type, None, **settings)
    case.transformation.add_step("Dummy", "yes", ["timed"]).add_step("Dummy", "no", ["timed"])
    return case


def build_source_case(step_type: str, max_rows: int | None = None, /, **settings: object) -> Case:
    return Case(TransformationBuilder().add_step(step_type, "timed", None, **settings), None, max_rows)


def build_s3_writer() -> TransformationBuilder:
    file = {"name": "s3://bucket/rows", "extention": "csv"}
    return build_csv_source().add_step("S3FileOutputPlugin", "timed", file=file, separator=",", format="UNIX")


def build_calculator_case(function: str, value_type: str, left_field: str, right_field: str = "") -> Case:
    calculation = {
        "field_name": "result",
        "calc_type": function,
        "field_a": left_field,
        "field_b": right_field,
        "value_type": value_type,
    }
    return build_case("Calculator", calculation=calculation)


def build_conversion_case(name: str, value_type: str, mask: str = "") -> Case:
    return build_case("SelectValues", fields={"meta": {"name": name, "type": value_type, "conversion_mask": mask}})


def build_aggregates(*functions: str) -> Settings:
    return build_fields(*({"aggregate": function, "subject": "amount", "type": function} for function in functions))


def build_sort_fields(*names: str, case_sensitive: bool = True) -> Settings:
    return build_fields(*({"name": name, "ascending": True, "case_sensitive": case_sensitive} for name in names))


def build_field_cases() -> dict[str, Case]:
    code_field = {"in_stream_name": "code"}
    replacement = code_field | {"replace_string": "SO-", "replace_by_string": "order ", "case_sensitive": True}
    ranges = [
        {"lower_bound": lower_bound, "upper_bound": lower_bound + 1000, "value": f"from {lower_bound}"}
        for lower_bound in range(0, 5000, 1000)
    ]
    validation = {"name": "amount", "validation_name": "v", "data_type": "Number", "min_value": 0, "max_value": 9999}
    return {
        "Calculator, multiply": build_calculator_case("MULTIPLY", "Number", "amount", "key"),
        "Calculator, BigNumber": build_calculator_case("ADD", "BigNumber", "amount", "key"),
        "Calculator, round": build_calculator_case("ROUND_1", "Number", "amount"),
        "Calculator, join text": build_calculator_case("ADD", "String", "code", "status"),
        "Calculator, upper case": build_calculator_case("UPPER_CASE", "String", "status"),
        "Calculator, add days": build_calculator_case("ADD_DAYS", "Date", "day", "key"),
        "Calculator, month": build_calculator_case("MONTH_OF_DATE", "Integer", "day"),
        "Calculator, days between": build_calculator_case("DATE_DIFF", "Integer", "day", "day"),
        "CheckSum, CRC32": build_case(
            "CheckSum", checksumtype="CRC32", resultfieldName="sum", fields=build_named_fields("id", "code")
        ),
        "CheckSum, MD5": build_case(
            "CheckSum",
            checksumtype="MD5",
            resultType="hexadecimal",
            resultfieldName="sum",
            fields=build_named_fields("id", "code"),
        ),
        "ConcatFields": build_case(
            "ConcatFields",
            ConcatFields={"targetFieldName": "all"},
            separator="|",
            fields=build_named_fields("id", "code", "status"),
        ),
        "Constant": build_case(
            "Constant", fields=build_fields({"name": "c", "type": "String", "nullif": "a constant of some length"})
        ),
        "FieldSplitter": build_case(
            "FieldSplitter", splitfield="tags", delimiter="/", fields=build_fields(*parse_layout("a:String; b:String"))
        ),
        "FieldsChangeSequence": build_case(
            "FieldsChangeSequence", resultfieldName="n", fields=build_named_fields("grp"), start=1, increment=1
        ),
        "GetVariable": build_case(
            "GetVariable", fields=build_fields({"name": "v", "variable": "${DATA}", "type": "String"})
        ),
        "IfNull": build_case("IfNull", selectFields=True, fields=build_fields({"name": "status", "value": "unknown"})),
        "NullIf": build_case("NullIf", fields=build_fields({"name": "status", "value": "new"})),
        "NumberRange": build_case("NumberRange", inputField="amount", outputField="range", rules={"rule": ranges}),
        "RandomValue": build_case("RandomValue", fields=build_fields(*parse_layout("n:random number; u:random uuid4"))),
        "RegexEval": build_case(
            "RegexEval",
            matcher="code",
            script=r"(\w+)-(\d+)",
            resultfieldname="ok",
            allowcapturegroups=True,
            fields=build_fields(*parse_layout("a:String; b:Integer")),
        ),
        "ReplaceString": build_case("ReplaceString", fields=build_fields(replacement)),
        "ReplaceString, regex": build_case(
            "ReplaceString", fields=build_fields(replacement | {"replace_string": "[0-4]+", "use_regex": "yes"})
        ),
        "SelectValues": build_case("SelectValues", fields=build_named_fields("code", "id")),
        "SelectValues, date to text": build_conversion_case("day", "String", "dd/MM/yyyy"),
        "SelectValues, number to text": build_conversion_case("amount", "String", "#,##0.00"),
        "SelectValues, number to BigNumber": build_conversion_case("amount", "BigNumber"),
        "Sequence": build_case(
            "Sequence", valuename="n", use_counter=True, start_at=1, increment_by=1, max_value=10**9
        ),
        "SetValueConstant": build_case("SetValueConstant", fields=build_fields({"name": "status", "value": "paid"})),
        "SetValueField": build_case("SetValueField", fields=build_fields({"name": "status", "replaceby": "code"})),
        "StepMetastructure": build_case("StepMetastructure", outputRowcount=True, rowcountField="n"),
        "StringCut": build_case("StringCut", fields=build_fields(code_field | {"cut_from": 3, "cut_to": 7})),
        "StringOperations": build_case(
            "StringOperations",
            fields=build_fields(
                code_field
                | {"trim_type": "both", "lower_upper": "lower", "padding_type": "left", "pad_char": "0", "pad_len": 16}
            ),
        ),
        "SystemInfo": build_case(
            "SystemInfo", fields=build_fields(*parse_layout("now:system date (variable); start:system date (fixed)"))
        ),
        "Validator": build_case("Validator", validator_field=validation),
        "ValueMapper": build_case(
            "ValueMapper",
            field_to_use="status",
            target_field="s",
            non_match_default="other",
            fields=build_fields(*({"source_value": status, "target_value": status[0]} for status in ("paid", "new"))),
        ),
    }


def build_flow_cases() -> dict[str, Case]:
    targets = {"send_true_to": "yes", "send_false_to": "no"}
    return {
        "Abort": build_case("Abort", row_threshold=10**9),
        "Append": build_two_input_case("Append", head_name="read", tail_name="second"),
        "BlockUntilStepsFinish": build_case("BlockUntilStepsFinish", steps={"step": {"name": "read", "CopyNr": 0}}),
        "BlockingStep": build_case("BlockingStep", pass_all_rows=True),
        "CloneRow": build_case("CloneRow", nrclones=1, addcloneflag=True, cloneflagfield="clone"),
        "DataGrid": build_source_case(
            "DataGrid",
            1000,
            fields=build_fields(*parse_layout("a:Integer")),
            data={"line": [{"item": n} for n in range(1000)]},
        ),
        "Delay": build_case("Delay", timeout=0, scaletime="milliseconds"),
        "DetectEmptyStream": build_case("DetectEmptyStream"),
        "DetectLastRow": build_case("DetectLastRow", resultfieldname="last"),
        "Dummy": build_case("Dummy"),
        "FilterRows": build_routing_case(
            "FilterRows", compare=build_condition("amount", ">", "Number", "2500"), **targets
        ),
        "FilterRows, in list": build_routing_case(
            "FilterRows", compare=build_condition("status", "IN LIST", "String", "paid;new"), **targets
        ),
        "FilterRows, like": build_routing_case(
            "FilterRows", compare=build_condition("code", "LIKE", "String", "SO-1%"), **targets
        ),
        "ReservoirSampling": build_case("ReservoirSampling", reservoir_sampling={"sample_size": 1000, "seed": 1}),
        "RowGenerator": build_source_case(
            "RowGenerator", limit="${ROWS}", fields=build_fields({"name": "a", "type": "String", "nullif": "text"})
        ),
        "SampleRows": build_case("SampleRows", linesrange="1..900000", linenumfield="line"),
        "SwitchCase": build_routing_case(
            "SwitchCase",
            fieldname="status",
            case_value_type="String",
            default_target_step="no",
            cases={"case": {"value": "paid", "target_step": "yes"}},
        ),
        "WriteToLog": build_case("WriteToLog", loglevel="log_level_basic", fields=build_named_fields("id", "code")),
    }


def build_relational_cases() -> dict[str, Case]:
    names_input = ("names.csv", "key:Integer:#; name:String")
    id_key = {"key": "id"}
    aggregates = build_aggregates("SUM", "MAX", "COUNT_ALL")
    lookup = {"from": "second"}
    pivot_fields = (
        {"target_name": key, "field_name": "amount", "key_value": key, "target_type": "Number"}
        for key in ("paid", "new")
    )
    return {
        "AnalyticQuery": build_case(
            "AnalyticQuery",
            group=build_named_fields("grp"),
            fields=build_fields({"aggregate": "before", "subject": "amount", "type": "LAG", "valuefield": 1}),
        ),
        "ClosureGenerator": build_file_case(
            "tree.csv",
            "id:Integer:#; parent:Integer:#",
            "ClosureGenerator",
            parent_id_field="parent",
            child_id_field="id",
            distance_field="distance",
            is_root_zero=True,
        ),
        "Denormaliser": build_case(
            "Denormaliser", key_field="status", group=build_named_fields("grp"), fields=build_fields(*pivot_fields)
        ),
        "Flattener": build_case("Flattener", field_name="amount", fields=build_named_fields("a", "b")),
        "FuzzyMatch": build_two_input_case(
            "FuzzyMatch",
            names_input,
            1000,
            lookupfield="name",
            mainstreamfield="code",
            algorithm="levenshtein",
            minimalValue=0,
            maximalValue=12,
            closervalue=True,
            outputmatchfield="match",
            outputvaluefield="distance",
            **lookup,
        ),
        "GroupBy": build_case("GroupBy", group=build_named_fields("grp"), fields=aggregates),
        "GroupBy, all rows": build_case("GroupBy", group=build_named_fields("grp"), fields=aggregates, all_rows=True),
        "JoinRows": Case(
            build_csv_source()
            .add_step("RowGenerator", "second", [], limit=1)
            .add_step("JoinRows", "timed", ["read", "second"], main="read"),
            build_csv_source(),
        ),
        "MemoryGroupBy": build_case("MemoryGroupBy", group=build_named_fields("key"), fields=aggregates),
        "MemoryGroupBy, distinct keys": build_case(
            "MemoryGroupBy", group=build_named_fields("code"), fields=aggregates
        ),
        "MemoryGroupBy, median and distinct": build_case(
            "MemoryGroupBy", group=build_named_fields("status"), fields=build_aggregates("MEDIAN", "COUNT_DISTINCT")
        ),
        "MergeJoin": build_two_input_case(
            "MergeJoin", step1="read", step2="second", join_type="INNER", keys_1=id_key, keys_2=id_key
        ),
        "MergeRows": build_two_input_case(
            "MergeRows",
            reference="read",
            compare="second",
            flag_field="flag",
            keys=id_key,
            values={"value": ["code", "amount"]},
        ),
        "MultiwayMergeJoin": build_two_input_case(
            "MultiwayMergeJoin",
            step0="read",
            step1="second",
            number_input=2,
            join_type="INNER",
            keys={"key": ["id", "id"]},
        ),
        "Normaliser": build_case(
            "Normaliser",
            typefield="kind",
            fields=build_fields(*({"name": name, "value": name, "norm": "text"} for name in ("code", "tags"))),
        ),
        "SortRows, number": build_case("SortRows", fields=build_sort_fields("amount")),
        "SortRows, text": build_case("SortRows", fields=build_sort_fields("code")),
        "SortRows, three keys in any case": build_case(
            "SortRows", fields=build_sort_fields("status", "tags", "day", case_sensitive=False)
        ),
        "SortedMerge": build_two_input_case("SortedMerge", fields=build_sort_fields("id")),
        "SplitFieldToRows3": build_case("SplitFieldToRows3", splitfield="tags", delimiter="/", newfield="tag"),
        "StreamLookup": build_two_input_case(
            "StreamLookup",
            names_input,
            lookup={"key": {"name": "key", "field": "key"}, "value": {"name": "name", "type": "String"}},
            **lookup,
        ),
        "StreamLookup, distinct keys": build_two_input_case(
            "StreamLookup",
            lookup={
                "key": {"name": "code", "field": "code"},
                "value": {"name": "id", "rename": "n", "type": "Integer"},
            },
            **lookup,
        ),
        "Unique": build_case("Unique", fields=build_named_fields("grp"), count_rows=True, count_field="n"),
        "UniqueRowsByHashSet": build_case("UniqueRowsByHashSet", fields=build_named_fields("code"), store_values=True),
    }


def build_script_cases() -> dict[str, Case]:
    result = {"field_name": "result", "value_type": "Number"}
    script = {
        "jsScript_type": 0,
        "jsScript_name": "s",
        "jsScript_script": "var result = key > 500 ? amount * 2 : amount",
    }
    compatibility_script = script | {
        "jsScript_script": "var result = key.getInteger() > 500 ? amount.getNumber() * 2 : 0"
    }
    output_fields = build_fields(*parse_layout("result:Number"))
    java_class = {
        "class_type": "TRANSFORM_CLASS",
        "class_name": "Processor",
        "class_source": """
            public boolean processRow(StepMetaInterface smi, StepDataInterface sdi) throws KettleException {
              Object[] row = getRow();
              if (row == null) return false;
              row = createOutputRow(row, data.outputRowMeta.size());
              get(Fields.Out, "result").setValue(row, get(Fields.In, "key").getInteger(row));
              putRow(data.outputRowMeta, row);
              return true;
            }""",
    }
    return {
        # The budget is 0.5 s for the run, and 1 microsecond for each row.
        "UserDefinedJavaClass": build_case(
            "UserDefinedJavaClass",
            definitions={"definition": java_class},
            fields={"field": {"field_name": "result", "field_type": "Integer"}},
            clear_result_fields=False,
        ),
        "Formula": build_case(
            "Formula", formula=result | {"formula_string": "IF([key] > 500; [amount] * 2; [amount])"}
        ),
        "Janino": build_case("Janino", formula=result | {"formula_string": "key > 500 ? amount * 2 : amount"}),
        "JavaFilter": build_routing_case(
            "JavaFilter", condition='code.startsWith("SO-1") && key > 500', send_true_to="yes", send_false_to="no"
        ),
        "ScriptValueMod": build_case(
            "ScriptValueMod", compatible=False, jsScripts={"jsScript": script}, fields=output_fields
        ),
        "ScriptValueMod, compatible": build_case(
            "ScriptValueMod", compatible=True, jsScripts={"jsScript": compatibility_script}, fields=output_fields
        ),
    }


def build_file_cases() -> dict[str, Case]:
    def build_output_file(extension: str, **extra_settings: object) -> Settings:
        return {"name": "${DATA}/out", "extention": extension} | extra_settings

    three_field_layout = "id:Integer; code:String; amount:Number:0.00"
    element_fields = build_fields(*({"name": name, "element": name} for name in ("id", "code", "amount")))
    paths_input = ("paths.csv", "path:String; copy:String")
    documents_input = ("documents.csv", "json:String; xml:String")
    fixed_width_fields = (
        field | {"width": width, "trim_type": "both"}
        for field, width in zip(map(dict, parse_layout(three_field_layout)), (9, 12, 8), strict=True)
    )
    json_fields = [dict(field, path=f"$[*].{field['name']}") for field in parse_layout(three_field_layout)]
    xml_fields = build_fields(
        *(
            dict(field, xpath=path)
            for field, path in zip(parse_layout(three_field_layout), ("@id", "code", "amount"), strict=True)
        )
    )
    text_input = {"separator": ",", "enclosure": '"', "header": True, "nr_headerlines": 1, "format": "mixed"}
    property_fields = build_fields(*({"name": part, "column": part, "type": "String"} for part in ("key", "value")))
    xml_join = (
        build_csv_source()
        .add_step(
            "AddXML",
            "elements",
            valueName="element",
            xml_repeat_element="r",
            fields=element_fields,
            file={"omitXMLheader": True},
        )
        .add_step(
            "RowGenerator",
            "root",
            [],
            limit=1,
            fields=build_fields({"name": "root", "type": "String", "nullif": "<rows/>"}),
        )
        .add_step(
            "XMLJoin",
            "timed",
            ["elements", "root"],
            targetXMLstep="root",
            targetXMLfield="root",
            sourceXMLstep="elements",
            sourceXMLfield="element",
            targetXPath="/rows",
            valueXMLfield="joined",
            encoding="UTF-8",
        )
    )
    return {
        "CsvInput": Case(build_csv_source()),
        "CsvInput, lazy": Case(TransformationBuilder().add_csv_input("rows.csv", LAYOUT, lazy_conversion=True)),
        "FixedInput": build_source_case(
            "FixedInput", filename="${DATA}/rows.txt", line_feed=True, fields=build_fields(*fixed_width_fields)
        ),
        "TextFileInput": build_source_case(
            "TextFileInput",
            file=dict(build_file_settings("rows.csv"), type="CSV"),
            fields=build_fields(*parse_layout(LAYOUT)),
            **text_input,
        ),
        "TextFileOutput": Case(build_csv_source().add_text_output(), build_csv_source()),
        "TextFileOutput, gzip": Case(build_csv_source().add_text_output(compression="GZip"), build_csv_source()),
        "S3FileOutputPlugin": Case(build_s3_writer(), build_csv_source()),
        "S3CSVINPUT": build_source_case(
            "S3CSVINPUT",
            bucket="bucket",
            filename="rows.csv",
            separator=",",
            fields=build_fields(*parse_layout(LAYOUT)),
        ),
        "PropertyInput": build_source_case(
            "PropertyInput", file=build_file_settings("rows.properties"), file_type="property", fields=property_fields
        ),
        "PropertyOutput": build_case(
            "PropertyOutput", keyfield="code", valuefield="tags", file=build_output_file("properties")
        ),
        "GetFileNames": build_source_case("GetFileNames", SMALL_FILE_COUNT, file=build_file_settings("small", ".*")),
        "LoadFileInput": build_source_case(
            "LoadFileInput",
            SMALL_FILE_COUNT,
            file=build_file_settings("small", ".*"),
            fields=build_fields(*parse_layout("text:String", element_type="content")),
        ),
        "FileExists": build_file_case(*paths_input, "FileExists", filenamefield="path", resultfieldname="found"),
        "ProcessFiles": build_file_case(
            *paths_input,
            "ProcessFiles",
            1000,
            operation_type="copy",
            sourcefilenamefield="path",
            targetfilenamefield="copy",
            overwritetargetfile=True,
        ),
        "JsonInput": build_source_case(
            "JsonInput", file=build_file_settings("rows.json"), fields=build_fields(*json_fields)
        ),
        "JsonInput, a document a row": build_file_case(
            *documents_input,
            "JsonInput",
            IsInFields=True,
            valueField="json",
            fields=build_fields({"name": "id", "path": "$.id", "type": "Integer"}),
        ),
        "JsonOutput": build_case(
            "JsonOutput",
            operation_type="writetofile",
            jsonBloc="data",
            nrRowsInBloc=0,
            fields=element_fields,
            file=build_output_file("json"),
        ),
        "JsonOutput, a document a row": build_case(
            "JsonOutput",
            operation_type="outputvalue",
            jsonBloc="data",
            nrRowsInBloc=1,
            outputValue="json",
            fields=element_fields,
        ),
        "getXMLData": build_source_case(
            "getXMLData", file=build_file_settings("rows.xml"), loopxpath="/rows/r", fields=xml_fields
        ),
        "getXMLData, a document a row": build_file_case(
            *documents_input, "getXMLData", IsInFields=True, XmlField="xml", loopxpath="/r", fields=xml_fields
        ),
        "XSLT": build_file_case(
            *documents_input, "XSLT", 100_000, fieldname="xml", resultfieldname="result", xslfilename="${DATA}/row.xsl"
        ),
        "XSDValidator": build_file_case(
            *documents_input,
            "XSDValidator",
            100_000,
            xmlstream="xml",
            resultfieldname="valid",
            xsdsource="filename",
            xdsfilename="${DATA}/row.xsd",
        ),
        "TypeExitEdi2XmlStep": build_file_case(
            "messages.csv", "edi:String", "TypeExitEdi2XmlStep", inputfield="edi", outputfield="xml"
        ),
        "XMLInputStream": build_source_case(
            "XMLInputStream",
            filename="${DATA}/rows.xml",
            includeXmlDataNameField=True,
            xmlDataNameField="name",
            includeXmlDataValueField=True,
            xmlDataValueField="value",
        ),
        "XMLOutput": build_case(
            "XMLOutput",
            file=build_output_file("xml"),
            xml_main_element="rows",
            xml_repeat_element="r",
            fields=element_fields,
        ),
        "AddXML": build_case("AddXML", valueName="xml", xml_repeat_element="r", fields=element_fields),
        "XMLJoin": Case(xml_join, build_csv_source()),
        "ExcelOutput": build_case(
            "ExcelOutput",
            1000,
            file=build_output_file("xls", sheetname="rows"),
            header=True,
            fields=build_named_fields("id", "code", "amount"),
        ),
        "TypeExitExcelWriterStep": build_case(
            "TypeExitExcelWriterStep",
            file=build_output_file("xlsx", sheetname="rows", if_file_exists="new"),
            header=True,
            fields=build_fields(*parse_layout("id:Integer; code:String; amount:Number")),
        ),
        # Reads the output file of the previous case.
        "ExcelInput, from TypeExitExcelWriterStep": build_source_case(
            "ExcelInput",
            file=build_file_settings("out.xlsx"),
            header=True,
            spreadsheet_type="POI",
            fields=build_fields(*parse_layout("id:Integer; code:String; amount:Number")),
        ),
    }


def build_call_cases() -> dict[str, Case]:
    main_mapping = {"mapping": {"main_path": True}}
    mapping = {"filename": "${DATA}/mapping.ktr", "mappings": {"input": main_mapping, "output": main_mapping}}
    http_settings = {"url": "${URL}", "result": {"name": "answer"}}
    variable = build_fields({"field_name": "code", "variable_name": "CODE", "variable_type": "JVM"})
    command = build_fields({"name": "command", "type": "String", "nullif": "true"})
    return {
        "Mapping": build_case("Mapping", None, **mapping),
        "SimpleMapping": build_case("SimpleMapping", None, **mapping),
        "TransExecutor": build_case("TransExecutor", 1000, filename="${DATA}/results.ktr", group_size=1),
        "JobExecutor": build_case("JobExecutor", 1000, filename="${DATA}/empty.kjb", group_size=1),
        "MetaInject": Case(
            TransformationBuilder().add_step("MetaInject", filename="${DATA}/template.ktr"), build_csv_source()
        ),
        "RowsToResult": build_case("RowsToResult"),
        "FilesToResult": build_file_case(
            "paths.csv", "path:String; copy:String", "FilesToResult", filename_field="path"
        ),
        "FilesFromResult": build_source_case("FilesFromResult", 1000),
        "SetVariable": Case(
            build_csv_source().add_step("BlockingStep").add_step("SetVariable", fields=variable), build_csv_source()
        ),
        "ExecProcess": Case(
            build_csv_source()
            .add_step("Constant", fields=command)
            .add_step("ExecProcess", processfield="command", resultfieldname="out"),
            build_csv_source(),
            1000,
        ),
        "HTTP": build_case("HTTP", 1000, **http_settings),
        "HTTPPOST": build_case("HTTPPOST", 1000, requestEntity="code", **http_settings),
        "Rest": build_case("Rest", 1000, method="GET", **http_settings),
    }


def build_network_cases() -> dict[str, Case]:
    account: Settings = {"servername": "127.0.0.1", "username": "ana", "password": "s3cret"}
    mail_fields = build_fields(*({"name": column, "column": column} for column in ("subject", "sender", "body")))
    url = build_fields({"name": "url", "variable": "${URL}", "type": "String"})
    return {
        "MailInput, mbox": build_source_case(
            "MailInput", protocol="MBOX", servername="${DATA}/mail.mbox", fields=mail_fields
        ),
        "MailInput, IMAP": build_source_case(
            "MailInput", MESSAGE_COUNT, protocol="IMAP", sslport="${MAILBOX_PORT}", fields=mail_fields, **account
        ),
        "SFTPPut": build_case(
            "SFTPPut",
            1000,
            serverport="${SFTP_PORT}",
            inputIsStream=True,
            sourceFileFieldName="tags",
            remoteDirectoryFieldName="status",
            remoteFilenameFieldName="code",
            createRemoteFolder=True,
            **account,
        ),
        "SSH": Case(
            build_csv_source()
            .add_step("Constant", fields=build_fields({"name": "command", "type": "String", "nullif": "true"}))
            .add_step(
                "SSH",
                "timed",
                None,
                port="${SFTP_PORT}",
                dynamicCommandField=True,
                commandfieldname="command",
                stdOutFieldName="out",
                **account,
            ),
            build_csv_source(),
            1000,
        ),
        "WebServiceAvailable": Case(
            build_csv_source()
            .add_step("GetVariable", fields=url)
            .add_step("WebServiceAvailable", urlField="url", resultfieldname="is_available"),
            build_csv_source(),
            1000,
        ),
        "WebServiceLookup": build_case(
            "WebServiceLookup",
            1000,
            wsURL="http://127.0.0.1:${SOAP_PORT}/wsdl",
            wsOperation="Double",
            callStep=1,
            wsOutFieldArgument="DoubleResult",
            fieldsIn=build_fields({"name": "id", "wsName": "n", "xsdType": "int"}),
            fieldsOut=build_fields({"name": "doubled", "wsName": "DoubleResult", "xsdType": "int"}),
        ),
        "GetRepositoryNames": build_source_case("GetRepositoryNames", SMALL_FILE_COUNT, file={"directory": "/"}),
    }


def build_store_cases() -> dict[str, Case]:
    host = "mongodb://ana:${MONGODB_PASSWORD}@127.0.0.1:${MONGODB_PORT}"
    columns = parse_layout("id:Integer; code:String; amount:Number")
    written_paths = [{"incoming_field_name": column["name"], "mongo_doc_path": column["name"]} for column in columns]
    read_paths = [
        {"field_name": column["name"], "field_path": column["name"], "field_type": column["type"]} for column in columns
    ]
    access_fields = build_fields(*({"attribut": column["name"], **column} for column in columns))
    feed_fields = build_fields(*({"name": part, "column": part} for part in ("title", "guid")))
    return {
        "ParquetInput": build_source_case("ParquetInput", file=build_file_settings("rows.parquet")),
        "ParquetOutput": build_case(
            "ParquetOutput", filename="${DATA}/out", overrideOutput=True, compression="SNAPPY", enableDictionary=True
        ),
        "AvroOutput": build_case(
            "AvroOutput", filename="${DATA}/out.avro", compression="SNAPPY", namespace="bench", recordName="row"
        ),
        "AccessInput": build_source_case(
            "AccessInput",
            STORE_ROW_COUNT,
            file=build_file_settings("rows.mdb"),
            table_name="rows",
            fields=access_fields,
        ),
        "XBaseInput": build_source_case("XBaseInput", STORE_ROW_COUNT, file_dbf="${DATA}/rows.dbf"),
        "RssInput": build_source_case(
            "RssInput", STORE_ROW_COUNT, urls={"url": "${DATA}/rows.rss"}, fields=feed_fields
        ),
        "MongoDbInput": build_source_case(
            "MongoDbInput",
            STORE_ROW_COUNT,
            hostname=host,
            db_name="bench",
            collection="rows${ROWS}",
            output_json=False,
            mongo_fields={"mongo_field": read_paths},
        ),
        "MongoDbOutput": build_case(
            "MongoDbOutput",
            STORE_ROW_COUNT,
            mongo_host=host,
            mongo_db="bench",
            mongo_collection="out",
            batch_insert_size=1000,
            mongo_fields={"mongo_field": written_paths},
        ),
    }


def build_utility_cases() -> dict[str, Case]:
    def add_sqlite_connection(case: Case) -> Case:
        connection = {"name": "db", "type": "SQLITE", "access": "Native", "database": "${DATA}/catalog.sqlite"}
        case.transformation.sections["connection"] = connection
        return case

    paths_input = ("paths.csv", "path:String; copy:String")
    cube_file = {"name": "${DATA}/rows.cube"}
    text_file = {"name": "${DATA}/out", "extention": "txt"}
    yaml_fields = (dict(field, path=field["name"]) for field in parse_layout("id:Integer; code:String; amount:Number"))
    batch_settings = {"inject_step": "in", "retrieve_step": "out", "batch_size": 1000}
    return {
        "AggregateRows": build_case(
            "AggregateRows", fields=build_fields({"name": "amount", "rename": "total", "type": "SUM"})
        ),
        "ChangeFileEncoding": build_file_case(
            *paths_input,
            "ChangeFileEncoding",
            1000,
            filenamefield="path",
            targetfilenamefield="copy",
            targetencoding="UTF-16",
        ),
        "CreditCardValidator": build_case(
            "CreditCardValidator", fieldname="code", resultfieldname="valid", cardtype="card", onlydigits=True
        ),
        "CubeInput": build_source_case("CubeInput", file=cube_file),
        "CubeOutput": build_case("CubeOutput", file={"name": "${DATA}/out.cube"}),
        "FileLocked": build_file_case(
            *paths_input, "FileLocked", 100_000, filenamefield="path", resultfieldname="locked"
        ),
        "GetFilesRowsCount": build_source_case(
            "GetFilesRowsCount",
            file=build_file_settings("rows.csv"),
            rowseparator_format="LINEFEED",
            rows_count_fieldname="n",
        ),
        "GetPreviousRowField": build_case(
            "GetPreviousRowField", fields=build_fields({"in_stream_name": "amount", "out_stream_name": "previous"})
        ),
        "GetSubFolders": build_source_case("GetSubFolders", 1000, file={"name": "${DATA}/directories"}),
        "GetTableNames": add_sqlite_connection(
            build_source_case("GetTableNames", 1000, connection="db", tablenamefieldname="table", includeTable=True)
        ),
        "Injector": build_case("Injector"),
        "MailValidator": build_case("MailValidator", emailfield="code", resultfieldname="valid"),
        "ParallelGzipCsvInput": build_source_case(
            "ParallelGzipCsvInput",
            filename="${DATA}/rows.csv.gz",
            separator=",",
            header=True,
            fields=build_fields(*parse_layout(LAYOUT)),
        ),
        "PrioritizeStreams": build_two_input_case(
            "PrioritizeStreams", steps={"step": [{"name": "read"}, {"name": "second"}]}
        ),
        "SingleThreader": build_case("SingleThreader", None, filename="${DATA}/batch.ktr", **batch_settings),
        "SQLFileOutput": add_sqlite_connection(build_case("SQLFileOutput", connection="db", table="t", file=text_file)),
        "StepsMetrics": build_case("StepsMetrics", steps={"step": {"name": "read"}}, steplineswrittentfield="n"),
        "SymmetricCryptoTrans": build_case(
            "SymmetricCryptoTrans", algorithm="AES", secretKey="0f" * 16, messageField="code", resultfieldname="secret"
        ),
        "TextFileOutputLegacy": build_case("TextFileOutputLegacy", separator=",", file=text_file),
        "UnivariateStats": build_case("UnivariateStats", univariate_stats={"source_field_name": "amount"}),
        "YamlInput": build_source_case(
            "YamlInput", file=build_file_settings("rows.yaml"), fields=build_fields(*yaml_fields)
        ),
        "ZipFile": build_file_case(
            *paths_input, "ZipFile", 1000, sourcefilenamefield="path", targetfilenamefield="copy"
        ),
    }


def build_cases() -> dict[str, Case]:
    return (
        build_field_cases()
        | build_flow_cases()
        | build_relational_cases()
        | build_script_cases()
        | build_file_cases()
        | build_store_cases()
        | build_call_cases()
        | build_network_cases()
        | build_utility_cases()
    )
