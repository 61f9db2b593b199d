// Java's lists, sets and maps.

const { toJavaString, publishClasses, rejectUsage, toInt } = core.load("java");
const LOAD_FACTOR = 0.75;
const isText = (value) => typeof value === "string" || value instanceof String;

/** Converts `value` to the object that a Java collection would return for it. */
function toElement(value) {
  if (isText(value)) return toJavaString(value);
  if (typeof value === "boolean") return core.load("numbers").classes.get("java.lang.Boolean").valueOf(value);
  return typeof value === "number" || value instanceof Number ? core.box("Number", value) : (value ?? null);
}

/** Returns a key that is identical for values that are equal under Java's `equals`. */
function getEqualityKey(value) {
  if (value === null || value === undefined) return null;
  const content = typeof value === "object" && !Array.isArray(value) ? core.unbox(value) : value;
  return Array.isArray(content) && content !== value ? `\0${content}` : content;
}

function getHashCode(element) {
  if (element instanceof Boolean) return element.valueOf() ? 1231 : 1237;
  return element === null
    ? 0
    : (element.hashCode?.() ?? rejectUsage(`iterating over a hash table with key ${element}`));
}

class JavaIterator {
  constructor(elements) {
    this.remaining = elements.reverse();
  }
  hasNext() {
    return this.remaining.length > 0;
  }
  next() {
    if (!this.hasNext()) throw new RangeError("the iterator has no more elements");
    return this.remaining.pop();
  }
}

class Collection {
  size() {
    return this.toArray().length;
  }
  isEmpty() {
    return this.size() === 0;
  }
  contains(value) {
    const equalityKey = getEqualityKey(value);
    return this.toArray().some((element) => getEqualityKey(element) === equalityKey);
  }
  iterator() {
    return new JavaIterator(this.toArray());
  }
  [Symbol.iterator]() {
    return this.toArray().values();
  }
  [Symbol.toPrimitive]() {
    return `[${this.toArray().map(String).join(", ")}]`;
  }
  toString() {
    return toJavaString(String(this));
  }
}

/** A live, read-only view of the keys, values or entries of a map. */
class CollectionView extends Collection {
  constructor(map, selectElement) {
    super();
    Object.assign(this, { map, selectElement });
  }
  size() {
    return this.map.size();
  }
  toArray() {
    return this.map.listEntries().map(this.selectElement);
  }
}

class MutableCollection extends Collection {
  addAll(values) {
    return [...values].map((value) => this.add(value)).includes(true);
  }
}

class ArrayList extends MutableCollection {
  #elements = [];

  constructor(initial) {
    super();
    if (initial?.[Symbol.iterator]) this.addAll(initial);
  }
  #checkIndex(index, limit = this.size()) {
    if (toInt(index) >= 0 && index < limit) return toInt(index);
    throw new RangeError(`index ${index} is outside a list of ${this.size()}`);
  }
  toArray() {
    return [...this.#elements];
  }
  size() {
    return this.#elements.length;
  }
  add(...values) {
    if (values.length === 1) return this.#elements.push(toElement(values[0])) > 0;
    this.#elements.splice(this.#checkIndex(values[0], this.size() + 1), 0, toElement(values[1]));
    return undefined;
  }
  get(index) {
    return this.#elements[this.#checkIndex(index)];
  }
  set(index, value) {
    return this.#elements.splice(this.#checkIndex(index), 1, toElement(value))[0];
  }
  indexOf(value) {
    return this.#elements.map(getEqualityKey).indexOf(getEqualityKey(value));
  }
  lastIndexOf(value) {
    return this.#elements.map(getEqualityKey).lastIndexOf(getEqualityKey(value));
  }
  remove(indexOrValue) {
    if (typeof indexOrValue === "number") return this.#elements.splice(this.#checkIndex(indexOrValue), 1)[0];
    const index = this.indexOf(indexOrValue);
    return index >= 0 && this.#elements.splice(index, 1).length > 0;
  }
  clear() {
    this.#elements = [];
  }
}

class MapEntry {
  constructor(pair) {
    this.pair = pair;
  }
  getKey() {
    return this.pair[0];
  }
  getValue() {
    return this.pair[1];
  }
  [Symbol.toPrimitive]() {
    return this.pair.map(String).join("=");
  }
  toString() {
    return toJavaString(String(this));
  }
}

const roundUpCapacity = (capacity) => 2 ** Math.ceil(Math.log2(Math.max(capacity, 1)));

class HashMap {
  entries = new Map();
  /** Java's bucket count, which determines iteration order. It never shrinks. Null until the table is sized. */
  capacity = null;

  constructor(initial) {
    if (initial instanceof HashMap) this.putAll(initial);
    else if (initial !== undefined) this.capacity = roundUpCapacity(toInt(initial));
  }
  listEntries() {
    const getBucket = (hash) => (hash ^ (hash >>> 16)) & (this.capacity - 1);
    const bucketedEntries = Array.from(this.entries.values(), (entry) => [
      getBucket(getHashCode(entry.getKey())),
      entry,
    ]);
    return bucketedEntries.sort(([left], [right]) => left - right).map(([, entry]) => entry);
  }
  put(key, value) {
    const previous = this.get(key);
    this.entries.set(getEqualityKey(key), new MapEntry([toElement(key), toElement(value)]));
    this.capacity ??= 16;
    if (this.size() > this.capacity * LOAD_FACTOR) this.capacity *= 2;
    return previous;
  }
  putAll(map) {
    if (!map.isEmpty()) this.capacity ??= roundUpCapacity(Math.trunc(map.size() / LOAD_FACTOR + 1));
    for (const entry of map.listEntries()) this.put(...entry.pair);
  }
  putIfAbsent(key, value) {
    return this.get(key) ?? this.put(key, value);
  }
  get(key) {
    return this.entries.get(getEqualityKey(key))?.pair[1] ?? null;
  }
  getOrDefault(key, defaultValue) {
    return this.containsKey(key) ? this.get(key) : toElement(defaultValue);
  }
  containsKey(key) {
    return this.entries.has(getEqualityKey(key));
  }
  containsValue(value) {
    return this.values().contains(value);
  }
  remove(key) {
    const previous = this.get(key);
    this.entries.delete(getEqualityKey(key));
    return previous;
  }
  size() {
    return this.entries.size;
  }
  isEmpty() {
    return this.size() === 0;
  }
  clear() {
    this.entries.clear();
  }
  keySet() {
    return new CollectionView(this, (entry) => entry.getKey());
  }
  values() {
    return new CollectionView(this, (entry) => entry.getValue());
  }
  entrySet() {
    return new CollectionView(this, (entry) => entry);
  }
  [Symbol.toPrimitive]() {
    return `{${this.listEntries().join(", ")}}`;
  }
  toString() {
    return toJavaString(String(this));
  }
}

class LinkedHashMap extends HashMap {
  listEntries() {
    return [...this.entries.values()];
  }
}

class HashSet extends MutableCollection {
  #map;

  constructor(initial) {
    super();
    const values = initial?.[Symbol.iterator] ? [...initial] : null;
    this.#map = new HashMap(values ? Math.max(values.length / LOAD_FACTOR + 1, 16) : initial);
    this.addAll(values ?? []);
  }
  toArray() {
    return this.#map.keySet().toArray();
  }
  size() {
    return this.#map.size();
  }
  add(value) {
    return this.#map.put(value, this) === null;
  }
  contains(value) {
    return this.#map.containsKey(value);
  }
  remove(value) {
    return this.#map.remove(value) !== null;
  }
  clear() {
    this.#map.clear();
  }
}

Object.assign(core, { ArrayList, LinkedHashMap });
publishClasses({
  Iterator: JavaIterator,
  CollectionView,
  MapEntry,
  "java.util.ArrayList": ArrayList,
  "java.util.HashMap": HashMap,
  "java.util.HashSet": HashSet,
  "java.util.LinkedHashMap": LinkedHashMap,
});
