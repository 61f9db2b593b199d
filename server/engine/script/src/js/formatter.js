// Java's `String.format`, for text, integers and fixed-point numbers.

const { rejectUsage, formatArgument, BigDecimal, Integer, toBigInt } = core.load("numbers");
const SPECIFIER = /%(?:(\d+)\$)?([-#+ 0,(<]*)(\d*)(?:\.(\d+))?(.?)/g;

/** Returns `[isNegative, digits]` of `value`, for `%d` or `%f`. */
function formatMagnitude(value, flags, fractionDigitCount, locale) {
  const number = Number(value);
  const isNegative = number < 0 || Object.is(number, -0);
  if (!Number.isFinite(number)) return [isNegative, String(Math.abs(number))];
  const rounded = new BigDecimal(String(value)).abs().setScale(fractionDigitCount, BigDecimal.ROUND_HALF_UP);
  const fraction = fractionDigitCount ? `.${"0".repeat(fractionDigitCount)}` : "";
  return [isNegative, host.formatNumber(rounded, (flags.includes(",") ? "#,##0" : "0") + fraction, locale?.code)];
}

function formatNumber(value, flags, width, fractionDigitCount, locale) {
  const [isNegative, digits] = formatMagnitude(value, flags, fractionDigitCount, locale);
  const suffix = isNegative && flags.includes("(") ? ")" : "";
  const prefix = isNegative ? (suffix ? "(" : "-") : (/[+ ]/.exec(flags)?.[0] ?? "");
  return prefix + digits.padStart(flags.includes("0") ? width - prefix.length - suffix.length : 0, "0") + suffix;
}

function formatValue(value, [specifier, , flags, width, precision, conversion], locale) {
  const conversionType = conversion.toLowerCase();
  if (/[#<]/.test(flags) || !/^[sSbBxXodf]$/.test(conversion)) rejectUsage(`String.format with ${specifier}`);
  if (conversionType === "b") return String(value !== null && value?.valueOf() !== false).slice(0, precision);
  if (conversionType === "s" || value === null) return formatArgument(value).slice(0, precision);
  if (conversionType === "f") return formatNumber(value, flags, width, Number(precision ?? 6), locale);
  if (value.unboundedValue >= 0n && conversionType === "x" && /^[-0]*$/.test(flags))
    return value.unboundedValue.toString(16).padStart(flags.includes("0") ? width : 0, "0");
  if (value.unboundedValue !== undefined) rejectUsage(`String.format of a BigInteger with ${specifier}`);
  if (!Number.isInteger(Number(value))) throw new Error(`String.format: ${specifier} cannot format ${value}`);
  if (conversionType === "d") return formatNumber(toBigInt(value), flags, width, 0, locale);
  const digits = BigInt.asUintN(value instanceof Integer ? 32 : 64, toBigInt(value)).toString(
    conversionType === "x" ? 16 : 8,
  );
  return digits.padStart(flags.includes("0") ? width : 0, "0");
}

core.formatText = (...parameters) => {
  const locale = core.Locale && parameters[0] instanceof core.Locale ? parameters.shift() : null;
  const pattern = String(parameters.shift());
  const values = parameters.length === 1 ? parameters.flat() : parameters;
  let nextIndex = 0;
  return pattern.replace(SPECIFIER, (...match) => {
    const [specifier, position, flags, width, , conversion] = match;
    if (conversion === "n") return core.LINE_SEPARATOR;
    let text = "%";
    if (conversion !== "%") {
      const index = position === undefined ? nextIndex++ : position - 1;
      if (index >= values.length) throw new Error(`String.format: there is no argument for ${specifier}`);
      text = formatValue(values[index], match, locale);
    }
    if (/[A-Z]/.test(conversion)) text = text.toUpperCase();
    return flags.includes("-") ? text.padEnd(width) : text.padStart(width);
  });
};
