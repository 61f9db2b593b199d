// The globals of the JavaScript step that are not written in Rust.

const { RowMeta, createVariableSpace, toJavaString, defineHidden, publishMembers } = core.load("rows");
const inputRowMeta = new RowMeta(moduleData.input);
const outputRowMeta = new RowMeta(moduleData.output);
const scriptTabs = new Map(moduleData.tabs);
const isMissing = (value) => value === null || value === undefined;
const transformation = publishMembers("Trans", {
  ...createVariableSpace(""),
  findDatabase,
  getRepository: () => null,
  getMetaStore: () => null,
  getServletPrintWriter: () => core.load("text").standardOutput,
});

function findDatabase(connectionName) {
  const properties = JSON.parse(host.connection(connectionName));
  if (!properties) return null;
  const [name, type, hostName, port, database, user, url] = properties.map((text) => () => toJavaString(text || null));
  return publishMembers("DatabaseMeta", {
    getName: name,
    getPluginId: type,
    getHostname: hostName,
    getDatabasePortNumberString: port,
    getDatabaseName: database,
    getUsername: user,
    getURL: url,
  });
}

const step = publishMembers("Step", {
  ...createVariableSpace(""),
  getStepname: () => toJavaString(host.stepName()),
  getTrans: () => transformation,
  getTransMeta: () => transformation,
  getCopy: () => Number(host.variable("Internal.Step.CopyNr")),
  getInputRowMeta: () => inputRowMeta,
  getOutputRowMeta: () => outputRowMeta,
  getLinesRead: () => host.count("r"),
  getLinesWritten: () => host.count("w"),
  getLinesRejected: () => host.count("e"),
  putRow: (_fields, row) => putRow(row),
});

defineHidden(globalThis, {
  SKIP_TRANSFORMATION: 1,
  ABORT_TRANSFORMATION: -1,
  ERROR_TRANSFORMATION: -2,
  CONTINUE_TRANSFORMATION: 0,
  _step_: step,
  _TransformationName_: host.documentName(),
  rowMeta: inputRowMeta,
  getInputRowMeta: () => inputRowMeta,
  getOutputRowMeta: () => outputRowMeta,
  getProcessCount: (counter) => host.count(String(counter).toLowerCase()),

  createRowCopy(size) {
    const row = host.currentRow();
    while (row.length < size) row.push(null);
    return row;
  },
  LoadScriptFromTab(...names) {
    for (const name of names.map(String)) {
      if (scriptTabs.has(name)) host.run(name, scriptTabs.get(name));
      else host.log("m", `LoadScriptFromTab: the step has no script named "${name}".`);
    }
  },
  indexOf(text, part, startIndex = 0) {
    return isMissing(text) || isMissing(part) || startIndex === null
      ? -1
      : String(text).indexOf(part, Math.round(startIndex));
  },
  str2RegExp(text, pattern) {
    if (isMissing(text) || isMissing(pattern)) return text === null || pattern === null ? null : undefined;
    const groups = JSON.parse(host.groups(text, pattern));
    return groups?.length ? groups.map(toJavaString) : null;
  },
  // Java's equals never matches a field's wrapper object, and neither does ===.
  decode(value, ...pairs) {
    if (pairs.length === 0) throw new Error("decode: expected at least 2 arguments");
    if (isMissing(value) || isMissing(pairs[0])) return value === null || pairs[0] === null ? null : undefined;
    for (let index = 0; index + 1 < pairs.length; index += 2) {
      if (pairs[index] === value) return pairs[index + 1];
    }
    return pairs.length % 2 ? pairs.at(-1) : value;
  },
});
