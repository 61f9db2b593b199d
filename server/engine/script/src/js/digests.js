// Message digests, and the part of BigInteger with which scripts format them.

const { UNBOX, BOXED_NUMBER, publishClasses, rejectUsage, toInt, toText, toJavaString } = core.load("java");

const formatHex = (bytes) => bytes.map((byte) => (byte & 255).toString(16).padStart(2, "0")).join("");

function checkBytes(bytes) {
  if (!Array.isArray(bytes)) throw new TypeError(`${bytes} is not a byte array`);
  return bytes;
}

class MessageDigest {
  #algorithm;
  #chunks = [];

  constructor(algorithm) {
    this.#algorithm = algorithm;
  }
  static getInstance(name) {
    const algorithm = toText(name);
    return host.digest([], algorithm) ? new MessageDigest(algorithm) : rejectUsage(`the digest algorithm ${algorithm}`);
  }
  update(input, offset = 0, length = undefined) {
    const bytes = typeof input === "number" ? [toInt(input)] : checkBytes(input);
    const start = toInt(offset);
    const end = start + toInt(length ?? bytes.length);
    if (start < 0 || end < start || end > bytes.length) throw new RangeError("update: the range exceeds the array");
    this.#chunks.push(bytes.slice(start, end));
  }
  digest(...inputs) {
    if (inputs.length) this.update(checkBytes(inputs[0]));
    return host.digest(this.#chunks.splice(0).flat(), this.#algorithm);
  }
  reset() {
    this.#chunks = [];
  }
}

const HEX_METHODS = {
  md5: "MD5",
  sha: "SHA-1",
  sha1: "SHA-1",
  sha256: "SHA-256",
  sha384: "SHA-384",
  sha512: "SHA-512",
};
const DigestUtils = {};
for (const [prefix, algorithm] of Object.entries(HEX_METHODS)) {
  DigestUtils[`${prefix}Hex`] = (input) => {
    const bytes = Array.isArray(input) ? input : host.encode(toText(input), "UTF-8");
    return toJavaString(formatHex(host.digest(bytes, algorithm)));
  };
}

class BigInteger {
  constructor(signum, magnitude) {
    if (!Array.isArray(magnitude)) rejectUsage("a java.math.BigInteger from text");
    const absoluteValue = BigInt(`0x0${formatHex(magnitude)}`);
    const sign = toInt(signum);
    if (Math.abs(sign) > 1 || (sign === 0 && absoluteValue !== 0n)) throw new Error(`${signum} is not a valid signum`);
    this.unboundedValue = BigInt(sign) * absoluteValue;
  }
  get [BOXED_NUMBER]() {
    return true;
  }
  [UNBOX]() {
    return ["BigNumber", String(this.unboundedValue)];
  }
  [Symbol.toPrimitive](hint) {
    return hint === "number" ? Number(this.unboundedValue) : String(this.unboundedValue);
  }
  toString(radix = 10) {
    return toJavaString(this.unboundedValue.toString(toInt(radix) >= 2 && toInt(radix) <= 36 ? toInt(radix) : 10));
  }
}

publishClasses({
  "java.math.BigInteger": BigInteger,
  "java.security.MessageDigest": MessageDigest,
  "org.apache.commons.codec.digest.DigestUtils": core.createStaticClass(DigestUtils),
});
