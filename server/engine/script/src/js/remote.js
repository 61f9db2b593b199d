// Serves Kettle's functions and objects to a script that runs on Rhino, which refers to them by handle.

const { UNBOX, FieldMeta, NativeDate } = core.load("rows");
const { WRAPPER, JAVA_VALUE, OBJECT, FUNCTION } = moduleData;
const objectsByHandle = new Map();
let lastHandle = 0;
/** The `[name, source]` of each script that the current operation has loaded, for Rhino to run. */
const loadedScripts = [];
host.run = (name, source) => {
  loadedScripts.push([name, source]);
};

/** In the order of Java's `Bridge.Operation`. */
const operations = [
  () =>
    Object.getOwnPropertyNames(globalThis)
      .filter((name) => !core.standardGlobalNames.has(name))
      .map((name) => [name, globalThis[name]]),
  (object, name) => object[name],
  (method, receiver, values) => method.apply(receiver, values),
  (object, isNumber) => (isNumber ? Number(object) : String(object)),
  () => [globalThis.row, core.listRowValues()],
];

core.remote = {
  runOperation(index, values, releasedHandles) {
    for (const handle of releasedHandles) objectsByHandle.delete(handle);
    return operations[index](...values);
  },
  takeLoadedScripts: () => loadedScripts.splice(0),
  getObject: (handle) => objectsByHandle.get(handle),
  createDate: (millis) => new Date(millis),
  /** Returns `[tag]` for an object that is sent by value, and `[tag, handle]` for any other. */
  exportObject(object) {
    if (object instanceof NativeDate || (UNBOX in object && !(object instanceof FieldMeta))) return [JAVA_VALUE];
    if (object instanceof String || object instanceof Number || object instanceof Boolean) return [WRAPPER];
    lastHandle = (lastHandle + 1) | 0;
    objectsByHandle.set(lastHandle, object);
    return [typeof object === "function" ? FUNCTION : OBJECT, lastHandle];
  },
};
