"""Regressions in kettle.properties, file formats, output files and run control."""

import io
import json
import shutil
import zipfile

from harness import (
    FaultTestCase,
    RunResult,
    build_delay,
    build_grid,
    build_id_grid,
    build_step,
    build_text_output,
    wait_until,
)


class PropertiesTest(FaultTestCase):
    def read_city_variable(self, properties: bytes) -> RunResult:
        (self.directory / ".kettle/kettle.properties").write_bytes(properties)
        return self.run_steps(
            build_step("GetVariable", fields={"field": {"name": "city", "variable": "${CITY}", "type": "String"}})
        )

    def test_latin1_value_is_decoded(self):
        """A Latin-1 value keeps its accents (Kettle: Properties.load(InputStream) reads ISO 8859-1)."""
        self.assert_rows(self.read_city_variable("CITY=São Paulo\n".encode("latin-1")), [["São Paulo"]])

    def test_comment_is_not_unescaped(self):
        """A backslash followed by "u" in a comment is ignored (java.util.Properties.load skips comment lines)."""
        self.assert_rows(self.read_city_variable(b"# D:\\upload\nCITY=Lisbon\n"), [["Lisbon"]])


class FormatTest(FaultTestCase):
    def test_jsonpath_contains_tests_every_wildcard_match(self):
        """`@.tags[*] contains` is true for a match at any index (Kettle: Jayway JsonPath's ContainsEvaluator)."""
        document = json.dumps(
            [{"id": 1, "tags": ["red", "blue"]}, {"id": 2, "tags": ["blue", "red"]}, {"id": 3, "tags": ["blue"]}]
        )
        field = {"name": "id", "path": "$[?(@.tags[*] contains 'red')].id", "type": "Integer"}
        result = self.run_steps(
            build_grid("json:String", [[document]]),
            build_step(
                "JsonInput", IsInFields=True, valueField="json", removeSourceField=True, fields={"field": field}
            ),
        )
        self.assert_rows(result, [[1], [2]])

    def test_unzip_decodes_or_rejects_gbk_entry_name(self):
        """A GBK entry name is decoded correctly or is an error (Kettle: java.util.zip rejects malformed UTF-8)."""
        entry_name = "销售报表.txt"
        archive = io.BytesIO()
        encoded_name = entry_name.encode("gbk")
        placeholder = "?" * len(encoded_name)  # zipfile would write a non-ASCII name as UTF-8
        with zipfile.ZipFile(archive, "w") as writer:
            writer.writestr(placeholder, "content")
        (self.directory / "in.zip").write_bytes(archive.getvalue().replace(placeholder.encode(), encoded_name))
        output_directory = self.directory / "out"
        result = self.run_file(
            self.write_job(
                build_step(
                    "UNZIP",
                    zipfilename=self.directory / "in.zip",
                    targetdirectory=output_directory,
                    createfolder=True,
                    success_condition="success_if_no_errors",
                )
            )
        )
        self.assert_equal_or_failed(
            result, [path.name for path in output_directory.glob("*")], [entry_name], r"in\.zip|UTF-8|encoding"
        )


class RunControlTest(FaultTestCase):
    def test_text_and_json_output_on_one_path_fail(self):
        """The run fails and names the file, as it does for two Text file outputs."""
        text_output = build_text_output()
        json_output = build_step(
            "JsonOutput",
            operation_type="writetofile",
            jsonBloc="data",
            nrRowsInBloc=0,
            file=text_output["file"],
            fields={"field": {"name": "id", "element": "id"}},
        )
        result = self.run_steps(build_id_grid([1, 2]), text_output, json_output | {"source": "step0"})
        self.assert_failed(result, r"out\.txt")

    def test_exclusive_holds_after_file_is_replaced(self):
        """--exclusive refuses a second run after an atomic save replaces the file (docs/guides/scheduling.md: --exclusive)."""
        path = self.write_transformation(build_id_grid([1]), build_delay("${DELAY}"), build_text_output(append=True))
        self.start_samovar("run", path, "--exclusive", "--param", "DELAY=60000")
        wait_until((self.directory / "out.txt").exists, "the first run has opened out.txt")
        shutil.copyfile(path, self.directory / "saved.ktr").replace(path)
        self.assert_failed(self.run_file(path, "--exclusive", "--param", "DELAY=0"), "already running")
