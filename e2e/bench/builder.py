"""Builds transformations from plain dictionaries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from xml.sax.saxutils import escape

Settings = Mapping[str, object]
DATE_TIME_MASK = "yyyy-MM-dd HH:mm:ss"


def render_xml(tag: str, value: object) -> str:
    """Renders a list as repeated `tag` elements, a mapping as child elements, and a bool as Y or N."""
    if isinstance(value, list):
        return "".join(render_xml(tag, item) for item in value)
    if isinstance(value, Mapping):
        content = "".join(render_xml(key, item) for key, item in value.items())
    else:
        content = "NY"[value] if isinstance(value, bool) else escape(str(value))
    return f"<{tag}>{content}</{tag}>"


def build_fields(*items: Settings) -> Settings:
    return {"field": list(items)}


def build_named_fields(*names: str) -> Settings:
    return build_fields(*({"name": name} for name in names))


def parse_layout(layout: str, **extra_settings: object) -> list[Settings]:
    """Parses `layout`, a semicolon-separated list of `name:Type:mask` items, into field settings."""
    items = (item.strip().split(":", 2) for item in layout.split(";"))
    return [dict(zip(("name", "type", "format"), item, strict=False)) | extra_settings for item in items]


def build_condition(field: str, function: str, value_type: str, text: str) -> Settings:
    value = {"name": "constant", "type": value_type, "text": text, "isnull": False}
    return {"condition": {"negated": False, "leftvalue": field, "function": function, "value": value}}


class TransformationBuilder:
    """A transformation. Each step gets a hop from the previous step, unless `predecessors` is set."""

    def __init__(self) -> None:
        self.steps: list[Settings] = []
        self.hops: list[Settings] = []
        self.sections: dict[str, object] = {}

    def add_step(
        self, step_type: str, name: str = "", predecessors: list[str] | None = None, **settings: object
    ) -> TransformationBuilder:
        name = name or f"{step_type} {len(self.steps) + 1}"
        source_names = [step["name"] for step in self.steps[-1:]] if predecessors is None else predecessors
        self.hops += [{"from": source, "to": name, "enabled": True} for source in source_names]
        position = {"xloc": 96 + 176 * (len(self.steps) % 25), "yloc": 96 + 128 * (len(self.steps) // 25), "draw": True}
        self.steps.append({"name": name, "type": step_type, "copies": 1} | settings | {"GUI": position})
        return self

    def add_csv_input(
        self, file: str, layout: str | Sequence[Settings], name: str = "read", **settings: object
    ) -> TransformationBuilder:
        fields = parse_layout(layout) if isinstance(layout, str) else layout
        defaults = {
            "separator": ",",
            "enclosure": '"',
            "header": True,
            "encoding": "UTF-8",
            "fields": build_fields(*fields),
        }
        return self.add_step("CsvInput", name, [], filename=f"${{DATA}}/{file}", **(defaults | settings))

    def add_text_output(self, **settings: object) -> TransformationBuilder:
        defaults = {"separator": ",", "enclosure": '"', "header": True, "format": "UNIX", "encoding": "UTF-8"}
        defaults |= {"enclosure_fix_disabled": False}
        file = {"name": "${DATA}/out", "extention": "csv"}
        return self.add_step("TextFileOutput", "write", None, **(defaults | {"file": file} | settings))

    def add_error_handler(self, source: str) -> TransformationBuilder:
        handling = {"source_step": source, "target_step": "rejected", "is_enabled": True}
        self.sections["step_error_handling"] = {"error": handling | {"descriptions_valuename": "error"}}
        return self.add_step("Dummy", "rejected", [source])

    def add_connection(self, database_kind: str) -> TransformationBuilder:
        """Adds the connection `db`, which uses the variables that `servers.recreate_database` returns."""
        prefix, type_code = ("PG", "POSTGRESQL") if database_kind == "postgres" else ("MYSQL", "MYSQL")
        variable_suffixes = {"server": "HOST", "port": "PORT", "database": "DATABASE", "username": "USER"}
        endpoint = {tag: f"${{{prefix}_{suffix}}}" for tag, suffix in variable_suffixes.items()}
        self.sections["connection"] = {"name": "db", "type": type_code, "access": "Native"} | endpoint
        return self

    def list_step_types(self) -> set[object]:
        return {step["type"] for step in self.steps}

    def __str__(self) -> str:
        sections = {"info": {"name": "benchmark"}, "order": {"hop": self.hops}, "step": self.steps} | self.sections
        return render_xml("transformation", sections)
