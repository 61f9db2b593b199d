// `localeCompare`, which in Rhino is Java 8's Collator at its highest strength. Unlike ICU, it ignores spaces and
// hyphens at the primary level, and sorts characters outside its Latin rules last, by code unit.

const expandRange = (first, last) => Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
const toCharacters = (...codes) => String.fromCharCode(...codes.flat());
const IGNORED = toCharacters(
  expandRange(0, 8),
  expandRange(14, 31),
  expandRange(127, 159),
  expandRange(0x200b, 0x200f),
);
/** In ascending order. A repeated character counts where it first occurs. */
const SECONDARY = toCharacters(
  [0x20, 0xa0, ...expandRange(0x2002, 0x200a), 0x3000, 0xfeff, 13, 9, 10, 12, 11],
  [0x301, 0x300, 0x306, 0x302, 0x30c, 0x30a, 0x30d, 0x308, 0x30b, 0x303, 0x307, 0x304, 0x337, 0x327, 0x328, 0x323],
  [0x332, ...expandRange(0x305, 0x345), 0x360, 0x361, ...expandRange(0x483, 0x486), ...expandRange(0x20d0, 0x20e1)],
  [0x2d, 0xad, ...expandRange(0x2010, 0x2015), 0x2212],
);
const PRIMARY =
  "_¯,;:!¡?¿/.´`^¨~·¸'\"«»()[]{}§¶©®@¤฿¢₡₢$₫€₣₤₥₦₧£₨₪₩¥*\\&#%+±÷×<=>¬|¦°µ0123456789¼½¾abcdðefghijklmnopqrstuvwxyz";
const LIGATURES = { æ: "ae", œ: "oe", ß: "ss", þ: "th" };
/** Java has no locale-specific rules for `DEFAULT_LANGUAGES`, and none that affect ASCII for `ASCII_LANGUAGES`. */
const DEFAULT_LANGUAGES = ["de", "en", "id", "it", "ms", "nl", "pt"];
const ASCII_LANGUAGES = ["es", "fr", "ja", "ko", "pl", "ru", "zh"];
const language = host.getLanguage();

/** Returns the `[primary, secondary, tertiary]` weights of one code unit: one triple, or two for a ligature. */
function listWeights(character) {
  if (IGNORED.includes(character)) return [];
  if (SECONDARY.includes(character)) return [[0, SECONDARY.indexOf(character) + 1, 0]];
  const letter = /[A-ZÆŒÞÐ]/.test(character) ? character.toLowerCase() : character;
  const caseWeight = Number(letter !== character);
  const getPrimary = (base) => PRIMARY.indexOf(base) + 1;
  if (letter in LIGATURES) {
    return [...LIGATURES[letter]].map((base, index) => [getPrimary(base), 0, index === 0 ? 2 + caseWeight : 1]);
  }
  return [[getPrimary(letter) || PRIMARY.length + 1 + character.charCodeAt(0), 0, caseWeight]];
}

core.compareCollated = (leftText, rightText) => {
  const isAscii = /^[ -~]*$/.test(leftText + rightText);
  if (!DEFAULT_LANGUAGES.includes(language) && !(isAscii && ASCII_LANGUAGES.includes(language))) {
    throw new Error(`localeCompare is not supported for this text in the language ${language}: set user.language=en`);
  }
  const texts = [leftText, rightText].map((text) => text.normalize("NFD"));
  const [left, right] = texts.map((text) => text.split("").flatMap(listWeights).reverse());
  let secondaryOrder = 0;
  let tertiaryOrder = 0;
  while (left.length > 0 || right.length > 0) {
    const [leftPrimary, leftSecondary, leftTertiary] = left.at(-1) ?? [-1];
    const [rightPrimary, rightSecondary, rightTertiary] = right.at(-1) ?? [-1];
    if (leftPrimary === rightPrimary) {
      secondaryOrder ||= Math.sign(leftSecondary - rightSecondary);
      tertiaryOrder ||= Math.sign(leftTertiary - rightTertiary);
      left.pop();
      right.pop();
    } else if (leftPrimary === 0 || rightPrimary === 0) {
      secondaryOrder ||= leftPrimary === 0 ? 1 : -1;
      (leftPrimary === 0 ? left : right).pop();
    } else {
      return Math.sign(leftPrimary - rightPrimary);
    }
  }
  return secondaryOrder || tertiaryOrder || core.toJavaString(texts[0]).compareTo(texts[1]);
};
