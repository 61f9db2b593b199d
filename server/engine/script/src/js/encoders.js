// URL and Base64 encoding.

const { publishClasses, toText, toJavaString } = core.load("java");
const MIME_LINE = /.{1,76}/g;

const encodePercent = (byte) => `%${(byte & 255).toString(16).toUpperCase().padStart(2, "0")}`;

const URLEncoder = {
  encode(value, encoding) {
    const encodeSequence = (sequence) => host.encode(sequence, encoding).map(encodePercent).join("");
    const escaped = toText(value).replace(/[^\w.* -]+/g, encodeSequence);
    return toJavaString(escaped.replaceAll(" ", "+"));
  },
};

const URLDecoder = {
  decode(value, encoding) {
    const text = toText(value).replaceAll("+", " ");
    if (/%(?![\da-f]{2})/i.test(text)) throw new Error(`URLDecoder: "${value}" has an invalid % escape`);
    const parseBytes = (sequence) => sequence.match(/\w\w/g).map((digits) => Number.parseInt(digits, 16));
    return toJavaString(text.replace(/(%[\da-f]{2})+/gi, (sequence) => host.decode(parseBytes(sequence), encoding)));
  },
};

const encodeBase64 = (bytes) => (bytes === null ? null : host.encodeBase64(bytes));
const toAsciiBytes = (text) => (text === null ? null : host.encode(text, "UTF-8"));

class Base64 {
  static decodeBase64(encoded) {
    return encoded === null ? null : host.decodeBase64(Array.isArray(encoded) ? encoded : toAsciiBytes(encoded));
  }
  static encodeBase64(bytes, isChunked = false) {
    const text = encodeBase64(bytes);
    return toAsciiBytes(isChunked && text ? text.replace(MIME_LINE, "$&\r\n") : text);
  }
  static encodeBase64String(bytes) {
    return toJavaString(encodeBase64(bytes));
  }
  static encodeBase64URLSafeString(bytes) {
    return toJavaString(encodeBase64(bytes)?.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""));
  }
  decode(encoded) {
    return Base64.decodeBase64(encoded);
  }
  encode(bytes) {
    return Base64.encodeBase64(bytes);
  }
  encodeAsString(bytes) {
    return Base64.encodeBase64String(bytes);
  }
  encodeToString(bytes) {
    return Base64.encodeBase64String(bytes);
  }
}

class Base64Encoder {
  #isUrlSafe;
  #isPadded;

  constructor(isUrlSafe, isPadded = true) {
    this.#isUrlSafe = isUrlSafe;
    this.#isPadded = isPadded;
  }
  withoutPadding() {
    return new Base64Encoder(this.#isUrlSafe, false);
  }
  encodeToString(bytes) {
    const text = host.encodeBase64(bytes);
    const translated = this.#isUrlSafe ? text.replaceAll("+", "-").replaceAll("/", "_") : text;
    return toJavaString(this.#isPadded ? translated : translated.replaceAll("=", ""));
  }
  encode(bytes) {
    return toAsciiBytes(this.encodeToString(bytes));
  }
}

class Base64Decoder {
  #pattern;

  /** `alphabet` is the content of a character class. Padding is optional, but must be complete. */
  constructor(alphabet) {
    this.#pattern = new RegExp(`^([${alphabet}]*)(=*)$`);
  }
  decode(encoded) {
    const text = Array.isArray(encoded) ? host.decode(encoded, "ISO-8859-1") : toText(encoded);
    const [, digits, padding] = this.#pattern.exec(text) ?? [];
    const isValid = digits?.length % 4 !== 1 && (padding === "" || padding?.length === (4 - (digits?.length % 4)) % 4);
    if (!isValid) throw new Error("Base64: the text has an invalid character or length");
    return host.decodeBase64(toAsciiBytes(digits));
  }
}

publishClasses({
  Base64Encoder,
  Base64Decoder,
  "java.util.Base64": core.createStaticClass({
    getEncoder: () => new Base64Encoder(false),
    getUrlEncoder: () => new Base64Encoder(true),
    getDecoder: () => new Base64Decoder("A-Za-z0-9+/"),
    getUrlDecoder: () => new Base64Decoder("A-Za-z0-9_-"),
  }),
  "java.net.URLEncoder": core.createStaticClass(URLEncoder),
  "java.net.URLDecoder": core.createStaticClass(URLDecoder),
  "org.apache.commons.codec.binary.Base64": Base64,
});
