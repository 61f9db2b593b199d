//! The names and aliases of Java 17's charsets, and where each one's mapping comes from.

use encoding_rs::Encoding;

use self::Source::{Fixed, Oem, Remapped, Table};
use super::{Charset, tables};

pub enum Source {
    Fixed(Charset),
    /// A DOS code page of `oem_cp`, by number.
    Oem(u16),
    Table(&'static str),
    /// An `encoding_rs` encoding, with (its character, Java's character) for the bytes on which they differ.
    Remapped(&'static Encoding, &'static [(char, char)]),
}

/// `encoding_rs` has Microsoft's mapping of JIS X 0208, and Java the standard's.
#[rustfmt::skip]
const JIS: &[(char, char)] = &[
    ('\u{2015}', '\u{2014}'), ('\u{ff5e}', '\u{301c}'), ('\u{2225}', '\u{2016}'), ('\u{ff0d}', '\u{2212}'),
    ('\u{ffe0}', '\u{a2}'), ('\u{ffe1}', '\u{a3}'), ('\u{ffe2}', '\u{ac}'),
];
#[rustfmt::skip]
const BIG5: &[(char, char)] = &[
    ('\u{2027}', '\u{2022}'), ('\u{fe51}', '\u{ff64}'), ('\u{2574}', '\u{ff3f}'), ('\u{af}', '\u{203e}'),
    ('\u{ff5e}', '\u{223c}'), ('\u{2295}', '\u{2641}'), ('\u{2299}', '\u{2609}'), ('\u{ff0f}', '\u{2571}'),
    ('\u{ff3c}', '\u{2572}'), ('\u{2215}', '\u{ff0f}'), ('\u{fe68}', '\u{ff3c}'), ('\u{ffe5}', '\u{a5}'),
    ('\u{ffe0}', '\u{a2}'), ('\u{ffe1}', '\u{a3}'),
];
const GBK: &[(char, char)] = &[('\u{2295}', '\u{2641}')];
const GB2312: &[(char, char)] = &[('\u{b7}', '\u{30fb}'), ('\u{2014}', '\u{2015}')];

/// Space-separated names, of which the first is canonical.
pub const CHARSETS: &[(&str, Source)] = &[
    ("Big5 csBig5", Remapped(&encoding_rs::BIG5_INIT, BIG5)),
    ("Big5-HKSCS Big5_HKSCS big5hk big5hkscs", Remapped(&encoding_rs::BIG5_INIT, BIG5)),
    (
        "EUC-JP Extended_UNIX_Code_Packed_Format_for_Japanese csEUCPkdFmtjapanese euc_jp eucjis eucjp x-euc-jp \
         x-eucjp",
        Remapped(&encoding_rs::EUC_JP_INIT, JIS),
    ),
    (
        "EUC-KR 5601 csEUCKR euc_kr euckr ks_c_5601-1987 ksc5601 ksc5601-1987 ksc5601_1987 ksc_5601",
        Fixed(Charset::Other(&encoding_rs::EUC_KR_INIT)),
    ),
    ("GB18030 gb18030-2022", Fixed(Charset::Other(&encoding_rs::GB18030_INIT))),
    ("GB2312 EUC_CN euc-cn euccn gb2312-1980 gb2312-80 x-EUC-CN", Remapped(&encoding_rs::GBK_INIT, GB2312)),
    ("GBK CP936 windows-936", Remapped(&encoding_rs::GBK_INIT, GBK)),
    ("IBM-Thai 838 cp838 ibm-838 ibm838", Table(tables::IBM_THAI)),
    ("IBM00858 858 PC-Multilingual-850+euro ccsid00858 cp00858 cp858 ibm-858 ibm858", Oem(858)),
    ("IBM01140 1140 ccsid01140 cp01140 cp1140 ebcdic-us-037+euro ibm-1140 ibm1140", Table(tables::IBM01140)),
    ("IBM01141 1141 ccsid01141 cp01141 cp1141 ebcdic-de-273+euro ibm-1141 ibm1141", Table(tables::IBM01141)),
    (
        "IBM01142 1142 ccsid01142 cp01142 cp1142 ebcdic-dk-277+euro ebcdic-no-277+euro ibm-1142 ibm1142",
        Table(tables::IBM01142),
    ),
    (
        "IBM01143 1143 ccsid01143 cp01143 cp1143 ebcdic-fi-278+euro ebcdic-se-278+euro ibm-1143 ibm1143",
        Table(tables::IBM01143),
    ),
    ("IBM01144 1144 ccsid01144 cp01144 cp1144 ebcdic-it-280+euro ibm-1144 ibm1144", Table(tables::IBM01144)),
    ("IBM01145 1145 ccsid01145 cp01145 cp1145 ebcdic-es-284+euro ibm-1145 ibm1145", Table(tables::IBM01145)),
    ("IBM01146 1146 ccsid01146 cp01146 cp1146 ebcdic-gb-285+euro ibm-1146 ibm1146", Table(tables::IBM01146)),
    ("IBM01147 1147 ccsid01147 cp01147 cp1147 ebcdic-fr-277+euro ibm-1147 ibm1147", Table(tables::IBM01147)),
    ("IBM01148 1148 ccsid01148 cp01148 cp1148 ebcdic-international-500+euro ibm-1148 ibm1148", Table(tables::IBM01148)),
    ("IBM01149 1149 ccsid01149 cp01149 cp1149 ebcdic-s-871+euro ibm-1149 ibm1149", Table(tables::IBM01149)),
    (
        "IBM037 037 cp037 cpibm37 cs-ebcdic-cp-ca cs-ebcdic-cp-nl cs-ebcdic-cp-us cs-ebcdic-cp-wt csIBM037 \
         ebcdic-cp-ca ebcdic-cp-nl ebcdic-cp-us ebcdic-cp-wt ibm-037 ibm-37",
        Table(tables::IBM037),
    ),
    ("IBM1026 1026 cp1026 ibm-1026", Table(tables::IBM1026)),
    ("IBM1047 1047 cp1047 ibm-1047", Table(tables::IBM1047)),
    ("IBM273 273 cp273 ibm-273", Table(tables::IBM273)),
    ("IBM277 277 cp277 ibm-277", Table(tables::IBM277)),
    ("IBM278 278 cp278 csIBM278 ebcdic-cp-se ebcdic-sv ibm-278", Table(tables::IBM278)),
    ("IBM280 280 cp280 ibm-280", Table(tables::IBM280)),
    ("IBM284 284 cp284 cpibm284 csIBM284 ibm-284", Table(tables::IBM284)),
    ("IBM285 285 cp285 cpibm285 csIBM285 ebcdic-cp-gb ebcdic-gb ibm-285", Table(tables::IBM285)),
    ("IBM290 290 EBCDIC-JP-kana cp290 csIBM290 ibm-290", Table(tables::IBM290)),
    ("IBM297 297 cp297 cpibm297 csIBM297 ebcdic-cp-fr ibm-297", Table(tables::IBM297)),
    ("IBM420 420 cp420 csIBM420 ebcdic-cp-ar1 ibm-420", Table(tables::IBM420)),
    ("IBM424 424 cp424 csIBM424 ebcdic-cp-he ibm-424", Table(tables::IBM424)),
    ("IBM437 437 cp437 cspc8codepage437 ibm-437 windows-437", Oem(437)),
    ("IBM500 500 cp500 csIBM500 ebcdic-cp-bh ebcdic-cp-ch ibm-500", Table(tables::IBM500)),
    ("IBM775 775 cp775 ibm-775", Oem(775)),
    ("IBM850 850 cp850 cspc850multilingual ibm-850", Oem(850)),
    ("IBM852 852 cp852 csPCp852 ibm-852", Oem(852)),
    ("IBM855 855 cp855 cspcp855 ibm-855", Oem(855)),
    ("IBM857 857 cp857 csIBM857 ibm-857", Oem(857)),
    ("IBM860 860 cp860 csIBM860 ibm-860", Oem(860)),
    ("IBM861 861 cp-is cp861 csIBM861 ibm-861", Oem(861)),
    ("IBM862 862 cp862 csIBM862 cspc862latinhebrew ibm-862", Oem(862)),
    ("IBM863 863 cp863 csIBM863 ibm-863", Oem(863)),
    ("IBM864 864 cp864 csIBM864 ibm-864", Table(tables::IBM864)),
    ("IBM865 865 cp865 csIBM865 ibm-865", Oem(865)),
    ("IBM866 866 cp866 csIBM866 ibm-866", Fixed(Charset::Other(&encoding_rs::IBM866_INIT))),
    ("IBM868 868 cp-ar cp868 csIBM868 ibm-868", Table(tables::IBM868)),
    ("IBM869 869 cp-gr cp869 csIBM869 ibm-869", Oem(869)),
    ("IBM870 870 cp870 csIBM870 ebcdic-cp-roece ebcdic-cp-yu ibm-870", Table(tables::IBM870)),
    ("IBM871 871 cp871 csIBM871 ebcdic-cp-is ibm-871", Table(tables::IBM871)),
    ("IBM918 918 cp918 ebcdic-cp-ar2 ibm-918", Table(tables::IBM918)),
    ("ISO-2022-JP csISO2022JP csjisencoding iso2022jp jis jis_encoding", Remapped(&encoding_rs::ISO_2022_JP_INIT, JIS)),
    (
        "ISO-8859-1 819 8859_1 IBM-819 IBM819 ISO8859-1 ISO8859_1 ISO_8859-1 ISO_8859-1:1987 ISO_8859_1 cp819 \
         csISOLatin1 iso-ir-100 l1 latin1",
        Fixed(Charset::ByteRange(0xff)),
    ),
    ("ISO-8859-13 8859_13 ISO8859-13 iso8859_13 iso_8859-13", Fixed(Charset::Other(&encoding_rs::ISO_8859_13_INIT))),
    (
        "ISO-8859-15 8859_15 923 IBM-923 IBM923 ISO8859-15 ISO8859_15 ISO8859_15_FDIS ISO_8859-15 L9 LATIN0 LATIN9 \
         Latin-9 cp923 csISO885915 csISOlatin0 csISOlatin9",
        Fixed(Charset::Other(&encoding_rs::ISO_8859_15_INIT)),
    ),
    (
        "ISO-8859-16 ISO8859_16 ISO_8859-16 ISO_8859-16:2001 csISO885916 iso-ir-226 l10 latin10",
        Fixed(Charset::Other(&encoding_rs::ISO_8859_16_INIT)),
    ),
    (
        "ISO-8859-2 8859_2 912 ISO8859-2 ISO_8859-2 ISO_8859-2:1987 cp912 csISOLatin2 ibm-912 ibm912 iso-ir-101 \
         iso8859_2 l2 latin2",
        Fixed(Charset::Other(&encoding_rs::ISO_8859_2_INIT)),
    ),
    (
        "ISO-8859-3 8859_3 913 ISO8859-3 ISO_8859-3 ISO_8859-3:1988 cp913 csISOLatin3 ibm-913 ibm913 iso-ir-109 \
         iso8859_3 l3 latin3",
        Fixed(Charset::Other(&encoding_rs::ISO_8859_3_INIT)),
    ),
    (
        "ISO-8859-4 8859_4 914 ISO_8859-4 ISO_8859-4:1988 cp914 csISOLatin4 ibm-914 ibm914 iso-ir-110 iso8859-4 \
         iso8859_4 l4 latin4",
        Fixed(Charset::Other(&encoding_rs::ISO_8859_4_INIT)),
    ),
    (
        "ISO-8859-5 8859_5 915 ISO8859-5 ISO_8859-5 ISO_8859-5:1988 cp915 csISOLatinCyrillic cyrillic ibm-915 \
         ibm915 iso-ir-144 iso8859_5",
        Fixed(Charset::Other(&encoding_rs::ISO_8859_5_INIT)),
    ),
    (
        "ISO-8859-6 1089 8859_6 ASMO-708 ECMA-114 ISO8859-6 ISO_8859-6 ISO_8859-6:1987 arabic cp1089 \
         csISOLatinArabic ibm-1089 ibm1089 iso-ir-127 iso8859_6",
        Fixed(Charset::Other(&encoding_rs::ISO_8859_6_INIT)),
    ),
    (
        "ISO-8859-7 813 8859_7 ECMA-118 ELOT_928 ISO_8859-7 ISO_8859-7:1987 cp813 csISOLatinGreek greek greek8 \
         ibm-813 ibm813 iso-ir-126 iso8859-7 iso8859_7 sun_eu_greek",
        Fixed(Charset::Other(&encoding_rs::ISO_8859_7_INIT)),
    ),
    (
        "ISO-8859-8 8859_8 916 ISO8859-8 ISO_8859-8 ISO_8859-8:1988 cp916 csISOLatinHebrew hebrew ibm-916 ibm916 \
         iso-ir-138 iso8859_8",
        Fixed(Charset::Other(&encoding_rs::ISO_8859_8_INIT)),
    ),
    (
        "ISO-8859-9 8859_9 920 ISO8859-9 ISO_8859-9 ISO_8859-9:1989 cp920 csISOLatin5 ibm-920 ibm920 iso-ir-148 \
         iso8859_9 l5 latin5",
        Table(tables::ISO_8859_9),
    ),
    ("JIS_X0201 JIS0201 X0201 csHalfWidthKatakana", Table(tables::JIS_X0201)),
    ("KOI8-R cskoi8r koi8 koi8_r", Fixed(Charset::Other(&encoding_rs::KOI8_R_INIT))),
    ("KOI8-U koi8_u", Table(tables::KOI8_U)),
    ("Shift_JIS csShiftJIS ms_kanji shift-jis sjis x-sjis", Remapped(&encoding_rs::SHIFT_JIS_INIT, JIS)),
    ("TIS-620 tis620 tis620.2533", Table(tables::TIS_620)),
    (
        "US-ASCII 646 ANSI_X3.4-1968 ANSI_X3.4-1986 ASCII IBM367 ISO646-US ISO_646.irv:1991 ascii7 cp367 csASCII \
         default iso-ir-6 iso_646.irv:1983 us",
        Fixed(Charset::ByteRange(0x7f)),
    ),
    ("UTF-16 UTF_16 UnicodeBig unicode utf16", Fixed(Charset::Utf16WithBom)),
    (
        "UTF-16BE ISO-10646-UCS-2 UTF_16BE UnicodeBigUnmarked X-UTF-16BE",
        Fixed(Charset::Other(&encoding_rs::UTF_16BE_INIT)),
    ),
    ("UTF-16LE UTF_16LE UnicodeLittleUnmarked X-UTF-16LE", Fixed(Charset::Other(&encoding_rs::UTF_16LE_INIT))),
    ("UTF-32 UTF32 UTF_32", Fixed(Charset::Utf32 { is_big_endian: true, writes_bom: false })),
    ("UTF-32BE UTF_32BE X-UTF-32BE", Fixed(Charset::Utf32 { is_big_endian: true, writes_bom: false })),
    ("UTF-32LE UTF_32LE X-UTF-32LE", Fixed(Charset::Utf32 { is_big_endian: false, writes_bom: false })),
    ("UTF-8 UTF8 unicode-1-1-utf-8", Fixed(Charset::UTF_8)),
    ("windows-1250 cp1250 cp5346", Fixed(Charset::Other(&encoding_rs::WINDOWS_1250_INIT))),
    ("windows-1251 ansi-1251 cp1251 cp5347", Fixed(Charset::Other(&encoding_rs::WINDOWS_1251_INIT))),
    ("windows-1252 cp1252 cp5348 ibm-1252 ibm1252", Fixed(Charset::Other(&encoding_rs::WINDOWS_1252_INIT))),
    ("windows-1253 cp1253 cp5349", Fixed(Charset::Other(&encoding_rs::WINDOWS_1253_INIT))),
    ("windows-1254 cp1254 cp5350", Fixed(Charset::Other(&encoding_rs::WINDOWS_1254_INIT))),
    ("windows-1255 cp1255", Table(tables::WINDOWS_1255)),
    ("windows-1256 cp1256", Fixed(Charset::Other(&encoding_rs::WINDOWS_1256_INIT))),
    ("windows-1257 cp1257 cp5353", Fixed(Charset::Other(&encoding_rs::WINDOWS_1257_INIT))),
    ("windows-1258 cp1258", Fixed(Charset::Other(&encoding_rs::WINDOWS_1258_INIT))),
    ("windows-31j MS932 csWindows31J windows-932", Fixed(Charset::Other(&encoding_rs::SHIFT_JIS_INIT))),
    ("x-IBM1006 1006 cp1006 ibm-1006 ibm1006", Table(tables::IBM1006)),
    ("x-IBM1025 1025 cp1025 ibm-1025 ibm1025", Table(tables::IBM1025)),
    ("x-IBM1046 1046 cp1046 ibm-1046 ibm1046", Table(tables::IBM1046)),
    ("x-IBM1097 1097 cp1097 ibm-1097 ibm1097", Table(tables::IBM1097)),
    ("x-IBM1098 1098 cp1098 ibm-1098 ibm1098", Table(tables::IBM1098)),
    ("x-IBM1112 1112 cp1112 ibm-1112 ibm1112", Table(tables::IBM1112)),
    ("x-IBM1122 1122 cp1122 ibm-1122 ibm1122", Table(tables::IBM1122)),
    ("x-IBM1123 1123 cp1123 ibm-1123 ibm1123", Table(tables::IBM1123)),
    ("x-IBM1124 1124 cp1124 ibm-1124 ibm1124", Table(tables::IBM1124)),
    ("x-IBM1129 1129 cp1129 ibm-1129 ibm1129", Table(tables::IBM1129)),
    ("x-IBM1166 1166 cp1166 ibm-1166 ibm1166", Table(tables::IBM1166)),
    ("x-IBM737 737 cp737 ibm-737 ibm737", Oem(737)),
    ("x-IBM833 833 cp833 ibm-833 ibm833", Table(tables::IBM833)),
    ("x-IBM856 856 cp856 ibm-856 ibm856", Table(tables::IBM856)),
    ("x-IBM874 874 cp874 ibm-874 ibm874", Table(tables::IBM874)),
    ("x-IBM875 875 cp875 ibm-875 ibm875", Table(tables::IBM875)),
    ("x-IBM921 921 cp921 ibm-921 ibm921", Fixed(Charset::Other(&encoding_rs::ISO_8859_13_INIT))),
    ("x-IBM922 922 cp922 ibm-922 ibm922", Table(tables::IBM922)),
    ("x-iso-8859-11 iso-8859-11 iso8859_11", Table(tables::ISO_8859_11)),
    ("x-MacArabic MacArabic", Table(tables::MAC_ARABIC)),
    ("x-MacCentralEurope MacCentralEurope", Table(tables::MAC_CENTRAL_EUROPE)),
    ("x-MacCroatian MacCroatian", Table(tables::MAC_CROATIAN)),
    ("x-MacCyrillic MacCyrillic", Table(tables::MAC_CYRILLIC)),
    ("x-MacDingbat MacDingbat", Table(tables::MAC_DINGBAT)),
    ("x-MacGreek MacGreek", Table(tables::MAC_GREEK)),
    ("x-MacHebrew MacHebrew", Table(tables::MAC_HEBREW)),
    ("x-MacIceland MacIceland", Table(tables::MAC_ICELAND)),
    ("x-MacRoman MacRoman", Fixed(Charset::Other(&encoding_rs::MACINTOSH_INIT))),
    ("x-MacRomania MacRomania", Table(tables::MAC_ROMANIA)),
    ("x-MacSymbol MacSymbol", Table(tables::MAC_SYMBOL)),
    ("x-MacThai MacThai", Table(tables::MAC_THAI)),
    ("x-MacTurkish MacTurkish", Table(tables::MAC_TURKISH)),
    ("x-MacUkraine MacUkraine", Table(tables::MAC_UKRAINE)),
    ("x-MS950-HKSCS MS950_HKSCS", Fixed(Charset::Other(&encoding_rs::BIG5_INIT))),
    ("x-mswin-936 ms936 ms_936", Fixed(Charset::Other(&encoding_rs::GBK_INIT))),
    ("x-UTF-16LE-BOM UnicodeLittle", Fixed(Charset::Utf16LeWithBom)),
    ("X-UTF-32BE-BOM UTF-32BE-BOM UTF_32BE_BOM", Fixed(Charset::Utf32 { is_big_endian: true, writes_bom: true })),
    ("X-UTF-32LE-BOM UTF-32LE-BOM UTF_32LE_BOM", Fixed(Charset::Utf32 { is_big_endian: false, writes_bom: true })),
    ("x-windows-874 ms-874 ms874 windows-874", Fixed(Charset::Other(&encoding_rs::WINDOWS_874_INIT))),
    ("x-windows-949 ms949 ms_949 windows-949 windows949 cp949", Fixed(Charset::Other(&encoding_rs::EUC_KR_INIT))),
    ("x-windows-950 ms950 windows-950 cp950", Fixed(Charset::Other(&encoding_rs::BIG5_INIT))),
];
