// The globals of a job's script.

const { RowMeta, GETTERS, createVariableSpace, defineLazyGlobal, toJavaString, publishClasses, publishMembers } =
  core.load("rows");
const counters = moduleData.numbers;
const createArrayList = (values) => new (core.load("collections").ArrayList)(values);

/** Kettle's RowMetaAndData. */
class ResultRow {
  constructor(schema, batchIndex, rowIndex) {
    Object.assign(this, { schema, batchIndex, rowIndex });
  }
  getRowMeta() {
    return this.schema;
  }
  getData() {
    return host.resultRow(this.batchIndex, this.rowIndex);
  }
  size() {
    return this.schema.size();
  }
}
for (const [name, type] of Object.entries(GETTERS)) {
  ResultRow.prototype[name] = function (field, defaultValue = null) {
    const index = typeof field === "number" ? field : this.schema.indexOfValue(field);
    if (!this.schema.getValueMeta(index)) throw new Error(`the result rows have no field "${field}"`);
    const value = this.schema[name](this.getData(), index);
    if (value === null) return type === "String" ? toJavaString(defaultValue) : defaultValue;
    // With a default, the result is a primitive.
    if (defaultValue === null || !(type === "Integer" || type === "Number")) return value;
    return type === "Integer" ? value.longValue() : value.doubleValue();
  };
}
publishClasses({ ResultRow });

let resultRows;
function getRows() {
  resultRows ??= createArrayList(
    moduleData.batches.flatMap(([length, fields], batchIndex) => {
      const schema = new RowMeta(fields);
      return Array.from({ length }, (_, rowIndex) => new ResultRow(schema, batchIndex, rowIndex));
    }),
  );
  return resultRows;
}

function createResultFile(url) {
  const name = { getBaseName: () => toJavaString(url.split("/").pop()), toString: () => url };
  return { getFile: () => ({ getName: () => name, toString: () => url }) };
}

function mapResultFiles() {
  const files = new (core.load("collections").LinkedHashMap)();
  for (const url of moduleData.files) files.put(url, createResultFile(url));
  return files;
}

const job = publishMembers("Job", {
  ...createVariableSpace("p"),
  getJobname: () => toJavaString(host.documentName()),
  getJobMeta: () => job,
  getMetaStore: () => null,
});

Object.assign(globalThis, counters, {
  is_windows: moduleData.isWindows,
  parent_job: job,
  _entry_: publishMembers("JobEntry", {
    ...createVariableSpace(""),
    getName: () => toJavaString(host.stepName()),
    getParentJob: () => job,
  }),
  previous_result: publishMembers("Result", {
    getRows,
    getResult: () => moduleData.success,
    getResultFiles: mapResultFiles,
    getResultFilesList: () => createArrayList(moduleData.files.map(createResultFile)),
    getEntryNr: () => counters.nr,
    getNrErrors: () => counters.errors,
    getNrLinesInput: () => counters.lines_input,
    getNrLinesOutput: () => counters.lines_output,
    getNrLinesUpdated: () => counters.lines_updated,
    getNrLinesRejected: () => counters.lines_rejected,
    getNrLinesRead: () => counters.lines_read,
    getNrLinesWritten: () => counters.lines_written,
    getNrFilesRetrieved: () => counters.files_retrieved,
    getExitStatus: () => counters.exit_status,
    getLogText: () => toJavaString(host.getPreviousLog()),
  }),
});
defineLazyGlobal("rows", () => getRows().toArray());
