"""Limits on settings that would make a run use unbounded memory or time."""

from itertools import pairwise

from harness import (
    LimitTestCase,
    render_fields,
    render_grid,
    render_single_row_case,
    render_source_case,
    render_step,
    render_transformation,
    requires_release_build,
)


def render_output_settings(length):
    fields_xml = render_fields("a", f"<type>String</type><length>{length}</length>")
    return f"<separator>,</separator><file><name>/dev/null</name></file>{fields_xml}"


class RunLimitTest(LimitTestCase):
    def test_copies(self):
        self.assert_run_fails(
            "a number from 1 to 256", render_single_row_case("a", "Dummy", "<copies>2000000000</copies>")
        )

    def test_queues(self):
        steps = [render_step(index, "Dummy", f"<copies>{255 + index % 2}</copies>") for index in range(1000)]
        self.assert_run_fails("exceed the limit of 100000", render_transformation(steps, pairwise(range(1000))))

    def test_recursive_mapping(self):
        call_settings = "<filename>test.ktr</filename>"
        self.assert_run_fails("more than 64 deep", render_source_case("Mapping", call_settings))
        for copies in (2, 200):
            transformation = render_source_case("Mapping", f"{call_settings}<copies>{copies}</copies>")
            # That many steps use up to 1.4 GB, depending on how the threads are scheduled.
            self.assert_run_fails("20000 steps at once", transformation, memory_limit_mb=2048)

    @requires_release_build
    def test_regular_expression_time(self):
        pattern = r"<script>(a|aa)+\1b</script><matcher>a</matcher><resultfieldname>found</resultfieldname>"
        self.assert_run_fails("exceeds the backtracking limit", render_single_row_case("a" * 100, "RegexEval", pattern))

    def test_regular_expression_size(self):
        for pattern in ("((a{1000}){1000}){1000}", "(" * 100_000 + ")" * 100_000, "[" * 100_000 + "]" * 100_000):
            settings = f"<script>{pattern}</script><matcher>a</matcher><resultfieldname>found</resultfieldname>"
            self.assert_run_fails("is not a regular expression", render_single_row_case("a", "RegexEval", settings))

    def test_expressions(self):
        formula_template = "<formula><field_name>b</field_name><value_type>String</value_type><formula_string>{}</formula_string></formula>"
        for step_type, prefix in (("Formula", "("), ("Janino", "("), ("Janino", "!")):
            self.assert_run_fails(
                "nested more than 200 deep",
                render_single_row_case("a", step_type, formula_template.format(prefix * 1_000_000)),
            )
        self.assert_run_fails(
            "longer than 100000000 bytes",
            render_single_row_case("a", "Formula", formula_template.format("REPT([a]; 2000000000)")),
        )

    def test_paths(self):
        self.write_file("in", "<r/>")
        file = "<file><name>in</name></file>"
        for path in ("/r[" + "(" * 100_000, "/r" + "|/r" * 100_000):
            settings = f"{file}<loopxpath>{path}</loopxpath>{render_fields('a')}"
            self.assert_run_fails(
                "limit of 1000 tokens or 32 nested brackets", render_source_case("getXMLData", settings)
            )
        path = f"<path>$[?{'(' * 100_000}</path>"
        self.assert_run_fails(
            "more than 200 brackets", render_source_case("JsonInput", file + render_fields("a", path))
        )

    def test_max_xpath_size_is_accepted(self):
        self.write_file("in", "<r/>")
        for path in ("/r" + "[self::r" * 32 + "]" * 32, f"/r[{'-' * 990}1]", f"/r[1{'*1' * 490}]"):
            settings = f"<file><name>in</name></file><loopxpath>{path}</loopxpath>" + render_fields(
                "a", "<xpath>.</xpath>"
            )
            self.write_file("test.ktr", render_source_case("getXMLData", settings))
            self.assertEqual(self.run_samovar("run", "test.ktr")[0], 0)

    @requires_release_build
    def test_masks_and_numbers(self):
        for step_type in ("Number", "Date"):
            settings = f"<type>{step_type}</type><format>{'0' * 10_001}</format>"
            self.assert_run_fails(
                "limit of 10000 bytes",
                render_transformation([render_grid(0, "1", settings), render_step(1, "Dummy")], [(0, 1)]),
            )
        for number in ("1E999999999", "9" * 10_000_000):
            steps = [render_grid(0, number, "<type>BigNumber</type>"), render_step(1, "Dummy")]
            self.assert_run_fails("BigNumber", render_transformation(steps, [(0, 1)]))

    def test_padding(self):
        self.assert_run_fails(
            "above the limit of 1000000",
            render_single_row_case("a", "TextFileOutput", render_output_settings(2_000_000_000)),
        )

    @requires_release_build
    def test_max_padding_is_accepted(self):
        generator_step = render_step(
            0, "RowGenerator", "<limit>3000</limit>" + render_fields("a", "<type>String</type><nullif>x</nullif>")
        )
        self.write_file(
            "test.ktr",
            render_transformation(
                [generator_step, render_step(1, "TextFileOutput", render_output_settings(1_000_000))], [(0, 1)]
            ),
        )
        self.assertEqual(self.run_samovar("run", "test.ktr")[0], 0)

    def test_scripts(self):
        script_template = "<jsScripts><jsScript><jsScript_type>0</jsScript_type><jsScript_script>{}</jsScript_script></jsScript></jsScripts>"
        self.assert_run_fails(
            "stack", render_single_row_case("a", "ScriptValueMod", script_template.format("(function f() { f() })()"))
        )
        allocating_script = script_template.format("var all = []; while (true) all.push(new Uint8Array(10000000))")
        self.assert_run_fails(
            "memory", render_single_row_case("a", "ScriptValueMod", allocating_script), memory_limit_mb=1500
        )

    def test_preview_time(self):
        (self.directory / ".kettle").mkdir()
        self.write_file(".kettle/kettle.properties", "SAMOVAR_PREVIEW_SECONDS=1")
        self.write_file("test.ktr", render_single_row_case("a", "Delay", "<timeout>9999</timeout>"))
        self.assert_command_fails("the time limit has passed", "preview", "test.ktr", "work")
