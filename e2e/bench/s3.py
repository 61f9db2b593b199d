"""Streams a CSV file to, from and within a local S3 server, and fails if a run exceeds the memory limit.

The default number of rows makes a file of 5 GB. The server stores two copies in the temporary directory.
"""

import sys
import tempfile
from pathlib import Path

from builder import TransformationBuilder, build_fields, parse_layout
from measure import parse_arguments, set_kettle_variables, time_transformation
from servers import serve_s3

ROW_BYTES = 1000
MAX_PEAK_MEGABYTES = 256
FIELDS = build_fields(*parse_layout("text:String"))


def add_output(builder: TransformationBuilder, key: str) -> TransformationBuilder:
    return builder.add_step("S3FileOutputPlugin", file={"name": f"s3://bucket/{key}"}, separator=",", format="UNIX")


def build_reader() -> TransformationBuilder:
    return TransformationBuilder().add_step(
        "S3CSVINPUT", bucket="bucket", filename="source", separator=",", fields=FIELDS
    )


def main() -> int:
    args = parse_arguments(__doc__, default_row_count=5_000_000)
    args.runs = 1
    constant = build_fields({"name": "text", "type": "String", "nullif": "x" * (ROW_BYTES - 1)})
    generator = TransformationBuilder().add_step("RowGenerator", limit=args.rows, fields=constant)
    cases = {
        "write": add_output(generator, "source"),
        "read": build_reader(),
        "read and write": add_output(build_reader(), "copy"),
    }
    file_megabytes = args.rows * ROW_BYTES / 1e6
    peak_megabytes = 0
    print(f"{f'{file_megabytes:.0f} MB':16} {'seconds':>8} {'MB/s':>8} {'peak MB':>8}")
    with tempfile.TemporaryDirectory() as directory, serve_s3() as variables:
        set_kettle_variables(Path(directory), variables)
        for name, builder in cases.items():
            timing = time_transformation(args, builder, Path(directory) / "s3.ktr")
            peak_megabytes = max(peak_megabytes, timing.peak_megabytes)
            print(f"{name:16} {timing.seconds:8.1f} {file_megabytes / timing.seconds:8.0f} {timing.peak_megabytes:8}")
    return int(peak_megabytes >= MAX_PEAK_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
