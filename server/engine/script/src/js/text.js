// java.lang.String, StringBuilder, System and UUID.

const { UNBOX, defineHidden, publishClasses, publishMembers, rejectUsage, toInt, toText, formatArgument } =
  core.load("java");
const nativeMethods = String.prototype;
const createJavaString = (value) => new JavaString(value);
const isBlank = (value, index) => value.charCodeAt(index) <= 32;
/** A number selects the overload that takes a character. */
const toSearchText = (value) => (typeof value === "number" ? String.fromCodePoint(toInt(value)) : toText(value));

function checkRange(value, start, end) {
  if (start < 0 || end > value.length || start > end) {
    throw new RangeError(`range ${start} to ${end} is outside a string of ${value.length} characters`);
  }
}

function compareTexts(left, right) {
  for (let index = 0; index < left.length && index < right.length; index++) {
    if (left[index] !== right[index]) return left.charCodeAt(index) - right.charCodeAt(index);
  }
  return left.length - right.length;
}

/** Folds case like `compareToIgnoreCase`: each code unit separately, to upper case and then to lower case. */
function foldCase(value) {
  const foldUnit = (unit) => (unit.toUpperCase().length === 1 ? unit.toUpperCase() : unit).toLowerCase()[0];
  return value.split("").map(foldUnit).join("");
}

function checkCaseLocale(locale) {
  if (/^(tr|az|lt)(_|$)/.test(locale?.code || host.getLanguage())) rejectUsage("changing case in this locale");
}

class JavaString {
  #value;

  constructor(value = "", encoding = null) {
    const isBytes = Array.isArray(value) && !value.isCharArray;
    this.#value = isBytes ? host.decode(value, encoding) : Array.isArray(value) ? formatArgument(value) : String(value);
  }
  static valueOf(value) {
    return createJavaString(formatArgument(value));
  }
  static format(...parameters) {
    return createJavaString(core.load("formatter").formatText(...parameters));
  }
  static join(separator, ...parts) {
    const isCollection = parts.length === 1 && (Array.isArray(parts[0]) || parts[0].toArray);
    return createJavaString((isCollection ? [...parts[0]] : parts).map(String).join(separator));
  }
  [UNBOX]() {
    return this.#value;
  }
  [Symbol.toPrimitive]() {
    return this.#value;
  }
  toString() {
    return this;
  }
  intern() {
    return this;
  }
  valueOf() {
    return this.#value;
  }
  toJSON() {
    return this.#value;
  }
  length() {
    return this.#value.length;
  }
  isEmpty() {
    return this.#value === "";
  }
  charAt(index) {
    checkRange(this.#value, toInt(index), toInt(index) + 1);
    return this.#value.charCodeAt(index);
  }
  codePointAt(index) {
    checkRange(this.#value, toInt(index), toInt(index) + 1);
    return this.#value.codePointAt(index);
  }
  concat(suffix) {
    return createJavaString(this.#value + toText(suffix));
  }
  contains(part) {
    return this.#value.includes(toText(part));
  }
  indexOf(part, start) {
    return this.#value.indexOf(toSearchText(part), start);
  }
  lastIndexOf(part, start) {
    return start <= -1 ? -1 : this.#value.lastIndexOf(toSearchText(part), start);
  }
  startsWith(prefix, start = 0) {
    return toInt(start) >= 0 && start <= this.#value.length && this.#value.startsWith(toText(prefix), start);
  }
  endsWith(suffix) {
    return this.#value.endsWith(toText(suffix));
  }
  equals(other) {
    return (typeof other === "string" || other instanceof String) && this.#value === String(other);
  }
  equalsIgnoreCase(other) {
    return other !== null && host.equalsIgnoreCase(this.#value, String(other));
  }
  contentEquals(other) {
    return this.#value === toText(other);
  }
  compareTo(other) {
    return compareTexts(this.#value, toText(other));
  }
  compareToIgnoreCase(other) {
    return compareTexts(foldCase(this.#value), foldCase(toText(other)));
  }
  hashCode() {
    return this.toCharArray().reduce((hash, unit) => (Math.imul(hash, 31) + unit) | 0, 0);
  }
  substring(start, end = this.#value.length) {
    checkRange(this.#value, toInt(start), toInt(end));
    return createJavaString(this.#value.slice(start, end));
  }
  trim() {
    let start = 0;
    let end = this.#value.length;
    while (start < end && isBlank(this.#value, start)) start++;
    while (start < end && isBlank(this.#value, end - 1)) end--;
    return createJavaString(this.#value.slice(start, end));
  }
  toUpperCase(locale) {
    checkCaseLocale(locale);
    return createJavaString(this.#value.toUpperCase());
  }
  toLowerCase(locale) {
    checkCaseLocale(locale);
    return createJavaString(this.#value.toLowerCase());
  }
  replace(target, replacement) {
    if (target instanceof RegExp) return createJavaString(this.#value.replace(target, replacement));
    const replacementText = typeof target === "number" ? toSearchText(replacement) : toText(replacement);
    return createJavaString(this.#value.replaceAll(toSearchText(target), () => replacementText));
  }
  replaceAll(pattern, replacement) {
    return createJavaString(host.replaceAll(this.#value, toText(pattern), replacement));
  }
  replaceFirst(pattern, replacement) {
    return createJavaString(host.replaceFirst(this.#value, toText(pattern), replacement));
  }
  matches(pattern) {
    return host.groups(this.#value, toText(pattern)) !== null;
  }
  split(pattern, limit = 0) {
    return JSON.parse(host.split(this.#value, toText(pattern), limit)).map(createJavaString);
  }
  toCharArray() {
    const units = this.#value.split("").map((unit) => unit.charCodeAt(0));
    defineHidden(units, { isCharArray: true });
    return units;
  }
  getBytes(encoding) {
    return host.encode(this.#value, encoding);
  }
}
// Rhino falls back on JavaScript's methods for those that Java lacks.
Object.setPrototypeOf(JavaString.prototype, nativeMethods);

class StringBuilder {
  constructor(initial = "") {
    this.value = typeof initial === "number" ? "" : toText(initial);
  }
  append(part) {
    this.value += formatArgument(part);
    return this;
  }
  replace(start, end, part) {
    checkRange(this.value, toInt(start), Math.min(toInt(end), this.value.length));
    this.value = this.value.slice(0, start) + toText(part) + this.value.slice(end);
    return this;
  }
  insert(index, part) {
    return this.replace(index, index, formatArgument(part));
  }
  delete(start, end) {
    return this.replace(start, end, "");
  }
  deleteCharAt(index) {
    this.charAt(index);
    return this.delete(index, toInt(index) + 1);
  }
  setCharAt(index, character) {
    this.deleteCharAt(index).insert(index, toSearchText(character));
  }
  setLength(length) {
    checkRange("", 0, Math.min(toInt(length), 0));
    this.value = this.value.slice(0, length).padEnd(length, "\0");
  }
  reverse() {
    this.value = [...this.value].reverse().join("");
    return this;
  }
  indexOf(part, start) {
    return this.value.indexOf(toText(part), start);
  }
  lastIndexOf(part, start) {
    return createJavaString(this.value).lastIndexOf(toText(part), start);
  }
  toString() {
    return createJavaString(this.value);
  }
  [Symbol.toPrimitive]() {
    return this.value;
  }
}
for (const name of ["length", "charAt", "substring"]) {
  defineHidden(StringBuilder.prototype, {
    [name](...values) {
      return createJavaString(this.value)[name](...values);
    },
  });
}

class UUID {
  #value = host.uuid();

  static randomUUID() {
    return new UUID();
  }
  toString() {
    return createJavaString(this.#value);
  }
  [Symbol.toPrimitive]() {
    return this.#value;
  }
}

function createPrintStream(level) {
  const print = (value = "") => void host.log(level, Array.isArray(value) ? String(value) : formatArgument(value));
  return publishMembers("PrintStream", { print, println: print, flush() {} });
}

const System = {
  out: createPrintStream("b"),
  err: createPrintStream("m"),
  currentTimeMillis: () => core.NativeDate.now(),
  lineSeparator: () => createJavaString(core.LINE_SEPARATOR),
  getenv: (name) => core.toJavaString(host.environment(name)),
  getProperty: (name, defaultValue) => core.toJavaString(host.variable(name) ?? defaultValue),
  setProperty(name, value) {
    const previous = core.toJavaString(host.variable(name));
    host.setVariable(name, toText(value), "s");
    return previous;
  },
};

Object.assign(core, { createJavaString, JavaString, standardOutput: System.out });
publishClasses({
  "java.lang.String": JavaString,
  "java.lang.StringBuilder": StringBuilder,
  "java.lang.StringBuffer": StringBuilder,
  "java.lang.System": core.createStaticClass(System),
  "java.util.UUID": UUID,
});
