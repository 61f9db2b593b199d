use crate::steps::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum CalculatorFunction {
    #[choice(code = "-", label = "None")]
    None,
    #[choice(code = "CONSTANT", label = "A constant value")]
    Constant,
    #[choice(code = "COPY_FIELD", label = "A copy of A")]
    Copy,
    #[choice(code = "ADD", alias = "A + B", label = "A + B")]
    Add,
    #[choice(code = "SUBTRACT", alias = "A - B", label = "A - B")]
    Subtract,
    #[choice(code = "MULTIPLY", alias = "A * B", label = "A * B")]
    Multiply,
    #[choice(code = "DIVIDE", alias = "A / B", label = "A / B")]
    Divide,
    #[choice(code = "REMAINDER", label = "Remainder of A / B")]
    Remainder,
    #[choice(code = "ADD3", alias = "A + B + C", label = "A + B + C")]
    AddThree,
    #[choice(code = "COMBINATION_1", alias = "A + B * C", label = "A + B * C")]
    AddProduct,
    #[choice(code = "SQUARE", alias = "A * A", label = "A * A")]
    Square,
    #[choice(code = "SQUARE_ROOT", label = "SQRT( A )")]
    SquareRoot,
    #[choice(code = "COMBINATION_2", label = "SQRT( A*A + B*B )")]
    Hypotenuse,
    #[choice(code = "PERCENT_1", alias = "100 * A / B", label = "100 * A / B")]
    Percentage,
    #[choice(code = "PERCENT_2", alias = "A - ( A * B / 100 )", label = "A - ( A * B / 100 )")]
    LessPercent,
    #[choice(code = "PERCENT_3", alias = "A + ( A * B / 100 )", label = "A + ( A * B / 100 )")]
    PlusPercent,
    #[choice(code = "ABS", label = "ABS( A )")]
    Abs,
    #[choice(code = "ROUND_1", label = "ROUND( A )")]
    Round,
    #[choice(code = "ROUND_2", label = "ROUND( A , B )")]
    RoundToScale,
    #[choice(code = "ROUND_STD_1", label = "STDROUND( A )")]
    RoundHalfUp,
    #[choice(code = "ROUND_STD_2", label = "STDROUND( A , B )")]
    RoundHalfUpToScale,
    #[choice(code = "ROUND_CUSTOM_1", label = "Round A in mode B")]
    RoundInMode,
    #[choice(code = "ROUND_CUSTOM_2", label = "Round A to B decimals in mode C")]
    RoundInModeToScale,
    #[choice(code = "CEIL", label = "CEIL( A )")]
    Ceiling,
    #[choice(code = "FLOOR", label = "FLOOR( A )")]
    Floor,
    #[choice(code = "NVL", label = "NVL( A , B )")]
    FirstNotNull,
    #[choice(code = "ADD_MONTHS", label = "Date A + B months")]
    AddMonths,
    #[choice(code = "ADD_DAYS", label = "Date A + B days")]
    AddDays,
    #[choice(code = "ADD_HOURS", label = "Date A + B hours")]
    AddHours,
    #[choice(code = "ADD_MINUTES", label = "Date A + B minutes")]
    AddMinutes,
    #[choice(code = "ADD_SECONDS", label = "Date A + B seconds")]
    AddSeconds,
    #[choice(code = "ADD_TIME_TO_DATE", label = "Date A + time B, in format C")]
    AddTime,
    #[choice(code = "REMOVE_TIME_FROM_DATE", label = "Date A without its time")]
    RemoveTime,
    #[choice(code = "DATE_DIFF", label = "Date A - date B, in days")]
    Days,
    #[choice(code = "DATE_WORKING_DIFF", label = "Date A - date B, in working days")]
    WorkingDays,
    #[choice(code = "DATE_DIFF_HR", label = "Date A - date B, in hours")]
    Hours,
    #[choice(code = "DATE_DIFF_MN", label = "Date A - date B, in minutes")]
    Minutes,
    #[choice(code = "DATE_DIFF_SEC", label = "Date A - date B, in seconds")]
    Seconds,
    #[choice(code = "DATE_DIFF_MSEC", label = "Date A - date B, in milliseconds")]
    Milliseconds,
    #[choice(code = "YEAR_OF_DATE", label = "Year of date A")]
    Year,
    #[choice(code = "QUARTER_OF_DATE", label = "Quarter of date A")]
    Quarter,
    #[choice(code = "MONTH_OF_DATE", label = "Month of date A")]
    Month,
    #[choice(code = "WEEK_OF_YEAR", label = "Week of year of date A")]
    Week,
    #[choice(code = "YEAR_OF_DATE_ISO8601", label = "ISO 8601 year of date A")]
    IsoYear,
    #[choice(code = "WEEK_OF_YEAR_ISO8601", label = "ISO 8601 week of date A")]
    IsoWeek,
    #[choice(code = "DAY_OF_YEAR", label = "Day of year of date A")]
    DayOfYear,
    #[choice(code = "DAY_OF_MONTH", label = "Day of month of date A")]
    DayOfMonth,
    #[choice(code = "DAY_OF_WEEK", label = "Day of week of date A")]
    DayOfWeek,
    #[choice(code = "HOUR_OF_DAY", label = "Hour of date A")]
    Hour,
    #[choice(code = "MINUTE_OF_HOUR", label = "Minute of date A")]
    Minute,
    #[choice(code = "SECOND_OF_MINUTE", label = "Second of date A")]
    Second,
    #[choice(code = "STRING_LEN", label = "Length of A")]
    Length,
    #[choice(code = "UPPER_CASE", label = "A in upper case")]
    UpperCase,
    #[choice(code = "LOWER_CASE", label = "A in lower case")]
    LowerCase,
    #[choice(code = "INIT_CAP", label = "A with initial capitals")]
    InitialCapitals,
    #[choice(code = "GET_ONLY_DIGITS", label = "Only the digits of A")]
    OnlyDigits,
    #[choice(code = "REMOVE_DIGITS", label = "A without digits")]
    RemoveDigits,
    #[choice(code = "REMOVE_CR", label = "A without carriage returns")]
    RemoveCr,
    #[choice(code = "REMOVE_LF", label = "A without line feeds")]
    RemoveLf,
    #[choice(code = "REMOVE_CRLF", label = "A without line endings")]
    RemoveCrLf,
    #[choice(code = "REMOVE_TAB", label = "A without tabs")]
    RemoveTabs,
    #[choice(code = "SUBSTITUTE_VARIABLE", label = "A with variables expanded")]
    SubstituteVariables,
    #[choice(code = "MASK_XML", label = "A escaped for XML")]
    EscapeXml,
    #[choice(code = "UNESCAPE_XML", label = "A unescaped from XML")]
    UnescapeXml,
    #[choice(code = "ESCAPE_HTML", label = "A escaped for HTML")]
    EscapeHtml,
    #[choice(code = "UNESCAPE_HTML", label = "A unescaped from HTML")]
    UnescapeHtml,
    #[choice(code = "ESCAPE_SQL", label = "A escaped for SQL")]
    EscapeSql,
    #[choice(code = "USE_CDATA", label = "A as CDATA")]
    Cdata,
    #[choice(code = "CHECK_XML_WELL_FORMED", label = "A is well-formed XML")]
    IsXml,
    #[choice(code = "BYTE_TO_HEX_ENCODE", label = "A as hex, two digits a character")]
    BytesToHex,
    #[choice(code = "HEX_TO_BYTE_DECODE", label = "Hex A as text, two digits a character")]
    HexToBytes,
    #[choice(code = "CHAR_TO_HEX_ENCODE", label = "A as hex, four digits a character")]
    CharactersToHex,
    #[choice(code = "HEX_TO_CHAR_DECODE", label = "Hex A as text, four digits a character")]
    HexToCharacters,
    #[choice(code = "LEVENSHTEIN_DISTANCE", label = "Levenshtein distance of A and B")]
    Levenshtein,
    #[choice(code = "DAMERAU_LEVENSHTEIN", label = "Damerau-Levenshtein distance of A and B")]
    DamerauLevenshtein,
    #[choice(code = "NEEDLEMAN_WUNSH", label = "Needleman-Wunsch score of A and B")]
    NeedlemanWunsch,
    #[choice(code = "JARO", label = "Jaro similarity of A and B")]
    Jaro,
    #[choice(code = "JARO_WINKLER", label = "Jaro-Winkler similarity of A and B")]
    JaroWinkler,
    #[choice(code = "SOUNDEX", label = "Soundex of A")]
    Soundex,
    #[choice(code = "REFINED_SOUNDEX", label = "Refined Soundex of A")]
    RefinedSoundex,
    #[choice(code = "METAPHONE", label = "Metaphone of A")]
    Metaphone,
    #[choice(code = "DOUBLE_METAPHONE", label = "Double Metaphone of A")]
    DoubleMetaphone,
    #[choice(code = "LOAD_FILE_CONTENT_BINARY", label = "Content of file A")]
    FileContent,
    #[choice(code = "GET_FILE_ENCODING", label = "Encoding of file A")]
    FileEncoding,
    #[choice(code = "CHECK_XML_FILE_WELL_FORMED", label = "File A is well-formed XML")]
    FileIsXml,
    #[choice(code = "CRC32", label = "CRC-32 of file A")]
    FileCrc32,
    #[choice(code = "ADLER32", label = "Adler-32 of file A")]
    FileAdler32,
    #[choice(code = "MD5", label = "MD5 of file A")]
    FileMd5,
    #[choice(code = "SHA1", label = "SHA-1 of file A")]
    FileSha1,
}

impl CalculatorFunction {
    /// Returns the result type for a calculation that specifies none.
    pub fn get_default_type(self) -> ValueType {
        use CalculatorFunction::*;
        match self {
            None | Copy | FirstNotNull => ValueType::None,
            Add | Subtract | Multiply | Divide | Remainder | AddThree | AddProduct | Square | SquareRoot
            | Hypotenuse | Percentage | LessPercent | PlusPercent | RoundToScale | RoundHalfUpToScale | RoundInMode
            | RoundInModeToScale | Jaro | JaroWinkler => ValueType::Number,
            Abs | Round | RoundHalfUp | Ceiling | Floor | Days | WorkingDays | Hours | Minutes | Seconds
            | Milliseconds | Year | Quarter | Month | Week | IsoYear | IsoWeek | DayOfYear | DayOfMonth | DayOfWeek
            | Hour | Minute | Second | Length | Levenshtein | DamerauLevenshtein | NeedlemanWunsch | FileCrc32
            | FileAdler32 => ValueType::Integer,
            AddMonths | AddDays | AddHours | AddMinutes | AddSeconds | AddTime | RemoveTime => ValueType::Date,
            IsXml | FileIsXml => ValueType::Boolean,
            FileContent => ValueType::Binary,
            _ => ValueType::String,
        }
    }
}
