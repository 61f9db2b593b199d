// Makes native JavaScript dates use the run's time zone. QuickJS supports only the system time zone.

const { NativeDate, defineHidden } = core;
const datePrototype = NativeDate.prototype;
const getSystemOffset = datePrototype.getTimezoneOffset;
const isValid = (date) => !Number.isNaN(date.getTime());
/** Returns a date whose UTC fields equal the local fields of `date`. */
const toWallClock = (date) => new NativeDate(isValid(date) ? date.getTime() + host.offset(date) : Number.NaN);

function fromWallClock(millis) {
  if (Number.isNaN(millis)) return millis;
  // `host.instant` would interpret an earlier date in the Julian calendar, which JavaScript does not use.
  if (millis < NativeDate.UTC(1583, 0, 1)) return millis - host.offset(new NativeDate(millis));
  const day = Math.floor(millis / 86400000);
  return host.instant(null, 1970, 0, 1 + day, 0, 0, 0, millis - day * 86400000);
}

for (const part of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds"]) {
  const getUtcField = datePrototype[`getUTC${part}`];
  const setUtcField = datePrototype[`setUTC${part}`];
  defineHidden(datePrototype, {
    [`get${part}`]() {
      return getUtcField.call(toWallClock(this));
    },
  });
  if (!setUtcField) continue;
  defineHidden(datePrototype, {
    [`set${part}`](...parts) {
      return this.setTime(fromWallClock(setUtcField.apply(toWallClock(this), parts)));
    },
  });
}

const DATE_MASK = "EEE MMM dd yyyy";
const TIME_MASK = "HH:mm:ss 'GMT'Z (zzz)";
const MASKS = {
  toString: `${DATE_MASK} ${TIME_MASK}`,
  toDateString: DATE_MASK,
  toTimeString: TIME_MASK,
  toLocaleString: "MMMM d, yyyy h:mm:ss a z",
  toLocaleDateString: "MMMM d, yyyy",
  toLocaleTimeString: "h:mm:ss a z",
};
for (const [name, mask] of Object.entries(MASKS)) {
  defineHidden(datePrototype, {
    [name]() {
      return isValid(this) ? host.format(this, mask, "en") : "Invalid Date";
    },
  });
}

defineHidden(datePrototype, {
  getYear() {
    return this.getFullYear() - 1900;
  },
  getTimezoneOffset() {
    return (this.getTime() - toWallClock(this).getTime()) / 60000;
  },
});

const parseInSystemZone = NativeDate.parse;
const HAS_EXPLICIT_ZONE = /^\d{4}(-\d\d){0,2}$|\dZ$|:\d\d(\.\d+)? ?[+-]\d\d|\b(GMT|UTC?|[ECMP][SD]T)\b/i;

/** Rhino reads m/d/y with a two-digit year in the 1900s, and lets the month and day overflow. */
function normalizeSlashedDate(_match, month, day, year) {
  const date = new NativeDate(NativeDate.UTC(year, month - 1, day));
  return `${date.getUTCFullYear()}/${date.getUTCMonth() + 1}/${date.getUTCDate()}`;
}

function parse(text) {
  const millis = parseInSystemZone(String(text).replace(/^\s*([0-6]?\d)\/([0-6]?\d)\/(\d+)/, normalizeSlashedDate));
  if (HAS_EXPLICIT_ZONE.test(text)) return millis;
  return fromWallClock(millis - getSystemOffset.call(new NativeDate(millis)) * 60000);
}

function resolveConstructorArguments(parts) {
  if (parts.length === 0) return NativeDate.now();
  if (parts.length > 1) return fromWallClock(NativeDate.UTC(...parts));
  if (parts[0]?.getTime) return parts[0].getTime();
  return typeof parts[0] === "string" || parts[0] instanceof String ? parse(String(parts[0])) : parts[0];
}

defineHidden(NativeDate, { parse });
core.LocalDate = new Proxy(NativeDate, {
  construct: (_, parts) => new NativeDate(resolveConstructorArguments(parts)),
  apply: () => new NativeDate().toString(),
});
defineHidden(datePrototype, { constructor: core.LocalDate });
