// Java's calendars, locales, time zones and date formats.

const { JavaDate, getMillis, defineHidden, toJavaString, publishClasses, rejectUsage, toInt, toText } =
  core.load("dates");

class Locale {
  /** `code` is empty for the run's locale. */
  constructor(language, country = "") {
    this.text = [toText(language).toLowerCase(), ...(country ? [toText(country).toUpperCase()] : [])].join("_");
    this.code = this.text || "en";
  }
  static getDefault() {
    return Object.assign(new Locale(""), { code: "" });
  }
  [Symbol.toPrimitive]() {
    return this.code ? this.text : rejectUsage("the name of the default Locale");
  }
  toString() {
    return toJavaString(String(this));
  }
}
const LOCALES =
  "US=en_US UK=en_GB CANADA=en_CA ENGLISH=en ROOT= GERMAN=de GERMANY=de_DE FRENCH=fr FRANCE=fr_FR \
ITALIAN=it ITALY=it_IT JAPANESE=ja JAPAN=ja_JP KOREAN=ko KOREA=ko_KR CHINESE=zh CHINA=zh_CN SIMPLIFIED_CHINESE=zh_CN";
for (const [name, code] of LOCALES.split(" ").map((pair) => pair.split("=")))
  Locale[name] = new Locale(...code.split("_"));

class TimeZone {
  constructor(id) {
    const padOffset = (_match, sign, hours, minutes = "00") => `GMT${sign}${hours.padStart(2, "0")}:${minutes}`;
    this.id = host.zoneId(id).replace(/^GMT([+-])(\d\d??):?(\d\d)?$/, padOffset);
  }
  static getTimeZone(id) {
    return new TimeZone(toText(id) || "GMT");
  }
  static getDefault() {
    return new TimeZone();
  }
  getID() {
    return toJavaString(this.id);
  }
  getOffset(millis) {
    return host.offset(new JavaDate(millis), this.id);
  }
  inDaylightTime(date) {
    return host.isDaylightTime(date, this.id);
  }
}

function checkClass(value, type) {
  if (!(value instanceof type)) throw new TypeError(`${value} is not a ${type.name}`);
  return value;
}

const FIELD_NAMES = "ERA YEAR MONTH WEEK_OF_YEAR WEEK_OF_MONTH DAY_OF_MONTH DAY_OF_YEAR DAY_OF_WEEK \
DAY_OF_WEEK_IN_MONTH AM_PM HOUR HOUR_OF_DAY MINUTE SECOND MILLISECOND".split(" ");
const FIELD = Object.fromEntries(FIELD_NAMES.map((name, index) => [name, index]));
const { YEAR, MONTH, WEEK_OF_YEAR, WEEK_OF_MONTH, DAY_OF_MONTH, DAY_OF_YEAR, DAY_OF_WEEK, DAY_OF_WEEK_IN_MONTH } =
  FIELD;
const { AM_PM, HOUR, HOUR_OF_DAY, MINUTE, SECOND, MILLISECOND } = FIELD;
/** The `dateAdd` unit that increments each field, by field index. */
const UNITS = [null, null, null, "w", "w", "d", "d", "d", "w", null, "hh", "hh", "mi", "ss"];
const FIXED_MAXIMUMS = [null, null, 11, null, null, null, null, 7, null, 1, 11, 23, 59, 59, 999];
const FIXED_MINIMUMS = [null, 1, 0, 1, null, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0];
/**
 * A field's stamp records the order in which it was set. Fields set by the script get increasing stamps above these
 * two.
 */
const UNSET = 0;
const COMPUTED = 1;

const rejectField = (field) => rejectUsage(`this use of the calendar field ${FIELD_NAMES[field] ?? field}`);
const checkField = (field) => (toInt(field) >= YEAR && field <= MILLISECOND ? toInt(field) : rejectField(field));

/** Returns the calendar fields of a date. An out-of-range `month` or `day` overflows into the next larger unit. */
function computeDateFields(year, month, day, { firstWeekday = 1, minimalDays = 1 } = {}) {
  const date = new JavaDate(host.instant("GMT", year, month, day));
  return JSON.parse(host.getCalendarFields(date, "GMT", firstWeekday, minimalDays));
}

/** As in Java, fields that were set are resolved only when the time is next read, and the latest set take priority. */
class Calendar {
  /** Null after a field has been set. */
  instant = core.NativeDate.now();
  /** The field values and their stamps. Null until `loadValues` computes them. */
  values = null;
  stamps = null;
  /** True if `values` was computed for the previous time zone. */
  hasStaleValues = false;
  isLenient = true;

  constructor(...parameters) {
    const hasDateArguments = parameters.length > 2;
    const [locale] = hasDateArguments ? [] : parameters.filter((parameter) => !(parameter instanceof TimeZone));
    this.zone = parameters.find((parameter) => parameter instanceof TimeZone);
    [this.firstWeekday, this.minimalDays] = JSON.parse(host.weekRules(locale && checkClass(locale, Locale).code));
    if (hasDateArguments) {
      this.clear();
      this.set(...[...parameters, 0, 0, 0].slice(0, 6));
      Object.assign(this.values, {
        [AM_PM]: Number(this.values[HOUR_OF_DAY] >= 12),
        [HOUR]: this.values[HOUR_OF_DAY] % 12,
      });
      Object.assign(this.stamps, { [AM_PM]: COMPUTED, [HOUR]: COMPUTED });
    }
  }
  static getInstance(...parameters) {
    return new Calendar(...parameters);
  }
  loadValues() {
    if (this.values !== null) return;
    const date = new JavaDate(this.instant);
    this.values = JSON.parse(host.getCalendarFields(date, this.zone?.id, this.firstWeekday, this.minimalDays));
    this.stamps = this.values.map(() => COMPUTED);
  }
  getValue(field, defaultValue) {
    return this.stamps[field] === UNSET ? defaultValue : this.values[field];
  }
  /** Returns the field that determines the day. */
  selectDayField() {
    const { stamps } = this;
    const getStampWithWeekday = (field) =>
      stamps[field] && stamps[DAY_OF_WEEK] && Math.max(stamps[field], stamps[DAY_OF_WEEK]);
    const weekFields = [WEEK_OF_MONTH, DAY_OF_WEEK_IN_MONTH, WEEK_OF_YEAR];
    let effectiveStamps = Object.fromEntries(weekFields.map((field) => [field, getStampWithWeekday(field)]));
    let latestStamp = Math.max(stamps[DAY_OF_MONTH], stamps[DAY_OF_YEAR], ...Object.values(effectiveStamps));
    if (latestStamp === UNSET) {
      effectiveStamps = {
        ...stamps,
        [DAY_OF_WEEK_IN_MONTH]: Math.max(stamps[DAY_OF_WEEK_IN_MONTH], stamps[DAY_OF_WEEK]),
      };
      latestStamp = Math.max(...weekFields.map((field) => effectiveStamps[field]));
    }
    if (latestStamp === stamps[DAY_OF_MONTH]) return DAY_OF_MONTH;
    const candidates = weekFields.filter((field) => effectiveStamps[field] === latestStamp);
    if (candidates.length === 0) return DAY_OF_YEAR;
    return candidates.reduce((best, field) => (stamps[field] > stamps[best] ? field : best));
  }
  /** Returns `[year, month, day]` for the current fields. `day` may be outside the month's range. */
  resolveDay() {
    const field = this.selectDayField();
    const year = this.getValue(YEAR, 1970);
    const month = field === DAY_OF_YEAR || field === WEEK_OF_YEAR ? 0 : this.getValue(MONTH, 0);
    const value = this.getValue(field, 1);
    if (field === DAY_OF_MONTH || field === DAY_OF_YEAR) return [year, month, value];
    const startWeekday = computeDateFields(year, month, 1)[DAY_OF_WEEK];
    const findOnOrAfter = (day, weekday) => day + ((((weekday - startWeekday - day + 1) % 7) + 7) % 7);
    const weekday = this.getValue(DAY_OF_WEEK, this.firstWeekday);
    if (field === DAY_OF_WEEK_IN_MONTH) {
      const origin = value >= 0 ? -6 : computeDateFields(year, month + 1, 0)[DAY_OF_MONTH] + 1;
      return [year, month, findOnOrAfter(origin + 7 * value, weekday)];
    }
    const firstFullWeek = findOnOrAfter(1, this.firstWeekday);
    const firstWeek = firstFullWeek > this.minimalDays ? firstFullWeek - 7 : firstFullWeek;
    return [year, month, findOnOrAfter(firstWeek, weekday) + 7 * (value - 1)];
  }
  resolveHour() {
    const { stamps } = this;
    const twelveHourStamp = Math.max(stamps[HOUR], stamps[AM_PM]);
    const uses12HourClock =
      stamps[HOUR_OF_DAY] === UNSET || (stamps[HOUR] && stamps[AM_PM] && twelveHourStamp > stamps[HOUR_OF_DAY]);
    return uses12HourClock ? this.getValue(HOUR, 0) + 12 * this.getValue(AM_PM, 0) : this.values[HOUR_OF_DAY];
  }
  getTimeInMillis() {
    if (this.instant !== null) return this.instant;
    const time = [MINUTE, SECOND, MILLISECOND].map((field) => this.getValue(field, 0));
    const instant = host.instant(this.zone?.id, ...this.resolveDay(), this.resolveHour(), ...time);
    if (!this.isLenient) {
      const resolvedCalendar = this.clone();
      resolvedCalendar.setTimeInMillis(instant);
      const field = this.values.findIndex(
        (value, index) => this.stamps[index] > COMPUTED && value !== resolvedCalendar.get(index),
      );
      if (field >= 0) throw new RangeError(`the calendar is not lenient, and its ${FIELD_NAMES[field]} is invalid`);
    }
    this.setTimeInMillis(instant);
    return instant;
  }
  setTimeInMillis(millis) {
    Object.assign(this, { instant: new JavaDate(Number(millis)).getTime(), values: null, hasStaleValues: false });
  }
  getTime() {
    return new JavaDate(this.getTimeInMillis());
  }
  setTime(date) {
    this.setTimeInMillis(getMillis(date));
  }
  get(field) {
    const instant = this.getTimeInMillis();
    if (this.hasStaleValues) this.setTimeInMillis(instant);
    this.loadValues();
    return this.values[checkField(field)];
  }
  set(...parameters) {
    const fields =
      parameters.length > 2 ? [YEAR, MONTH, DAY_OF_MONTH, HOUR_OF_DAY, MINUTE, SECOND] : [parameters.shift()];
    this.loadValues();
    for (const [index, value] of parameters.entries()) {
      this.values[checkField(fields[index])] = toInt(value);
      this.stamps[fields[index]] = Math.max(...this.stamps, COMPUTED) + 1;
    }
    this.instant = null;
  }
  clear(field) {
    this.loadValues();
    if (field === undefined) this.stamps.fill(UNSET);
    else this.stamps[checkField(field)] = UNSET;
    this.instant = null;
  }
  add(field, amount) {
    if (toInt(amount) === 0) return;
    if (checkField(field) === MILLISECOND) this.setTimeInMillis(this.getTimeInMillis() + toInt(amount));
    else if (toInt(field) === YEAR) this.addMonths(toInt(amount) * 12, [YEAR]);
    else if (toInt(field) === MONTH) this.addMonths(toInt(amount), [YEAR, MONTH]);
    else this.setTime(host.addToDate(this.getTime(), UNITS[field] ?? rejectField(field), amount, this.zone?.id));
  }
  /**
   * Sets `fields` and, like Java, leaves the others unresolved: a weekday set next is resolved in the previous week
   * number.
   */
  addMonths(monthCount, fields) {
    const monthEnd = computeDateFields(this.get(YEAR), this.get(MONTH) + monthCount + 1, 0);
    for (const field of fields) this.set(field, monthEnd[field]);
    if (this.values[DAY_OF_MONTH] > monthEnd[DAY_OF_MONTH]) this.set(DAY_OF_MONTH, monthEnd[DAY_OF_MONTH]);
  }
  getTimeZone() {
    return this.zone ?? new TimeZone();
  }
  setTimeZone(zone) {
    this.loadValues();
    Object.assign(this, { zone: checkClass(zone, TimeZone), hasStaleValues: true });
  }
  setLenient(isLenient) {
    this.isLenient = Boolean(isLenient?.valueOf());
  }
  getFirstDayOfWeek() {
    return this.firstWeekday;
  }
  getMinimalDaysInFirstWeek() {
    return this.minimalDays;
  }
  setFirstDayOfWeek(weekday) {
    this.setWeekRules({ firstWeekday: toInt(weekday) });
  }
  setMinimalDaysInFirstWeek(dayCount) {
    this.setWeekRules({ minimalDays: toInt(dayCount) });
  }
  setWeekRules(rules) {
    if (Object.entries(rules).every(([name, value]) => this[name] === value)) return;
    Object.assign(this, rules);
    const fields = [WEEK_OF_YEAR, WEEK_OF_MONTH].filter((field) => this.values && this.stamps[field] === COMPUTED);
    if (fields.length === 0) return;
    const copy = Object.assign(this.clone(), { isLenient: true });
    copy.clear(WEEK_OF_YEAR);
    copy.clear(WEEK_OF_MONTH);
    for (const field of fields) this.values[field] = copy.get(field);
  }
  isLeapYear(year) {
    return computeDateFields(toInt(year), 1, 29)[MONTH] === 1;
  }
  getActualMinimum(field) {
    return FIXED_MINIMUMS[checkField(field)] ?? rejectField(field);
  }
  getActualMaximum(field) {
    const copy = Object.assign(this.clone(), { isLenient: true });
    const year = copy.get(YEAR);
    const getDecemberField = (day) => computeDateFields(year, 11, day, this)[field];
    switch (checkField(field)) {
      case DAY_OF_MONTH:
      case WEEK_OF_MONTH:
        return computeDateFields(year, copy.get(MONTH) + 1, 0, this)[field];
      case DAY_OF_YEAR:
      case WEEK_OF_YEAR:
        return Math.max(getDecemberField(31), getDecemberField(24));
      default:
        return FIXED_MAXIMUMS[field] ?? rejectField(field);
    }
  }
  compareTo(other) {
    return Math.sign(this.clone().getTimeInMillis() - checkClass(other, Calendar).clone().getTimeInMillis());
  }
  before(other) {
    return other instanceof Calendar && this.compareTo(other) < 0;
  }
  after(other) {
    return other instanceof Calendar && this.compareTo(other) > 0;
  }
  equals(other) {
    const serializeSettings = (calendar) =>
      String([calendar.isLenient, calendar.firstWeekday, calendar.minimalDays, calendar.getTimeZone().id]);
    return (
      other instanceof Calendar && this.compareTo(other) === 0 && serializeSettings(this) === serializeSettings(other)
    );
  }
  clone() {
    const arrays = this.values && { values: [...this.values], stamps: [...this.stamps] };
    return Object.assign(Object.create(Calendar.prototype), this, arrays);
  }
}
const MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER";
const DAYS = "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY";
for (const [index, name] of MONTHS.split(" ").entries()) Calendar[name] = index;
for (const [index, name] of DAYS.split(" ").entries()) Calendar[name] = index + 1;
Object.assign(Calendar, FIELD, { DATE: DAY_OF_MONTH, AM: 0, PM: 1 });
defineHidden(Calendar.prototype, { ...Calendar });

/** Java's four styles in American English, from FULL to SHORT. */
/** Returns the mask of `locale` for a date style, a time style, or both. A null style omits that part. */
function getStyleMask(dayStyle, timeStyle, locale) {
  const styles = [dayStyle, timeStyle].map((style) => (style === null ? null : toInt(style)));
  return host.getStyleMask(checkClass(locale, Locale).code, ...styles);
}

class SimpleDateFormat {
  isLenient = true;

  constructor(mask = getStyleMask(3, 3, Locale.getDefault()), locale = Locale.getDefault()) {
    this.localeCode = checkClass(locale, Locale).code;
    this.applyPattern(mask);
  }
  static getDateInstance(style = 2, locale = Locale.getDefault()) {
    return new SimpleDateFormat(getStyleMask(style, null, locale), locale);
  }
  static getTimeInstance(style = 2, locale = Locale.getDefault()) {
    return new SimpleDateFormat(getStyleMask(null, style, locale), locale);
  }
  static getDateTimeInstance(dayStyle = 2, timeStyle = 2, locale = Locale.getDefault()) {
    return new SimpleDateFormat(getStyleMask(dayStyle, timeStyle, locale), locale);
  }
  applyPattern(mask) {
    this.mask = toText(mask);
    // An invalid mask throws here, as in Java.
    this.format(0);
  }
  toPattern() {
    return toJavaString(this.mask);
  }
  setLenient(isLenient) {
    this.isLenient = Boolean(isLenient?.valueOf());
  }
  setTimeZone(zone) {
    this.zoneId = checkClass(zone, TimeZone).id;
  }
  format(date) {
    const isMillis = typeof date === "number" || date instanceof Number || date?.[core.BOXED_NUMBER];
    const instant = new JavaDate(isMillis ? Number(date) : getMillis(date));
    return toJavaString(host.format(instant, this.mask, this.localeCode, this.zoneId));
  }
  parse(text) {
    return host.parse(toText(text), this.mask, this.localeCode, this.zoneId, this.isLenient);
  }
}
Object.assign(SimpleDateFormat, { FULL: 0, LONG: 1, MEDIUM: 2, DEFAULT: 2, SHORT: 3 });

Object.assign(core, { Locale, Calendar });
publishClasses({
  "java.text.DateFormat": SimpleDateFormat,
  "java.text.SimpleDateFormat": SimpleDateFormat,
  "java.util.Calendar": Calendar,
  "java.util.GregorianCalendar": Calendar,
  "java.util.Locale": Locale,
  "java.util.TimeZone": TimeZone,
});
