/** Builds the XML of small transformations for tests. */

export interface Step {
  name: string;
  type: string;
  /** The XML inside the step. */
  settings?: string;
}

export function escapeXml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Renders one XML element for each entry of `values`. */
export function renderTags(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([tag, value]) => `<${tag}>${escapeXml(String(value))}</${tag}>`)
    .join("");
}

/** Builds a linear transformation of `steps`. `infoXml` is appended to `<info>`, and `rootXml` to the root element. */
export function buildTransformation(steps: Step[], { infoXml = "", rootXml = "" } = {}): string {
  const hops = steps.slice(1).map(({ name }, index) => renderTags({ from: steps[index].name, to: name, enabled: "Y" }));
  const renderStep = ({ name, type, settings = "" }: Step, index: number) =>
    `<step>\n${renderTags({ name, type })}\n${settings}\n<GUI>${renderTags({ xloc: 64 + 160 * index, yloc: 96, draw: "Y" })}</GUI>\n</step>`;
  return [
    `<transformation>\n<info><name>test</name>${infoXml}</info>`,
    `<order>${hops.map((hop) => `<hop>${hop}</hop>`).join("\n")}</order>`,
    ...steps.map(renderStep),
    `${rootXml}</transformation>\n`,
  ].join("\n");
}

/** Each of `fieldSpecs` is `name` or `name:Type`. */
function renderFields(fieldSpecs: string[]): string {
  const renderField = ([name, type = "String"]: string[]) =>
    renderTags({ name, type, format: type === "Integer" ? "#" : "" });
  return `<fields>${fieldSpecs.map((fieldSpec) => `<field>${renderField(fieldSpec.split(":"))}</field>`).join("")}</fields>`;
}

export function buildDataGrid(name: string, columns: string[], rows: string[][]): Step {
  const lines = rows.map((row) => `<line>${row.map((item) => renderTags({ item })).join("")}</line>`);
  return { name, type: "DataGrid", settings: `${renderFields(columns)}<data>${lines.join("")}</data>` };
}

export function buildCsvInput(name: string, filename: string, columns: string[]): Step {
  return {
    name,
    type: "CsvInput",
    settings: renderTags({ filename, separator: ",", header: "Y" }) + renderFields(columns),
  };
}

/** Builds the steps "Generate" and "Number", which output the field `n` from 1 to `limit`. */
export function buildSequenceSteps(limit: number | string): Step[] {
  const sequenceSettings = renderTags({
    valuename: "n",
    use_counter: "Y",
    start_at: 1,
    increment_by: 1,
    max_value: 1e15,
  });
  return [
    { name: "Generate", type: "RowGenerator", settings: renderTags({ limit }) },
    { name: "Number", type: "Sequence", settings: sequenceSettings },
  ];
}

export function buildGreaterThanFilter(name: string, field: string, threshold: number): Step {
  const value = renderTags({ name: "constant", type: "Integer", text: threshold, isnull: "N" });
  const condition = `${renderTags({ leftvalue: field, function: ">" })}<value>${value}</value>`;
  return { name, type: "FilterRows", settings: `<compare><condition>${condition}</condition></compare>` };
}

/** Builds a job that runs `calls` in order, after its start entry. Each maps an entry's name to the file that it calls. */
export function buildJob(calls: Record<string, string>): string {
  const renderEntry = (settings: Record<string, string>, index: number) =>
    `<entry>${renderTags({ ...settings, draw: "Y", nr: 0, xloc: 64 + 160 * index, yloc: 96 })}</entry>`;
  const entries = [
    { name: "Start", type: "SPECIAL", start: "Y" },
    ...Object.entries(calls).map(([name, filename]) => ({
      name,
      type: filename.endsWith(".kjb") ? "JOB" : "TRANS",
      filename,
    })),
  ];
  const renderHop = ({ name }: { name: string }, index: number) => {
    const condition = { evaluation: "Y", unconditional: index === 0 ? "Y" : "N" };
    return `<hop>${renderTags({ from: entries[index].name, to: name, from_nr: 0, to_nr: 0, enabled: "Y", ...condition })}</hop>`;
  };
  const hops = entries.slice(1).map(renderHop);
  return `<job><name>job</name><entries>${entries.map(renderEntry).join("")}</entries><hops>${hops.join("")}</hops></job>`;
}
