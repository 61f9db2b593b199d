// The globals of every script, and the functions through which Rust boxes and unboxes Java objects.
//
// Each file in this directory is the body of a function with three parameters: `host` (the primitives in ../builtins),
// `core` (the exports of all modules) and `moduleData` (from the caller that loads the module; for this file, the
// global name of `core`).

const NativeDate = Date;
const loadedModules = new Set();
/** Key of the method that converts an object for Rust, to a primitive or to `[kettleType, content]`. */
const UNBOX = Symbol("unbox");
/** Key of a property that is true on Java's boxed numbers. */
const BOXED_NUMBER = Symbol("boxed number");

function load(name, data) {
  if (!loadedModules.has(name)) {
    loadedModules.add(name);
    host.module(name)(host, core, data);
  }
  return core;
}

/** Defines `properties` on `owner` as non-enumerable. */
function defineHidden(owner, properties) {
  for (const name of Reflect.ownKeys(properties)) {
    Object.defineProperty(owner, name, { value: properties[name], writable: true, configurable: true });
  }
}

/** Defines the global `name`, initialized by `createValue` on first read. */
function defineLazyGlobal(name, createValue) {
  const set = (value) => defineHidden(globalThis, { [name]: value });
  const get = () => {
    set(createValue());
    return globalThis[name];
  };
  Object.defineProperty(globalThis, name, { get, set, configurable: true });
}

const boxes = {
  String: (text) => load("text").createJavaString(text),
  Integer: (bigInt) => new (load("numbers").Long)(bigInt),
  Number: (number) => new (load("numbers").Double)(number),
  BigNumber: (digits) => new (load("numbers").BigDecimal)(digits),
  Date: (millis) => new (load("dates").JavaDate)(millis),
  Timestamp: (millis, nanos) => new (load("dates").Timestamp)(millis, nanos),
  SqlDate: (millis) => new (load("dates").SqlDate)(millis),
  SqlTime: (millis) => new (load("dates").SqlTime)(millis),
  Binary: (bytes) => bytes,
};

function unbox(object, targetType) {
  if (object[UNBOX]) return object[UNBOX](targetType);
  if (object instanceof NativeDate) return ["Date", object.getTime()];
  if (Array.isArray(object)) return object.every(Number.isInteger) ? ["Binary", object] : object;
  return object.valueOf();
}

Object.assign(core, { host, UNBOX, BOXED_NUMBER, NativeDate, load, defineHidden, defineLazyGlobal, unbox });
core.box = (typeName, content, nanos) => boxes[typeName](content, nanos);
/** Wraps `text` as the `String` result of a Java method. Null and undefined become null. */
core.toJavaString = (text) => (text === null || text === undefined ? null : boxes.String(text));
Object.defineProperty(globalThis, moduleData, { value: core });

load("rhino");
defineLazyGlobal("Date", () => load("local-time").LocalDate);
defineLazyGlobal("Packages", () => load("packages").createPackageProxy(""));
for (const root of ["java", "javax", "org", "com", "net", "edu"])
  defineLazyGlobal(root, () => load("packages").createPackageProxy(root));
core.standardGlobalNames = new Set(Object.getOwnPropertyNames(globalThis));
