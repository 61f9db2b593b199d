// Emulates Rhino 1.7R3's built-in objects where QuickJS differs, and defines the functions that code rewritten by
// ../rhino_syntax.rs calls.

const { BOXED_NUMBER, UNBOX, defineHidden, load } = core;
const { replace, match, search, split } = String.prototype;
const { keys: listNativeKeys, getOwnPropertyNames } = Object;
const { stringify } = JSON;
const INTEGER_KEY = /^(0|[1-9]\d*)$/;
const INTEGER_KEY_IN_JSON = /"\d+":/;

const isPlainObject = (value) => Object.prototype.toString.call(value) === "[object Object]";

/** Returns `value`, or a view of it that lists its keys in insertion order if QuickJS would not. */
function orderKeys(value) {
  if (value === null || typeof value !== "object" || Array.isArray(value) || value instanceof String) return value;
  const keys = listNativeKeys(value);
  const isReordered = keys.length > 1 && INTEGER_KEY.test(keys[0]) && isPlainObject(value);
  return isReordered ? load("key-order").createOrderedView(value) : value;
}

/** Yields the values that a `for each` loop iterates over. */
function* listValues(source) {
  if (source?.iterator && source[Symbol.iterator]) yield* source;
  else for (const key in orderKeys(source)) yield source[key];
}

const isNumeric = (value) => typeof value === "number" || value instanceof Number || value?.[BOXED_NUMBER];

/** The operator `+`, except that a boxed Java number is text only if the other operand is not a number. */
function add(left, right) {
  const hasObject = typeof left === "object" || typeof right === "object";
  return hasObject && isNumeric(left) && isNumeric(right) ? Number(left) + Number(right) : left + right;
}

const isJavaValue = (value) => value?.[BOXED_NUMBER] || (value instanceof String && UNBOX in value);

/** The operator `==`. Rhino compares the contents of two Java strings or numbers, but not of two fields. */
function areEqual(left, right) {
  const unwrap = (value) => (value[BOXED_NUMBER] ? Number(value) : String(value));
  // biome-ignore lint/suspicious/noDoubleEquals: this is the script's own operator
  return isJavaValue(left) && isJavaValue(right) ? unwrap(left) == unwrap(right) : left == right;
}

const translateScript = (source) => (typeof source === "string" ? host.translateScript(source) : source);

Object.assign(core, { listNativeKeys, orderKeys, listValues, add, areEqual, translateScript });

/** Rhino accepts the flags of a string pattern as an additional argument. */
function applyFlags(pattern, flags, quote = String) {
  return flags === undefined || pattern instanceof RegExp ? pattern : new RegExp(quote(String(pattern)), flags);
}

defineHidden(String.prototype, {
  equals(other) {
    return String(this) === String(other);
  },
  equalsIgnoreCase(other) {
    return host.equalsIgnoreCase(this, String(other));
  },
  localeCompare(other) {
    return load("collation").compareCollated(String(this), String(other));
  },
  replace(pattern, replacement, flags) {
    return replace.call(this, flags === undefined ? pattern : applyFlags(pattern, flags, RegExp.escape), replacement);
  },
  /** A group that did not match is the empty string. */
  split(separator, limit) {
    const parts = split.call(this, separator, limit);
    return separator instanceof RegExp ? parts.map((part) => part ?? "") : parts;
  },
  match(pattern, flags) {
    return match.call(this, applyFlags(pattern, flags));
  },
  search(pattern, flags) {
    return search.call(this, applyFlags(pattern, flags));
  },
});

defineHidden(Object, {
  keys: (object) => listNativeKeys(orderKeys(object)),
  getOwnPropertyNames: (object) => getOwnPropertyNames(orderKeys(object)),
});

defineHidden(JSON, {
  stringify(value, replacer, indent) {
    const isFunction = typeof replacer === "function";
    if (!isFunction) {
      const json = stringify(value, replacer, indent);
      if (Array.isArray(replacer) || !INTEGER_KEY_IN_JSON.test(json)) return json;
    }
    function replaceInOrder(key, member) {
      return orderKeys(isFunction ? replacer.call(this, key, member) : member);
    }
    return stringify(value, replaceInOrder, indent);
  },
});

// Methods of strings and arrays are also functions of their constructors: `Array.join(list, ",")`.
const GENERIC_METHODS = [
  [String, "charAt charCodeAt indexOf lastIndexOf split substring toLowerCase toUpperCase substr concat slice"],
  [String, "equalsIgnoreCase match search replace localeCompare"],
  [Array, "join reverse sort push pop shift unshift splice concat slice indexOf lastIndexOf"],
  [Array, "every filter forEach map some reduce reduceRight"],
];
for (const [type, names] of GENERIC_METHODS) {
  for (const name of names.split(" "))
    defineHidden(type, { [name]: (owner, ...values) => type.prototype[name].apply(owner, values) });
}

// A script's variable `class` is renamed to `__class`. These accessors let fields use the original name.
for (const name of ["class", "enum", "export", "import"]) {
  const mangledName = `__${name}`;
  const set = (value) => {
    globalThis[mangledName] = value;
  };
  Object.defineProperty(globalThis, name, { get: () => globalThis[mangledName], set });
}
