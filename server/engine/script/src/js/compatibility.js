// Compatibility mode: each field is a Kettle 2 `Value` object, whose methods mutate it and return `this`.

const { UNBOX, FieldMeta, toJavaString, publishClasses, rejectUsage, toInt, fromLong } = core.load("rows");
const { JavaDate, Calendar } = core.load("calendar");
const { BigDecimal, Long, Double, tryParseDouble } = core.load("numbers");
const { initCap, trim, ltrim, rtrim, truncDate } = globalThis;
const DATE_MASK = "yyyy/MM/dd HH:mm:ss.SSS";
const coerceToString = (argument) => (argument instanceof Value ? argument.convertTo("String") : String(argument));
const coerceToNumber = (argument) => (argument instanceof Value ? argument.getNumber() : Number(argument));

function getKettleType(content) {
  if (content instanceof JavaDate || content instanceof core.NativeDate) return "Date";
  if (content instanceof BigDecimal) return "BigNumber";
  if (content instanceof Long || content instanceof core.Integer) return "Integer";
  if (content instanceof Double || typeof content === "number") return "Number";
  if (Array.isArray(content)) return "Binary";
  return typeof content === "boolean" ? "Boolean" : "String";
}

/** Converts a method argument to a `Value`. */
const toValue = (argument) =>
  argument instanceof Value ? argument : new Value({ type: getKettleType(argument) }, argument ?? null);

function parseDateOrNull(text) {
  try {
    return host.parse(text, DATE_MASK, null, null, true);
  } catch {
    return null;
  }
}

class Value extends FieldMeta {
  constructor(field, content) {
    super(field);
    this.content = content;
    this.isChanged = false;
  }
  /** Copies `field` on write, because the values of other rows share it. */
  updateField(changes) {
    this.field = { ...this.field, ...changes };
  }
  /** Returns the content converted to the Kettle type `type`. */
  convertTo(type) {
    const { content } = this;
    if (content === null) return null;
    if (type === "String") {
      if (this.isNumber()) return host.doubleText(content);
      if (this.isBoolean()) return content ? "Y" : "N";
      return getKettleType(content) === "Date" ? host.format(content, DATE_MASK) : String(content);
    }
    if (type === this.field.type || type === "Binary") return content;
    if (type === "Boolean") return this.isString() ? /^(y|yes|true|1)$/i.test(content) : this.getNumber() !== 0;
    if (type === "BigNumber") {
      if (this.isString()) return String(content) === "" ? null : new BigDecimal(String(content));
      return this.isNumber() ? BigDecimal.valueOf(content) : new BigDecimal(String(this.convertTo("Integer")));
    }
    if (type === "Date" || type === "Timestamp") {
      return this.isString() ? parseDateOrNull(content) : new JavaDate(Number(content));
    }
    if (type !== "Integer") return this.isString() ? (tryParseDouble(content) ?? 0) : Number(content);
    if (this.isString()) return new Long(/^\s*([+-]?\d{1,18})$/.exec(content)?.[1] ?? 0);
    return new Long((this.isBigNumber() ? content : new Double(Math.round(content))).longValue());
  }
  [UNBOX](targetType) {
    if (this.isNull() && (targetType === "Number" || targetType === "Integer")) return 0;
    const content = targetType === "None" ? this.content : this.convertTo(targetType);
    return content !== null && typeof content === "object" ? core.unbox(content) : content;
  }
  [Symbol.toPrimitive]() {
    return String(this.toString());
  }
  /** If `isPadded`, pads to the field's length and reserves a character for the sign. */
  toString(isPadded = true) {
    const { length, precision } = this.field;
    if (this.isNull() || this.isString())
      return toJavaString((this.convertTo("String") ?? "").padEnd(isPadded ? Math.min(length, 16384) : 0));
    if (this.isBoolean()) return toJavaString(this.content);
    if (!isPadded || !(this.isInteger() || this.isNumber())) return this.getString();
    const sign = this.getNumber() < 0 ? "" : " ";
    const repeatZeros = (count) => "0".repeat(Math.max(count, 1));
    let mask = repeatZeros(length);
    if (this.isNumber() && length < 1) mask = "0.0########";
    else if (this.isNumber())
      mask = precision < 0 ? `${mask}.00` : `${repeatZeros(length - precision)}.${"0".repeat(precision)}`;
    return toJavaString(sign + host.formatNumber(this.content, mask));
  }
  Clone() {
    return new Value(this.field, this.content);
  }
  clone() {
    return this.Clone();
  }
  isNull() {
    return this.content === null;
  }
  /** As in Kettle, true only for a `Value` with no type, not for null or the empty string. */
  isEmpty() {
    return this.field.type === "None";
  }
  setNull(isNull = true) {
    if (isNull) this.setContent(null, this.field.type);
    else if (this.isNull()) rejectUsage("setNull(false) on a null value");
  }
  setContent(content, type = getKettleType(content)) {
    if (type !== this.field.type) this.updateField({ type });
    this.content = content;
    this.isChanged = true;
    return this;
  }
  setValue(argument) {
    if (argument instanceof Value)
      this.setContent(argument.content, argument.field.type).setLength(argument.getLength(), argument.getPrecision());
    else if (argument === null || argument === undefined) this.setNull();
    else this.setContent(argument);
  }
  setName(name) {
    this.updateField({ name: String(name) });
  }
  setLength(length, precision = this.field.precision) {
    this.updateField({ length, precision });
  }
  setPrecision(precision) {
    this.updateField({ precision });
  }
  getString() {
    return toJavaString(this.convertTo("String"));
  }
  getStringLength() {
    return this.convertTo("String")?.length ?? 0;
  }
  getNumber() {
    return Number(this.convertTo("Number"));
  }
  getInteger() {
    return fromLong(this.convertTo("Integer")?.bigInt ?? 0n);
  }
  getBigNumber() {
    return this.convertTo("BigNumber");
  }
  getBoolean() {
    return this.convertTo("Boolean") ?? false;
  }
  getDate() {
    return this.convertTo("Date");
  }
  getBytes() {
    return this.convertTo("Binary");
  }
  /** Ignores trailing spaces, and treats the empty string as null. */
  compare(argument, ignoresCase = true) {
    const other = toValue(argument);
    const [isNull, isOtherNull] = [this, other].map((value) => (value.convertTo("String") ?? "") === "");
    if (isNull || isOtherNull) return isOtherNull - isNull;
    if (this.isBigNumber()) return this.content.compareTo(other.getBigNumber());
    if (this.isBoolean()) return this.getBoolean() - other.getBoolean();
    if (!this.isString()) return new Double(this.getNumber()).compareTo(other.getNumber());
    return toJavaString(rtrim(coerceToString(this)))[ignoresCase ? "compareToIgnoreCase" : "compareTo"](
      rtrim(coerceToString(other)),
    );
  }
  equals(other) {
    if (!(other instanceof Value)) throw new TypeError(`equals needs a field, not ${other}: use isEqualTo`);
    return this.compare(other) === 0;
  }
  isEqualTo(other) {
    if (other instanceof BigDecimal) return this.getBigNumber().equals(other);
    if (typeof other === "number") return this.getNumber() === other;
    return getKettleType(other) === "Date" ? this.getDate() === other : this.getString().equalsIgnoreCase(other);
  }
  nvl(other) {
    if (this.isNull()) this.setValue(other);
    return this;
  }
  length() {
    return this.setContent(this.isNull() ? new Long(0) : this.getStringLength());
  }
  sysdate() {
    return this.setContent(new JavaDate());
  }
}

/**
 * Defines a `Value` method for each of `transforms`, which replaces the content with the transform's result. Null
 * content stays null, and its type becomes `nullType`.
 */
function defineMutators(readContent, nullType, transforms) {
  for (const [name, transform] of Object.entries(transforms)) {
    Value.prototype[name] = function (...parameters) {
      const content = this.isNull() ? null : transform.call(this, readContent(this), ...parameters);
      return this.setContent(content, content === null ? (nullType ?? this.field.type) : undefined);
    };
  }
}

const toIndex = (argument) => toInt(coerceToNumber(argument));

/** Pads with complete copies of `filler`, then truncates the padded end to the requested length. */
const createPadder = (isLeft) =>
  function (text, lengthArgument, filler = " ") {
    const length = toIndex(lengthArgument);
    const padding = coerceToString(filler).repeat(
      Math.max(Math.trunc((length - text.length) / coerceToString(filler).length) + 1, 0),
    );
    const padded = isLeft ? padding + text : text + padding;
    this.setLength(length);
    if (length <= 0) return padded;
    return isLeft ? padded.slice(-length) : padded.slice(0, length);
  };

defineMutators(coerceToString, "String", {
  upper: (text) => text.toUpperCase(),
  lower: (text) => text.toLowerCase(),
  initcap: initCap,
  trim,
  ltrim,
  rtrim,
  lpad: createPadder(true),
  rpad: createPadder(false),
  replace: (text, target, replacement) =>
    String(toJavaString(text).replace(coerceToString(target), coerceToString(replacement))),
  substr(text, start, end = -1) {
    if (toIndex(start) < 0) return text;
    return String(toJavaString(text).substring(toIndex(start), toIndex(end) < 0 ? text.length : toIndex(end)));
  },
  leftstr: (text, length) =>
    text ? String(toJavaString(text).substring(0, Math.min(toIndex(length), text.length))) : null,
  rightstr: (text, length) =>
    text ? String(toJavaString(text).substring(Math.max(text.length - toIndex(length), 0))) : null,
  str2num: (text, mask, ...symbols) => host.parseNumber(text, mask || "#,##0.###", null, ...symbols),
});
defineMutators(coerceToString, "Date", { str2dat: (text, mask) => host.parse(text, mask, null, null, true) });

/** Applies an arithmetic operation to `left` and `right` in the Kettle type `type`. Null counts as 0. */
function calculate(left, right, type, decimalOperation, primitiveOperation) {
  if (type === "BigNumber") return decimalOperation(left.getBigNumber(), right.getBigNumber());
  if (type === "Number") return primitiveOperation(left.getNumber(), right.getNumber());
  if (type !== "Integer") rejectUsage(`this arithmetic on a ${type} value`);
  return new Long(
    BigInt.asIntN(64, primitiveOperation(...[left, right].map((value) => value.convertTo("Integer")?.bigInt ?? 0n))),
  );
}

/** Kettle drops a product's fraction if it is zero. */
function multiplyDecimals(left, right) {
  const product = left.multiply(right);
  return product.remainder(BigDecimal.ONE).signum() === 0 ? product.setScale(0) : product;
}

core.defineHidden(Value.prototype, {
  plus(argument) {
    const other = toValue(argument);
    if (this.isString()) return this.setContent(`${this.convertTo("String")}${other.convertTo("String")}`);
    if (this.isBoolean()) return this.setContent(this.getBoolean() || other.getBoolean());
    return this.setContent(
      calculate(
        this,
        other,
        this.field.type,
        (a, b) => a.add(b),
        (a, b) => a + b,
      ),
    );
  },
  minus(argument) {
    if (this.isNull()) return this;
    return this.setContent(
      calculate(
        this,
        toValue(argument),
        this.field.type,
        (a, b) => a.subtract(b),
        (a, b) => a - b,
      ),
    );
  },
  multiply(argument) {
    const other = toValue(argument);
    if (this.isNull() || other.isNull()) return this.setContent(null, this.field.type);
    const types = [this.field.type, other.field.type];
    const type = ["String", "BigNumber", "Number", "Integer"].find((name) => types.includes(name));
    return this.setContent(calculate(this, other, type, multiplyDecimals, (a, b) => a * b));
  },
  divide(argument) {
    const other = toValue(argument);
    if (this.isNull() || other.isNull()) return this.setContent(null, this.field.type);
    const divideDecimals = (a, b) => a.divide(b, BigDecimal.ROUND_HALF_UP);
    return this.setContent(calculate(this, other, this.field.type, divideDecimals, (a, b) => a / b));
  },
});

const UNARY_MATH_FUNCTIONS = ["acos", "asin", "atan", "ceil", "cos", "exp", "floor", "log", "sin", "sqrt", "tan"];
defineMutators(coerceToNumber, null, {
  ...Object.fromEntries(UNARY_MATH_FUNCTIONS.map((name) => [name, Math[name]])),
  abs(number) {
    if (this.isBigNumber()) return this.content.abs();
    return this.isInteger() ? new Long(String(this.content).replace("-", "")) : Math.abs(number);
  },
  sign(number) {
    return this.isInteger() ? new Long(Math.sign(number)) : Math.sign(number);
  },
  mod: (number, other) => number - coerceToNumber(other) * Math.floor(number / coerceToNumber(other)),
  power: (number, other) => number ** coerceToNumber(other),
  round(number, scale) {
    if (scale === undefined) return Math.round(number) || 0;
    const rounded = (this.isBigNumber() ? this.content : BigDecimal.valueOf(number)).setScale(
      scale,
      BigDecimal.ROUND_HALF_EVEN,
    );
    return this.isBigNumber() ? rounded : Number(rounded);
  },
});
defineMutators(coerceToNumber, "String", {
  num2str: (number, mask, ...symbols) => host.formatNumber(number, mask || null, null, ...symbols),
});
defineMutators(coerceToNumber, "Date", { num2dat: (number) => new JavaDate(Math.round(number)) });
defineMutators(coerceToNumber, "Integer", { dat2num: (number) => new Long(number) });

function withDayOfMonth(date, selectDay) {
  const calendar = new Calendar();
  calendar.setTime(date);
  calendar.set(Calendar.DATE, selectDay(calendar));
  return calendar.getTime();
}
const getContent = (value) => value.content;
defineMutators(getContent, "String", { dat2str: (date, mask) => host.format(date, mask) });
defineMutators(getContent, null, {
  add_days: (date, days) => host.addToDate(date, "d", days),
  add_months: (date, months) => host.addToDate(date, "m", months),
  first_day: (date) => withDayOfMonth(date, () => 1),
  last_day: (date) => withDayOfMonth(date, (calendar) => calendar.getActualMaximum(Calendar.DATE)),
  trunc(content, level) {
    if (this.isDate()) return truncDate(content, level ?? 3);
    if (this.isBigNumber()) return content.setScale(level ?? 0, BigDecimal.ROUND_FLOOR);
    return this.isInteger() ? content : Math.floor(content * 10 ** (level ?? 0)) / 10 ** (level ?? 0);
  },
});

publishClasses({ Value });

const inputRowMeta = new core.RowMeta(moduleData.input);
let values = [];
const row = {
  size: () => inputRowMeta.size(),
  getValue: (index) => values[index],
  searchValue: (name) => values[inputRowMeta.indexOfValue(name)] ?? null,
  searchValueIndex: (name) => inputRowMeta.indexOfValue(name),
  getFieldNames: () => inputRowMeta.getFieldNames(),
};
for (const name of Object.keys(core.GETTERS)) {
  row[name] = (field, defaultValue) => (row.searchValue(field) ? row.searchValue(field)[name]() : defaultValue);
}

core.createRowValues = (contents) => {
  values = contents.map((content, index) => new Value(moduleData.input[index], content));
  globalThis.row = row;
  return values;
};
core.listRowValues = () => values;
