"""Limits on the data files that a run reads."""

import gzip
import zipfile

from harness import MB, LimitTestCase, render_fields, render_single_row_case, render_source_case, requires_release_build

CSV_READER = render_source_case(
    "CsvInput", f"<filename>in</filename><separator>,</separator><header>Y</header>{render_fields('a')}"
)
JSON_READER = render_source_case("JsonInput", "<file><name>in</name></file>" + render_fields("a", "<path>$.a</path>"))
XML_READER = render_source_case(
    "getXMLData", "<file><name>in</name></file><loopxpath>/r</loopxpath>" + render_fields("a", "<xpath>.</xpath>")
)
WORKBOOK_READER = render_source_case("ExcelInput", "<file><name>in</name></file>" + render_fields("a"))


class DataLimitTest(LimitTestCase):
    def write_gzip(self, prefix, pattern, megabytes):
        """Concatenates gzip members, so one megabyte of `pattern` is compressed only once."""
        self.write_file("in", gzip.compress(prefix) + gzip.compress(pattern * (MB // len(pattern))) * megabytes)

    def write_zip(self, name, chunks):
        with zipfile.ZipFile(self.directory / "in", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            with archive.open(name, "w") as entry:
                entry.writelines(chunks)

    @requires_release_build
    def test_row_length(self):
        self.write_gzip(b"a\n", b"x", 8000)
        self.assert_run_fails("a row is longer than the limit of 128 MB", CSV_READER)

    @requires_release_build
    def test_unterminated_quote(self):
        self.write_gzip(b'a\n"', b"some text\n", 8000)
        self.assert_run_fails("limit of 128 MB", CSV_READER.replace("<header>", '<enclosure>"</enclosure><header>'))

    def test_column_count(self):
        self.write_file("in", "a," * 400_000 + "\n")
        self.assert_run_fails("limit of 100000 columns", CSV_READER)
        self.assert_command_fails("limit of 100000 columns", "fields", "in")

    @requires_release_build
    def test_max_column_count_is_accepted(self):
        self.write_file("in", ("a," * 99_999 + "a\n") * 2)
        exit_code, output = self.run_samovar("fields", "in")
        self.assertTrue(exit_code == 0 and "a_99999 " in output, output[-2000:])

    def test_json_depth(self):
        self.write_file("in", "[" * 10 * MB)
        self.assert_run_fails("limit of 500 levels", JSON_READER)

    @requires_release_build
    def test_json_size(self):
        self.write_gzip(b"[", b"0,", 8000)
        self.assert_run_fails("larger than the in-memory limit of 1 GB", JSON_READER, memory_limit_mb=3000)

    def test_xml_depth(self):
        self.write_file("in", "<r>" * 10 * MB)
        self.assert_run_fails("limit of 500 levels", XML_READER)

    @requires_release_build
    def test_xml_text(self):
        self.write_gzip(b"<r>", b"x", 8000)
        self.assert_run_fails("longer than the limit of 256 MB", XML_READER)

    @requires_release_build
    def test_xml_elements(self):
        self.write_gzip(b"<r>", b"<a/>", 8000)
        self.assert_run_fails("read it with a prune path", XML_READER, memory_limit_mb=6000)

    def test_xml_entities(self):
        entities = "".join(f'<!ENTITY e{index + 1} "{f"&e{index};" * 10}">' for index in range(20))
        self.write_file("in", f'<!DOCTYPE r [<!ENTITY e0 "0123456789">{entities}]><r>&e20;</r>')
        self.assert_run_fails("entity expansion exceeds the limit of 64 MB", XML_READER)

    def test_size_of_fully_loaded_file(self):
        with (self.directory / "in").open("wb") as sparse_file:
            sparse_file.truncate(8000 * MB)
        expected_error = "larger than the in-memory limit of 1 GB"
        file = "<file><name>in</name></file>"
        self.assert_run_fails(expected_error, render_source_case("PropertyInput", file + render_fields("a")))
        self.assert_run_fails(expected_error, render_source_case("LoadFileInput", file + render_fields("a")))
        calculation = "<field_name>b</field_name><calc_type>LOAD_FILE_CONTENT_BINARY</calc_type><field_a>a</field_a>"
        self.assert_run_fails(
            expected_error, render_single_row_case("in", "Calculator", f"<calculation>{calculation}</calculation>")
        )

    def test_decompressed_workbook_size(self):
        self.write_zip("xl/sharedStrings.xml", [b" " * MB] * 257)
        self.assert_run_fails("uncompressed workbook exceeds the limit of 256 MB", WORKBOOK_READER)

    def test_repeated_ods_rows_and_cells(self):
        def render_row(repeat_count, cells):
            return f'<table:table-row table:number-rows-repeated="{repeat_count}">{cells}</table:table-row>'

        def render_cell(repeat_count, text):
            type_attribute = ' office:value-type="string"' if text else ""
            return f'<table:table-cell table:number-columns-repeated="{repeat_count}"{type_attribute}><text:p>{text}</text:p></table:table-cell>'

        distant_cell_rows = render_row(6000, render_cell(1, "")) + render_row(
            1, render_cell(16_000, "") + render_cell(1, "a")
        )
        for rows_xml in (
            render_row(90, render_cell(1000, "a" * MB)),
            render_row(1, render_cell(1, "a")) + distant_cell_rows,
        ):
            self.write_zip("content.xml", [f'<table:table table:name="s">{rows_xml}</table:table>'.encode()])
            self.assert_run_fails("uncompressed workbook exceeds the limit of 256 MB", WORKBOOK_READER)

    @requires_release_build
    def test_unzip_compression_ratio(self):
        self.write_zip("zeros", [bytes(MB)] * 1025)
        entries = """<entry><name>start</name><type>SPECIAL</type><start>Y</start></entry>
            <entry><name>unzip</name><type>UNZIP</type><zipfilename>in</zipfilename>
            <targetdirectory>out</targetdirectory><createfolder>Y</createfolder></entry>"""
        hop = "<hop><from>start</from><to>unzip</to><unconditional>Y</unconditional></hop>"
        self.write_file("test.kjb", f"<job><entries>{entries}</entries><hops>{hop}</hops></job>")
        self.assert_command_fails("over 1 GB, and over 200 times its own size", "run", "test.kjb")
        self.assertEqual(list(self.directory.glob("out/*")), [])
