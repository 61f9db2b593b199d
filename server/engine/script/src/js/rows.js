// Kettle's field and row metadata, and the variable and logging API that steps and jobs share.

const { toJavaString, publishClasses, publishMembers, toInt } = core.load("java");
/** Indexed by Kettle's numeric type code. */
const TYPES = [
  "None",
  "Number",
  "String",
  "Date",
  "Boolean",
  "Integer",
  "BigNumber",
  "Serializable",
  "Binary",
  "Timestamp",
];

class FieldMeta {
  constructor(field) {
    this.field = field;
  }
  getName() {
    return toJavaString(this.field.name);
  }
  getType() {
    return TYPES.indexOf(this.field.type);
  }
  getTypeDesc() {
    return toJavaString(this.field.type);
  }
  getLength() {
    return this.field.length;
  }
  getPrecision() {
    return this.field.precision;
  }
  getConversionMask() {
    return toJavaString(this.field.mask || null);
  }
  toStringMeta() {
    const { type, length, precision, lazy } = this.field;
    const hasLength = length > 0 && (this.isString() || this.isNumeric());
    const hasPrecision = precision > 0 && (this.isNumber() || this.isBigNumber());
    const size = hasLength ? `(${length}${hasPrecision ? `, ${precision}` : ""})` : "";
    return toJavaString(type + size + (lazy ? "<binary-string>" : ""));
  }
  toString() {
    return toJavaString(String(this));
  }
  [Symbol.toPrimitive]() {
    return `${this.field.name} ${this.toStringMeta()}`;
  }
  isNumeric() {
    return this.isNumber() || this.isInteger() || this.isBigNumber();
  }
}
for (const type of TYPES) {
  FieldMeta.prototype[`is${type}`] = function () {
    return this.field.type === type;
  };
}

class RowMeta {
  constructor(fields) {
    this.fields = fields;
  }
  size() {
    return this.fields.length;
  }
  getValueMeta(index) {
    const field = this.fields[toInt(index)];
    return field ? new FieldMeta(field) : null;
  }
  indexOfValue(name) {
    return name === null ? -1 : this.fields.findIndex((field) => field.name.equalsIgnoreCase(name));
  }
  searchValueMeta(name) {
    return this.getValueMeta(this.indexOfValue(name));
  }
  toString() {
    return toJavaString(String(this));
  }
  [Symbol.toPrimitive]() {
    return this.fields.map((field) => `[${new FieldMeta(field)}]`).join(", ");
  }
  getFieldNames() {
    return this.fields.map((field) => toJavaString(field.name));
  }
  getValueMetaList() {
    return new (core.load("collections").ArrayList)(this.fields.map((field) => new FieldMeta(field)));
  }
}

/** Maps the name of each Kettle getter to its result type. */
const GETTERS = Object.fromEntries(
  ["String", "Integer", "Number", "BigNumber", "Date", "Boolean"].map((type) => [`get${type}`, type]),
);
for (const [name, type] of Object.entries(GETTERS)) {
  RowMeta.prototype[name] = function (row, index) {
    const field = this.fields[index];
    const value = host.convert(row[index], field.type, field.mask, field.length, field.precision, type);
    return value === null || type === "Date" || type === "Boolean" ? value : core.box(type, value);
  };
}

/** Creates the variable and logging methods of a step or job. `scope` is the scope code that `setVariable` uses. */
function createVariableSpace(scope) {
  const levels = { Error: "e", Minimal: "m", Basic: "b", Detailed: "l", Debug: "d", Rowlevel: "r" };
  const loggers = Object.entries(levels).map(([name, level]) => [`log${name}`, (line) => host.log(level, line)]);
  const log = Object.fromEntries(loggers);
  const channel = publishMembers("LogChannel", { ...log });
  return {
    ...log,
    getLogChannel: () => channel,
    getVariable: (name, defaultValue) => toJavaString(host.variable(name) ?? defaultValue),
    getParameterValue: (name) => toJavaString(host.variable(name)),
    setVariable: (name, value) => host.setVariable(name, value, scope),
    environmentSubstitute: (text) => (text === null ? null : toJavaString(host.substitute(text))),
    getName: () => toJavaString(host.documentName()),
  };
}

Object.assign(core, { FieldMeta, RowMeta, GETTERS, createVariableSpace });
publishClasses({ ValueMeta: FieldMeta, RowMeta });
