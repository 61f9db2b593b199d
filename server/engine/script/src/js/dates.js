// java.util.Date, and its subclasses in java.sql.

const { UNBOX, defineHidden, toJavaString, publishClasses, rejectUsage, toInt, toText } = core.load("java");
const NANOS_PER_MILLI = 1e6;
/** The arguments of `host.instant` in order, each as `[Calendar field index, offset from Date's value]`. */
const PARTS = { Year: [1, 1900], Month: [2, 0], Date: [5, 0], Hours: [11, 0], Minutes: [12, 0], Seconds: [13, 0] };
const DAY_OF_WEEK = 7;
const MILLISECOND = 14;

/** Rhino passes a JavaScript date for a parameter of type Date. */
function getMillis(date) {
  if (!(date instanceof JavaDate || date instanceof core.NativeDate)) throw new TypeError(`${date} is not a date`);
  return date.getTime();
}

/** Returns a Calendar field of `date`. `listFields` raises the error for a date that is out of range. */
const getPart = (date, field) => host.getDatePart(date.millis, field) ?? date.listFields()[field];

class JavaDate {
  constructor(...parts) {
    if (parts.length > 1) this.millis = host.instant(null, 1900 + toInt(parts[0]), ...parts.slice(1).map(toInt));
    else if (typeof parts[0] === "string" || parts[0] instanceof String) rejectUsage("a java.util.Date from text");
    else this.setTime(parts.length ? parts[0] : core.NativeDate.now());
  }
  [UNBOX]() {
    return ["Date", this.millis];
  }
  [Symbol.toPrimitive](hint) {
    return hint === "number" ? this.millis : String(this.toString());
  }
  listFields() {
    return JSON.parse(host.getCalendarFields(this, null, 1, 1));
  }
  toString() {
    return toJavaString(host.format(this, "EEE MMM dd HH:mm:ss zzz y", "en"));
  }
  toJSON() {
    return String(this);
  }
  getTime() {
    return this.millis;
  }
  setTime(millis) {
    if (millis === null || !Number.isFinite(Number(millis))) throw new Error(`"${millis}" is not in milliseconds`);
    this.millis = Math.trunc(millis);
  }
  getDay() {
    return getPart(this, DAY_OF_WEEK) - 1;
  }
  getTimezoneOffset() {
    return -Math.trunc(host.offset(this) / 60000) || 0;
  }
  /** Listed for Date because a value whose class cannot be inferred statically may be a Timestamp. */
  getNanos() {
    throw new TypeError("only a java.sql.Timestamp has getNanos");
  }
  compareTo(other) {
    return Math.sign(this.millis - getMillis(other));
  }
  before(other) {
    return this.compareTo(other) < 0;
  }
  after(other) {
    return this.compareTo(other) > 0;
  }
  equals(other) {
    return other instanceof JavaDate && this.millis === other.millis;
  }
  hashCode() {
    return new (core.load("numbers").Long)(this.millis).hashCode();
  }
  clone() {
    return Object.assign(Object.create(Object.getPrototypeOf(this)), this);
  }
}
defineHidden(JavaDate.prototype, { toLocaleString: () => rejectUsage("java.util.Date.toLocaleString") });

for (const [name, [field, base]] of Object.entries(PARTS)) {
  defineHidden(JavaDate.prototype, {
    [`get${name}`]() {
      return getPart(this, field) - base;
    },
    [`set${name}`](value) {
      const fields = this.listFields().with(field, toInt(value) + base);
      this.millis = host.instant(null, ...Object.values(PARTS).map(([index]) => fields[index]), fields[MILLISECOND]);
    },
  });
}

/** Parses a JDBC date or timestamp into `[millis, fractionDigits]`. Out-of-range parts overflow into the next unit. */
function parseJdbcText(text, pattern) {
  const [, year, month, day, ...time] = pattern.exec(text) ?? [];
  if (!(month >= 1 && month <= 12 && day >= 1 && day <= 31)) throw new Error(`"${text}" is not in JDBC's format`);
  return [host.instant(null, year, month - 1, day, ...time.slice(0, 3)), time[3] ?? ""];
}

class Timestamp extends JavaDate {
  constructor(millis, nanosPastMilli = 0) {
    super(Number(millis ?? Number.NaN));
    this.nanosPastMilli = nanosPastMilli;
  }
  static valueOf(text) {
    const pattern = /^(\d{4})-(\d\d?)-(\d\d?) (\d+):(\d+):(\d+)(?:\.(\d{1,9}))?$/;
    const [millis, fraction] = parseJdbcText(toJavaString(toText(text)).trim(), pattern);
    const timestamp = new Timestamp(millis);
    timestamp.setNanos(Number(fraction.padEnd(9, "0")));
    return timestamp;
  }
  [UNBOX]() {
    return ["Timestamp", this.millis, this.nanosPastMilli];
  }
  setTime(millis) {
    super.setTime(millis);
    this.nanosPastMilli = 0;
  }
  getNanos() {
    return (this.millis - Math.floor(this.millis / 1000) * 1000) * NANOS_PER_MILLI + this.nanosPastMilli;
  }
  setNanos(value) {
    const nanos = toInt(value);
    if (nanos < 0 || nanos >= 1e9) throw new RangeError(`${nanos} nanoseconds is not from 0 to 999999999`);
    this.millis = Math.floor(this.millis / 1000) * 1000 + Math.floor(nanos / NANOS_PER_MILLI);
    this.nanosPastMilli = nanos % NANOS_PER_MILLI;
  }
  compareTo(other) {
    return super.compareTo(other) || Math.sign(this.nanosPastMilli - (other.nanosPastMilli ?? 0));
  }
  equals(other) {
    return other instanceof Timestamp && this.compareTo(other) === 0;
  }
  toString() {
    const fraction = String(this.getNanos()).padStart(9, "0").replace(/0+$/, "");
    return toJavaString(`${host.format(this, "yyyy-MM-dd HH:mm:ss", "en")}.${fraction || 0}`);
  }
}

class SqlDate extends JavaDate {
  static valueOf(text) {
    return new SqlDate(parseJdbcText(toText(text), /^(\d{4})-(\d\d?)-(\d\d?)$/)[0]);
  }
  toString() {
    return toJavaString(host.format(this, "yyyy-MM-dd", "en"));
  }
}

class SqlTime extends JavaDate {
  toString() {
    return toJavaString(host.format(this, "HH:mm:ss", "en"));
  }
}

Object.assign(core, { JavaDate, Timestamp, SqlDate, SqlTime, getMillis });
publishClasses({
  "java.util.Date": JavaDate,
  "java.sql.Timestamp": Timestamp,
  "java.sql.Date": SqlDate,
  "java.sql.Time": SqlTime,
});
