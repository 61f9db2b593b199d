"""Data loss, unbounded growth, and problems that `check` and `support` must report before a run."""

from __future__ import annotations

import json
import shutil
import subprocess
from pathlib import Path

from harness import (
    FaultTestCase,
    Settings,
    build_delay,
    build_grid,
    build_id_grid,
    build_step,
    build_table_output,
    build_text_output,
)

INPUTS = Path(__file__).resolve().parent / "inputs"


def build_csv_input(filename: str, *fields: Settings) -> Settings:
    return build_step(
        "CsvInput", filename=filename, separator=",", enclosure='"', header=False, fields={"field": list(fields)}
    )


class DataLossTest(FaultTestCase):
    def test_truncate_keeps_rows_of_another_step(self) -> None:
        """A truncating Table output does not delete rows that another step of the same run wrote."""
        database = self.create_database("postgres", "create table target (id int); insert into target values (0)")
        result = self.run_steps(
            build_id_grid(range(1, 1001)),
            build_table_output("target"),
            build_id_grid([1001]) | {"source": None},
            build_delay(1000),
            build_table_output("target", truncate=True),
            connection=database.build_connection(),
        )
        self.assert_equal_or_failed(result, database.query_value("select count(*) from target"), "1001", "truncat")

    def test_appending_to_the_input_file_ends(self) -> None:
        """The reader stops at the length that the file had when it was opened, or the run is refused."""
        path = self.directory / "out.txt"
        path.write_text("".join(f"{index:030}\n" for index in range(300_000)))
        result = self.run_samovar(
            "run",
            self.write_transformation(
                build_csv_input("out.txt", {"name": "text", "type": "String"}), build_text_output(append=True)
            ),
            "--timeout",
            "5",
        )
        self.assert_equal_or_failed(result, path.stat().st_size, 2 * 300_000 * 31, "same file|both read|is read")

    def test_renamed_script_field_still_runs(self) -> None:
        path = Path(shutil.copyfile(INPUTS / "rename/script-output-field.ktr", self.directory / "case.ktr"))
        self.assert_succeeded(self.run_samovar("edit", "rename-field", "total", "sum", path))
        self.assert_succeeded(self.run_file(path))


class GrowthTest(FaultTestCase):
    def measure_run(self, path: Path, *arguments: str) -> tuple[float, int]:
        """Returns the CPU seconds and the peak resident megabytes of a successful run."""
        process = subprocess.run(
            ["/usr/bin/time", "-f", "%U %S %M", self.binary, "run", path, "--timeout", "40", *arguments],
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(process.returncode, 0, process.stderr)
        user_seconds, system_seconds, peak_kilobytes = process.stderr.split()[-3:]
        return float(user_seconds) + float(system_seconds), int(peak_kilobytes) // 1024

    def test_sort_does_not_copy_a_shared_value_for_each_row(self) -> None:
        """Rows parsed from one 240 kB response all carry that response; sorting them stays near the memory limit."""
        body = json.dumps({"data": [{"id": index, "name": f"name-{index:030}"} for index in range(4000)]})
        path = self.write_transformation(
            build_grid("body:String", [[body]]),
            build_step(
                "JsonInput",
                IsInFields=True,
                valueField="body",
                fields={"field": {"name": "id", "path": "$.data[*].id", "type": "Integer"}},
            ),
            build_step("SortRows", fields={"field": {"name": "id", "ascending": False}}),
            build_step("Dummy"),
        )
        self.assertLess(self.measure_run(path, "--memory", "64MB")[1], 256)

    def test_parent_xpath_is_linear(self) -> None:
        """A field with the path `../batch` costs about as much as a child field."""
        (self.directory / "in.xml").write_text("<r><batch>7</batch>" + "<e><id>1</id></e>" * 15_000 + "</r>")

        def measure_xpath(xpath: str) -> float:
            return self.measure_run(
                self.write_transformation(
                    build_step(
                        "getXMLData",
                        file={"name": "in.xml", "filemask": "", "file_required": True},
                        loopxpath="/r/e",
                        fields={"field": {"name": "value", "xpath": xpath, "type": "String"}},
                    )
                )
            )[0]

        self.assertLess(measure_xpath("../batch"), 10 * measure_xpath("id") + 0.3)


class DiagnosticsTest(FaultTestCase):
    def list_diagnostics(self, path: Path) -> str:
        (file,) = json.loads(self.run_samovar("check", path, "--format", "json").log)["files"]
        return json.dumps(file["diagnostics"], ensure_ascii=False)

    def test_unparsable_filter_constant_is_reported(self) -> None:
        """A constant that is not of its declared type becomes null, so the filter passes all rows or none."""
        value = {"name": "constant", "type": "Integer", "text": "8x", "isnull": False}
        condition = {"negated": False, "leftvalue": "id", "function": ">", "value": value}
        path = self.write_transformation(
            build_id_grid([1, 9]), build_step("FilterRows", compare={"condition": condition})
        )
        self.assertIn("8x", self.list_diagnostics(path))

    def test_missing_called_file_is_reported(self) -> None:
        path = self.write_job(
            build_step(
                "TRANS", specification_method="filename", filename="${Internal.Entry.Current.Directory}/nosuch.ktr"
            )
        )
        self.assertIn("nosuch.ktr", self.list_diagnostics(path))

    def test_windows_path_is_not_called_runnable(self) -> None:
        """On Linux, a drive-letter path with no mapping is a blocker."""
        path = self.write_transformation(build_csv_input("C:\\data\\in.csv", {"name": "text", "type": "String"}))
        self.assertFalse(json.loads(self.run_samovar("support", path, "--format", "json").log)["files"][0]["runs"])
