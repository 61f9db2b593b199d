// Java's number classes, Boolean, Math and DecimalFormat.

const { UNBOX, BOXED_NUMBER, toJavaString, publishClasses, toInt, toText, fromLong } = core.load("java");
const ROUNDING_MODES = ["UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN", "UNNECESSARY"];
const isNumber = (value) => typeof value === "number" || value instanceof Number;
const hashLong = (bigInt) => Number(BigInt.asIntN(32, bigInt ^ (bigInt >> 32n)));

/** Rhino's conversion to `long`. */
function toBigInt(value) {
  const bigInt = typeof value === "bigint" ? value : (value?.bigInt ?? BigInt(Math.trunc(value ?? Number.NaN)));
  if (BigInt.asIntN(64, bigInt) !== bigInt) throw new RangeError(`cannot convert ${value} to a Java long`);
  return bigInt;
}

function parseInteger(value, bitCount, radix = 10) {
  const [, sign, digits] = /^([+-]?)([\da-z]+)$/i.exec(toText(value)) ?? [];
  const digitValues = [...(digits ?? "?")].map((digit) => Number.parseInt(digit, toInt(radix) || 1));
  if (!digitValues.some(Number.isNaN)) {
    const magnitude = digitValues.reduce((sum, digitValue) => sum * BigInt(toInt(radix)) + BigInt(digitValue), 0n);
    const bigInt = sign === "-" ? -magnitude : magnitude;
    if (BigInt.asIntN(bitCount, bigInt) === bigInt) return bigInt;
  }
  throw new Error(`"${value}" is not a ${bitCount}-bit integer`);
}

/** Parses `value` like Java's `Double.parseDouble`. Returns null if it is invalid. */
function tryParseDouble(value) {
  const pattern = /^[+-]?(?:NaN$|Infinity$|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?=[dDfF]?$))/;
  const match = pattern.exec(toJavaString(toText(value)).trim());
  return match && Number(match[0]);
}

function parseDouble(value) {
  const number = tryParseDouble(value);
  if (number === null) throw new Error(`"${value}" is not a number`);
  return number;
}

/** Base class of boxed numbers. `digits` is the result of Java's `toString`. */
class JavaNumber {
  get [BOXED_NUMBER]() {
    return true;
  }
  /**
   * For the default hint Rhino returns the text. A number that prints identically is equivalent, and also supports
   * addition.
   */
  [Symbol.toPrimitive](hint) {
    const number = this.doubleValue();
    return hint === "number" || (hint === "default" && String(number) === this.digits) ? number : this.digits;
  }
  toString() {
    return toJavaString(this.digits);
  }
  toJSON() {
    return this.doubleValue();
  }
  doubleValue() {
    return Number(this.digits);
  }
  floatValue() {
    return Math.fround(this.doubleValue());
  }
  longValue() {
    return fromLong(this.narrowToBits(64));
  }
  intValue() {
    return Number(this.narrowToBits(32));
  }
  equals(other) {
    return other?.constructor === this.constructor && other.digits === this.digits;
  }
}

function createIntegerClass(bitCount, parserName) {
  class BoxedInteger extends JavaNumber {
    constructor(value, radix) {
      super();
      const isText = radix !== undefined || !isNumber(value);
      this.bigInt = parseInteger(isText ? value : toBigInt(value), bitCount, radix);
    }
    get digits() {
      return String(this.bigInt);
    }
    [UNBOX]() {
      return ["Integer", this.digits];
    }
    narrowToBits(targetBitCount) {
      return BigInt.asIntN(targetBitCount, this.bigInt);
    }
    compareTo(other) {
      return Math.sign(Number(this.bigInt - toBigInt(other)));
    }
    hashCode() {
      return bitCount === 32 ? Number(this.bigInt) : hashLong(this.bigInt);
    }
  }
  const toCheckedInteger = (value) => parseInteger(toBigInt(value), bitCount);
  const formatUnsigned = (radix) => (value) =>
    toJavaString(BigInt.asUintN(bitCount, toCheckedInteger(value)).toString(radix));
  return Object.assign(BoxedInteger, {
    [parserName]: (value, radix) => fromLong(parseInteger(value, bitCount, radix)),
    valueOf: (value, radix) => new BoxedInteger(value, radix),
    toString: (value, radix) => toJavaString(toCheckedInteger(value).toString(radix >= 2 && radix <= 36 ? radix : 10)),
    toHexString: formatUnsigned(16),
    toOctalString: formatUnsigned(8),
    toBinaryString: formatUnsigned(2),
    MAX_VALUE: fromLong(2n ** BigInt(bitCount - 1) - 1n),
    MIN_VALUE: fromLong(-(2n ** BigInt(bitCount - 1))),
  });
}

const isInfinite = (value) => Math.abs(value) === Number.POSITIVE_INFINITY;

class Double extends JavaNumber {
  constructor(value) {
    super();
    this.number = isNumber(value) ? Number(value) : parseDouble(value);
  }
  get digits() {
    return host.doubleText(this.number);
  }
  [UNBOX]() {
    return this.number;
  }
  doubleValue() {
    return this.number;
  }
  /** Java's cast of a double saturates. */
  narrowToBits(bitCount) {
    const limit = 2n ** BigInt(bitCount - 1);
    if (this.number >= Number(limit)) return limit - 1n;
    return this.number <= -Number(limit) ? -limit : BigInt(Math.trunc(this.number || 0));
  }
  getBits() {
    return new BigInt64Array(Float64Array.of(this.number).buffer)[0];
  }
  compareTo(other) {
    const number = Number(other);
    if (this.isNaN() || Number.isNaN(number)) return this.isNaN() - Number.isNaN(number);
    return Math.sign(this.number - number) || Object.is(number, -0) - Object.is(this.number, -0);
  }
  hashCode() {
    return hashLong(this.getBits());
  }
  isNaN() {
    return Number.isNaN(this.number);
  }
  isInfinite() {
    return isInfinite(this.number);
  }
}
Object.assign(Double, {
  parseDouble,
  isInfinite,
  valueOf: (value) => new Double(value),
  toString: (value) => new Double(Number(value)).toString(),
  isNaN: (value) => Number.isNaN(Number(value)),
  NaN: Number.NaN,
  MAX_VALUE: Number.MAX_VALUE,
  MIN_VALUE: Number.MIN_VALUE,
  POSITIVE_INFINITY: Number.POSITIVE_INFINITY,
  NEGATIVE_INFINITY: Number.NEGATIVE_INFINITY,
});

/** Returns the exact decimal expansion of a double, as Java's `BigDecimal(double)` does. */
function formatExactly(number) {
  if (!Number.isFinite(number)) throw new Error(`${number} is not a decimal number`);
  let significand = number;
  let scale = 0;
  for (; !Number.isInteger(significand); scale++) significand *= 2;
  return `${BigInt(significand) * 5n ** BigInt(scale)}E-${scale}`;
}

class RoundingMode {
  constructor(ordinal) {
    this.ordinal = ordinal;
  }
  toString() {
    return toJavaString(ROUNDING_MODES[this.ordinal]);
  }
  [Symbol.toPrimitive](hint) {
    return hint === "number" ? this.ordinal : ROUNDING_MODES[this.ordinal];
  }
}

class BigDecimal extends JavaNumber {
  /** A field's wrapper object selects the constructor that takes text. */
  constructor(value) {
    super();
    this.digits = host.BigDecimal("of", typeof value === "number" ? formatExactly(value) : toText(value));
  }
  static valueOf(value, scale) {
    if (scale !== undefined) return new BigDecimal(`${toBigInt(value)}E${-toInt(scale)}`);
    return new BigDecimal(host.doubleText(value));
  }
  [UNBOX]() {
    return ["BigNumber", this.digits];
  }
  #callHost(method, ...values) {
    return host.BigDecimal(method, this.digits, ...values);
  }
  narrowToBits(bitCount) {
    return BigInt.asIntN(bitCount, BigInt(String(this.setScale(0, BigDecimal.ROUND_DOWN).toPlainString())));
  }
  divide(other, ...rounding) {
    const scaleAndMode = rounding.length === 1 ? [null, ...rounding] : rounding;
    return new BigDecimal(this.#callHost("divide", toText(other), ...scaleAndMode));
  }
  setScale(scale, mode) {
    return new BigDecimal(this.#callHost("setScale", null, toInt(scale), mode));
  }
  movePointLeft(digitCount) {
    const shifted = this.multiply(`1E${-toInt(digitCount)}`);
    return shifted.scale() < 0 ? shifted.setScale(0) : shifted;
  }
  movePointRight(digitCount) {
    return this.movePointLeft(-digitCount);
  }
  pow(exponent) {
    const unscaled = BigInt(String(this.movePointRight(this.scale()).toPlainString()));
    return new BigDecimal(`${unscaled ** BigInt(toInt(exponent))}E${-this.scale() * toInt(exponent)}`);
  }
  compareTo(other) {
    return this.#callHost("compareTo", toText(other));
  }
  signum() {
    return this.compareTo(0);
  }
  max(other) {
    return this.compareTo(other) >= 0 ? this : other;
  }
  min(other) {
    return this.compareTo(other) <= 0 ? this : other;
  }
  scale() {
    return this.#callHost("scale");
  }
  precision() {
    return this.#callHost("precision");
  }
  toPlainString() {
    return toJavaString(this.#callHost("toPlainString"));
  }
}
for (const name of ["add", "subtract", "multiply", "remainder", "negate", "abs", "stripTrailingZeros"]) {
  BigDecimal.prototype[name] = function (...operands) {
    return new BigDecimal(host.BigDecimal(name, this.digits, ...operands.map(toText)));
  };
}
for (const [ordinal, name] of ROUNDING_MODES.entries()) {
  RoundingMode[name] = new RoundingMode(ordinal);
  BigDecimal[`ROUND_${name}`] = ordinal;
}
Object.assign(BigDecimal, { ZERO: new BigDecimal(0), ONE: new BigDecimal(1), TEN: new BigDecimal(10) });

const Integer = createIntegerClass(32, "parseInt");
const Long = createIntegerClass(64, "parseLong");

class DecimalFormat {
  constructor(mask) {
    if (mask !== undefined) this.applyPattern(mask);
  }
  applyPattern(mask) {
    this.mask = toText(mask);
    // An invalid mask throws here, as in Java.
    host.formatNumber(0, this.mask);
  }
  format(number) {
    return toJavaString(host.formatNumber(number ?? Number.NaN, this.mask));
  }
  parse(text) {
    const number = host.parseNumber(toText(text), this.mask ?? "#,##0.###");
    if (Number.isSafeInteger(number)) return Object.is(number, -0) ? new Double(number) : new Long(number);
    const isLargeLong = /^-?\d{16,19}$/.test(text) && Math.abs(number) < 2 ** 63;
    return isLargeLong ? new Long(String(text)) : new Double(number);
  }
}

const parseBoolean = (value) => String(value).toLowerCase() === "true";

class JavaBoolean extends Boolean {
  constructor(value) {
    super(parseBoolean(value));
  }
  booleanValue() {
    return this.valueOf();
  }
  equals(other) {
    return (other instanceof JavaBoolean ? other.valueOf() : other) === this.valueOf();
  }
  toString() {
    return toJavaString(String(this.valueOf()));
  }
  [Symbol.toPrimitive]() {
    return this.valueOf();
  }
}
Object.assign(JavaBoolean, { parseBoolean, TRUE: new JavaBoolean(true), FALSE: new JavaBoolean(false) });
JavaBoolean.valueOf = (value) => (parseBoolean(value) ? JavaBoolean.TRUE : JavaBoolean.FALSE);

function floorMod(dividend, divisor) {
  return ((toBigInt(dividend) % toBigInt(divisor)) + toBigInt(divisor)) % toBigInt(divisor);
}

const JavaMath = {
  ...Object.fromEntries(Object.getOwnPropertyNames(Math).map((name) => [name, Math[name]])),
  signum: Math.sign,
  round: (number) => new Double(Math.round(number)).longValue(),
  rint: (number) => (Math.abs(number % 1) === 0.5 ? 2 * Math.round(number / 2) : Math.round(number)),
  floorDiv: (dividend, divisor) => fromLong((toBigInt(dividend) - floorMod(dividend, divisor)) / toBigInt(divisor)),
  floorMod: (dividend, divisor) => fromLong(floorMod(dividend, divisor)),
  toRadians: (degrees) => (degrees / 180) * Math.PI,
  toDegrees: (radians) => (radians * 180) / Math.PI,
};

Object.assign(core, { Integer, Long, Double, BigDecimal, toBigInt, tryParseDouble });
publishClasses({
  "java.lang.Boolean": JavaBoolean,
  "java.lang.Double": Double,
  "java.lang.Integer": Integer,
  "java.lang.Long": Long,
  "java.lang.Math": core.createStaticClass(JavaMath),
  "java.math.BigDecimal": BigDecimal,
  "java.math.RoundingMode": RoundingMode,
  "java.text.DecimalFormat": DecimalFormat,
});
