// Rhino lists an object's keys in the order in which they were added. QuickJS lists integer keys first, ascending.

const { listNativeKeys } = core;
const MARKER = "\x01samovar key ";
const MARKERS = new RegExp(`${MARKER}(\\d+);`, "g");

/** Serializes `object` with each value replaced by the index of its key, and reads the indices back in order. */
function listKeysInInsertionOrder(object) {
  const keys = listNativeKeys(object);
  const values = keys.map((key) => object[key]);
  try {
    for (const [index, key] of keys.entries()) object[key] = `${MARKER}${index};`;
    const orderedKeys = Array.from(host.serialize(object).matchAll(MARKERS), ([, index]) => keys[index]);
    if (orderedKeys.length !== keys.length) throw new Error("cannot order the integer keys of a read-only object");
    return orderedKeys;
  } finally {
    for (const [index, key] of keys.entries()) object[key] = values[index];
  }
}

core.createOrderedView = (object) => {
  const keys = listKeysInInsertionOrder(object);
  const hiddenKeys = Reflect.ownKeys(object).filter((key) => !Object.prototype.propertyIsEnumerable.call(object, key));
  return new Proxy(object, { ownKeys: () => [...keys, ...hiddenKeys] });
};
