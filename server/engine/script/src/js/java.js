// Shared by all emulated Java classes: Rhino's argument conversions, and the checks against
// shared/src/steps/scripting/java_api.txt, which lists every member that a script may use.

const { UNBOX, defineHidden } = core;
const checkedMethods = new WeakSet();

function rejectUsage(description) {
  throw new Error(`${description} needs Java: add the line "use rhino"; to the script`);
}

/** Returns the members of `className`, or null if scripts cannot use the class. */
const listMembers = (className) => JSON.parse(host.listMembers(className));

function checkArity(description, { arities, isVariadic }, argumentCount) {
  if (!arities.includes(argumentCount) && !(isVariadic && argumentCount > arities[0])) {
    rejectUsage(`${description} with ${argumentCount} arguments`);
  }
}

/** Rhino reads `date.time` as `date.getTime()`, and assigns to it with `setTime`. */
function defineBeanProperty(owner, getterName) {
  const [, suffix] = /^(?:get|is)([A-Z]\w*)$/.exec(getterName) ?? [];
  const name = suffix?.replace(/^[A-Z](?![A-Z])/, (initial) => initial.toLowerCase());
  if (name === undefined || name in owner) return;
  Object.defineProperty(owner, name, {
    get() {
      return this[getterName]();
    },
    set(value) {
      this[`set${suffix}`](value);
    },
  });
}

/** Wraps each listed method of `className` in an arity check. `instance` has the instance methods. */
function publishMembers(className, instance, type = null) {
  for (const member of listMembers(className)) {
    const { name, isStatic, arities } = member;
    if (name === "new" || name === "*") continue;
    const owner = isStatic ? type : instance;
    const method = owner[name];
    if (method === undefined) throw new Error(`Internal error: ${className}.${name} is listed but not implemented`);
    if (arities.length === 0 || checkedMethods.has(method)) continue;
    const description = `${className}.${name}`;
    const checkedMethod = function (...values) {
      checkArity(description, member, values.length);
      return method.apply(this, values);
    };
    checkedMethods.add(checkedMethod);
    defineHidden(owner, { [name]: checkedMethod });
    if (!isStatic && arities.includes(0)) defineBeanProperty(owner, name);
  }
  return instance;
}

core.classes = new Map();

/** `types` maps the names of Java classes to their JavaScript implementations. */
function publishClasses(types) {
  for (const [className, type] of Object.entries(types)) {
    publishMembers(className, type.prototype, type);
    core.classes.set(className, type);
  }
}

/** Rhino's conversion to `int`: it truncates, and rejects out-of-range values. */
function toInt(value) {
  const number = value === null ? Number.NaN : Math.trunc(value);
  if (!(number >= -(2 ** 31) && number < 2 ** 31)) throw new TypeError(`cannot convert ${value} to a Java int`);
  return number | 0;
}

/** Rhino's conversion to a `String` parameter that must not be null. */
function toText(value) {
  if (value === null) throw new TypeError("a Java method got null where it needs a String");
  return String(value);
}

/** A `long` result beyond 2^53. It is a number to the script, and keeps all its digits for an Integer field. */
class LargeLong extends Number {
  constructor(bigInt) {
    super(Number(bigInt));
    this.bigInt = bigInt;
  }
  [UNBOX]() {
    return ["Integer", String(this.bigInt)];
  }
}
const fromLong = (bigInt) => (Number.isSafeInteger(Number(bigInt)) ? Number(bigInt) : new LargeLong(bigInt));

/** Java's `String.valueOf`. For a JavaScript number, Rhino chooses the overload that takes a double. */
function formatArgument(value) {
  if (Array.isArray(value)) return value.isCharArray ? String.fromCharCode(...value) : rejectUsage("an array as text");
  return typeof value === "number" ? host.doubleText(value) : String(value);
}

Object.assign(core, { rejectUsage, listMembers, checkArity, publishMembers, publishClasses });
Object.assign(core, { toInt, toText, fromLong, formatArgument });
/** Creates a class that has only the static `members`. */
core.createStaticClass = (members) => Object.assign(class {}, members);
core.LINE_SEPARATOR = host.getLineSeparator();
