"""Regressions in the `merge`, `diff` and `check` commands."""

from __future__ import annotations

import random
import re

from harness import FaultTestCase, Settings, build_grid, build_step

SECRET = "s3cr3tValue"


def build_filter(function: str, text: str) -> Settings:
    value = {"name": "constant", "type": "String", "text": text, "isnull": False}
    return build_step(
        "FilterRows",
        compare={"condition": {"negated": False, "leftvalue": "status", "function": function, "value": value}},
    )


class ReviewTestCase(FaultTestCase):
    def write_version(self, name: str, *steps: Settings, connection: Settings | None = None) -> str:
        self.write_transformation(*steps, connection=connection).rename(self.directory / name)
        return name

    def merge_versions(self, base: list[Settings], ours: list[Settings], theirs: list[Settings]) -> str | None:
        """Returns the merged XML, or None on a conflict."""
        names = [self.write_version(f"{index}.ktr", *steps) for index, steps in enumerate((base, ours, theirs))]
        result = self.run_samovar("merge", *names)
        self.assertIn(result.exit_code, (0, 1), result.log)
        return None if result.exit_code else (self.directory / names[1]).read_text()


class MergeTest(ReviewTestCase):
    def test_grid_cells_are_positional(self) -> None:
        """Edits to two different cells of one Data grid row are both applied, each in its own column."""
        generator = random.Random(1)
        for _ in range(40):
            base = ["key", *generator.choices("YN", k=4)]
            ours = base[:]
            theirs = base[:]
            expected = base[:]
            for version, index in zip((ours, theirs), generator.sample(range(1, 5), 2)):
                version[index] = expected[index] = "NY"[base[index] == "N"]
            grids = [
                [build_grid("k:String a:String b:String c:String d:String", [row])] for row in (base, ours, theirs)
            ]
            self.assertEqual(re.findall("<item>(.*?)<", self.merge_versions(*grids) or ""), expected)

    def test_added_row_follows_reordered_columns(self) -> None:
        """One side swaps two columns and the other adds a row: the row is swapped too, or the merge conflicts."""
        merged = self.merge_versions(
            [build_grid("first:String last:String", [["Al", "Ng"]])],
            [build_grid("last:String first:String", [["Ng", "Al"]])],
            [build_grid("first:String last:String", [["Al", "Ng"], ["Cy", "Wu"]])],
        )
        if merged is not None:
            self.assertEqual(re.findall("<item>(.*?)<", merged), ["Ng", "Al", "Wu", "Cy"])

    def test_one_comparison_edited_on_both_sides_conflicts(self) -> None:
        """`<> paid` and `= open` must not merge into `<> open`, which neither side wrote."""
        source = build_grid("status:String", [["paid"]])
        self.assertIsNone(
            self.merge_versions(
                [source, build_filter("=", "paid")],
                [source, build_filter("<>", "paid")],
                [source, build_filter("=", "open")],
            )
        )

    def test_merge_that_introduces_an_error_is_reported(self) -> None:
        """One side renames a field and the other starts to use it: the use is renamed, or the merge conflicts."""
        sort = build_step("SortRows", fields={"field": {"name": "id", "ascending": True}})
        merged = self.merge_versions(
            [build_grid("id:Integer", [[1]])],
            [build_grid("key:Integer", [[1]])],
            [build_grid("id:Integer", [[1]]), sort],
        )
        if merged is not None:
            self.assertEqual(self.run_samovar("check", "1.ktr").exit_code, 0)


class SecretTest(ReviewTestCase):
    def assert_secret_is_masked(self, step: Settings, connection: Settings | None = None) -> None:
        before = self.write_version("before.ktr", build_step("Dummy"))
        after = "after.ktr"
        self.write_version(after, step, connection=connection)
        for output_format in ("text", "json", "markdown", "html"):
            result = self.run_samovar("diff", before, after, "--format", output_format)
            self.assertEqual(result.exit_code, 1, result.log)
            self.assertNotIn(SECRET, result.log)
        self.assertNotIn(SECRET, self.run_samovar("show", after).log)

    def test_password_in_jdbc_url(self) -> None:
        """Passwords in each vendor's URL syntax are masked completely."""
        for url in (
            f"jdbc:oracle:thin:etl/{SECRET}@db:1521:xe",
            f"jdbc:sqlserver://db;user=etl;password=Ab&{SECRET};x=1",
        ):
            with self.subTest(url=url):
                self.assert_secret_is_masked(
                    build_step("Dummy"),
                    {
                        "name": "db",
                        "type": "GENERIC",
                        "access": "Native",
                        "attributes": {"attribute": {"code": "CUSTOM_URL", "attribute": url}},
                    },
                )

    def test_password_with_slash_in_file_url(self) -> None:
        self.assert_secret_is_masked(build_step("CsvInput", filename=f"smb://etl:{SECRET}/x9@files/a.csv"))

    def test_grid_column_named_password(self) -> None:
        self.assert_secret_is_masked(build_grid("password:String", [[SECRET]]))


class CheckTest(ReviewTestCase):
    def test_unsupported_step_is_reported(self) -> None:
        """`check` and the canvas warn about a step that a run would refuse."""
        result = self.run_samovar(
            "check", self.write_transformation(build_grid("id:Integer", [[1]]), build_step("NoSuchPlugin"))
        )
        self.assertIn("NoSuchPlugin", result.log)
