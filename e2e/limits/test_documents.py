"""Limits on untrusted Kettle files, mainly in the commands that only analyze them."""

from itertools import pairwise

from harness import (
    MB,
    LimitTestCase,
    render_fields,
    render_grid,
    render_step,
    render_transformation,
    requires_release_build,
)

MAX_STEP_COUNT = 5000


def build_linear_hops(step_count):
    return pairwise(range(step_count))


class RejectedDocumentTest(LimitTestCase):
    def assert_all_commands_fail(self, expected_error, document=None):
        if document:
            self.write_file("test.ktr", document)
        for arguments in (["check", "."], ["diff", "test.ktr", "test.ktr"], ["run", "test.ktr"]):
            self.assert_command_fails(expected_error, *arguments)

    def test_size(self):
        self.assert_all_commands_fail("larger than the limit of 64 MB", render_transformation([" " * 64 * MB]))

    def test_symlink_to_dev_zero(self):
        (self.directory / "test.ktr").symlink_to("/dev/zero")
        self.assert_all_commands_fail("larger than the limit of 64 MB")

    def test_depth(self):
        self.assert_all_commands_fail("nested more than 200 deep", render_transformation(["<a>" * 1_000_000]))

    @requires_release_build
    def test_elements(self):
        self.assert_all_commands_fail("limit of 3000000 elements", render_transformation(["<a/>" * 15_000_000]))

    def test_steps(self):
        self.assert_all_commands_fail("limit of 5000 steps", render_transformation(["<step/>" * (MAX_STEP_COUNT + 1)]))

    def test_hops(self):
        self.assert_all_commands_fail("limit of 10000 hops", render_transformation([], [("a", "b")] * 10_001))

    def test_entities(self):
        doctype = '<!DOCTYPE transformation [<!ENTITY a "a"><!ENTITY b "&a;&a;">]>'
        self.assert_all_commands_fail(
            "undefined entity", doctype + render_transformation([render_step("&b;", "Dummy")])
        )


@requires_release_build
class AcceptedDocumentTest(LimitTestCase):
    """Worst-case files that are within the limits."""

    def assert_is_analyzed(self, document, expected_diagnostic=""):
        self.write_file("test.ktr", document)
        self.write_file("other.ktr", document.replace("</name>", "x</name>"))
        exit_code, output = self.run_samovar("check", "test.ktr")
        self.assertTrue(exit_code < 2 and "unreadable" not in output and expected_diagnostic in output, output[-2000:])
        self.assertEqual(self.run_samovar("diff", "test.ktr", "other.ktr", "--format", "html")[0], 1)
        self.assertEqual(self.run_samovar("support", "test.ktr")[0], 0)

    def test_max_step_count(self):
        self.assert_is_analyzed(
            render_transformation(
                [render_step(index, "Dummy") for index in range(MAX_STEP_COUNT)], build_linear_hops(MAX_STEP_COUNT)
            )
        )

    def test_dangling_hops(self):
        hops = [(f"missing step {index}", index) for index in range(2 * MAX_STEP_COUNT)]
        self.assert_is_analyzed(
            render_transformation(
                [render_step(f"present step {index}", "Dummy") for index in range(MAX_STEP_COUNT)], hops
            ),
            "dangling-hop",
        )

    def test_exponential_field_growth(self):
        steps = [render_grid(0, "a")]
        hops = []
        for index in range(1, 60):
            steps += [render_step(f"side {index}", "Dummy"), render_step(index, "JoinRows")]
            hops += [(index - 1, f"side {index}"), (index - 1, index), (f"side {index}", index)]
        self.assert_is_analyzed(render_transformation(steps, hops), "limit of 1000000 fields")

    def test_a_wide_row_through_many_steps(self):
        steps = [render_step(0, "DataGrid", render_fields(range(20_000)))] + [
            render_step(index, "Dummy") for index in range(1, MAX_STEP_COUNT)
        ]
        self.assert_is_analyzed(
            render_transformation(steps, build_linear_hops(MAX_STEP_COUNT)), "limit of 1000000 fields"
        )

    def test_duplicate_field_names(self):
        self.assert_is_analyzed(render_transformation([render_step(0, "DataGrid", render_fields("a" * 50_000))]))

    def test_missing_fields(self):
        present_fields, missing_fields = (
            render_fields(f"{prefix} field {index}" for index in range(20_000)) for prefix in ("present", "missing")
        )
        self.assert_is_analyzed(
            render_transformation(
                [render_step(0, "DataGrid", present_fields), render_step(1, "SortRows", missing_fields)],
                build_linear_hops(2),
            ),
            "unknown-field",
        )

    def test_long_names(self):
        steps = [
            render_step(0, "DataGrid", render_fields(["a" * MB])),
            render_step(1, "SortRows", render_fields(["b" * MB])),
        ]
        self.assert_is_analyzed(render_transformation(steps, build_linear_hops(2)), "unknown-field")

    def test_exponential_variable_expansion(self):
        render_parameter = "<parameter><name>v{}</name><default_value>{}</default_value></parameter>".format
        parameters = "".join(render_parameter(index, f"${{v{index + 1}}}" * 2) for index in range(45))
        steps = [
            render_step(index, "TableInput", "<sql>${v0}</sql><variables_active>Y</variables_active>")
            for index in range(300)
        ]
        self.assert_is_analyzed(render_transformation(steps, info=f"<parameters>{parameters}</parameters>"))

    def test_max_condition_depth(self):
        condition = "<condition><conditions>" * 95 + "</conditions></condition>" * 95
        self.assert_is_analyzed(
            render_transformation(
                [render_grid(0, "a"), render_step(1, "FilterRows", f"<compare>{condition}</compare>")],
                build_linear_hops(2),
            )
        )

    def test_long_scripts(self):
        sql = "(select a\n" * 200_000
        self.assert_is_analyzed(render_transformation([render_step(0, "TableInput", f"<sql>{sql}</sql>")]))
