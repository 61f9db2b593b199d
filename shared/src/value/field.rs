//! Kettle's metadata for one column ([`Field`]) and for the columns of a row ([`Fields`]).

use std::collections::{BTreeMap, HashMap};
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::{NANOS_PER_MILLI, Trim, Value, ValueType, equals_ignore_case, fold_case};

/// An empty string in any setting means "not set", and the run's `FormatSettings` apply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Field {
    pub name: String,
    pub kind: ValueType,
    /// -1 when not set.
    pub length: i32,
    /// -1 when not set.
    pub precision: i32,
    pub mask: String,
    pub decimal_symbol: String,
    pub grouping_symbol: String,
    pub currency_symbol: String,
    pub trim: Trim,
    /// Out-of-range date parts carry over, so 31 February is a day in March.
    pub lenient_date: bool,
    /// Text after a number is ignored.
    pub lenient_number: bool,
    pub date_locale: String,
    pub date_zone: String,
    pub encoding: String,
    /// Text is padded or cut to `length`.
    pub padded: bool,
    pub case_insensitive: bool,
    pub descending: bool,
    pub collator: Option<Collation>,
    /// The input step has lazy conversion enabled.
    pub lazy: bool,
    /// In Kettle this Date field holds `java.sql.Timestamp` objects, as JDBC returns them, whose `toString` differs
    /// from that of `java.util.Date`. A step that clones its values clears the flag (ValueMetaBase.cloneValueData).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sql_timestamp: bool,
    /// The step that created the field.
    pub origin: String,
    /// A note that Metadata structure of stream shows.
    pub comments: String,
}

/// Locale-aware string ordering.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Collation {
    /// Java's collator strength: 0 distinguishes base letters, 1 also accents, 2 also case, and 3 all differences.
    pub strength: u8,
    pub locale: String,
}

impl Field {
    /// A field as Kettle's constructors make it. A number starts with its type's default mask, so a length does not
    /// pad it with zeros until a step replaces `mask` with an empty setting (ValueMetaBase.setDefaultConversionMask).
    pub fn new(name: impl Into<String>, kind: ValueType) -> Self {
        Self {
            name: name.into(),
            kind,
            length: -1,
            precision: -1,
            mask: if kind.is_numeric() { get_builtin_mask(kind).to_owned() } else { String::new() },
            decimal_symbol: String::new(),
            grouping_symbol: String::new(),
            currency_symbol: String::new(),
            trim: Trim::None,
            lenient_date: false,
            lenient_number: false,
            date_locale: String::new(),
            date_zone: String::new(),
            encoding: String::new(),
            padded: false,
            case_insensitive: false,
            descending: false,
            collator: None,
            lazy: false,
            sql_timestamp: false,
            origin: String::new(),
            comments: String::new(),
        }
    }

    pub fn with_size(self, length: i32, precision: i32) -> Self {
        Self { length, precision, ..self }
    }

    pub fn with_mask(self, mask: impl Into<String>) -> Self {
        Self { mask: mask.into(), ..self }
    }

    pub fn with_symbols(self, decimal: &str, grouping: &str, currency: &str) -> Self {
        Self {
            decimal_symbol: decimal.into(),
            grouping_symbol: grouping.into(),
            currency_symbol: currency.into(),
            ..self
        }
    }

    pub fn with_origin(self, step: impl Into<String>) -> Self {
        Self { origin: step.into(), ..self }
    }

    /// Sets `sql_timestamp`, which only a Date field can have.
    pub fn with_sql_timestamp(self, sql_timestamp: bool) -> Self {
        Self { sql_timestamp: sql_timestamp && self.kind == ValueType::Date, ..self }
    }

    /// Whether Kettle holds this field's values as `java.sql.Timestamp` objects. Conversion to Date keeps the object.
    pub fn holds_sql_timestamps(&self) -> bool {
        self.sql_timestamp || self.kind == ValueType::Timestamp
    }

    /// `value` with the type of the Java object that Kettle holds for it in this field.
    #[inline]
    pub fn to_java_value<'a>(&self, value: Value<'a>) -> Value<'a> {
        match value {
            Value::Date(millis) if self.sql_timestamp => Value::Timestamp(i128::from(millis) * NANOS_PER_MILLI),
            other => other,
        }
    }

    /// The precision that a conversion to another type inherits. It is fixed for types without a fraction
    /// (ValueMetaBase.getPrecision).
    pub fn get_effective_precision(&self) -> i32 {
        match self.kind {
            ValueType::Integer | ValueType::Binary => 0,
            ValueType::String | ValueType::Boolean => -1,
            _ => self.precision,
        }
    }

    /// Returns a copy with the type `kind`, keeping the mask and length (ValueMetaFactory.cloneValueMeta).
    pub fn clone_with_type(&self, kind: ValueType) -> Self {
        if kind == self.kind {
            return self.clone();
        }
        Self { kind, precision: self.get_effective_precision(), padded: false, descending: false, ..self.clone() }
            .with_sql_timestamp(self.holds_sql_timestamps())
    }
}

/// Returns the mask for `kind` when neither the field nor the run specifies one.
pub(super) const fn get_builtin_mask(kind: ValueType) -> &'static str {
    match kind {
        ValueType::Integer => "####0;-####0",
        ValueType::Number => "####0.0#########;-####0.0#########",
        ValueType::BigNumber => "######0.0###################;-######0.0###################",
        ValueType::Date => "yyyy/MM/dd HH:mm:ss.SSS",
        ValueType::Timestamp => "yyyy/MM/dd HH:mm:ss.SSSSSSSSS",
        _ => "",
    }
}

/// A row's fields. `collect` and `push` rename duplicate names, as Kettle's RowMeta does; `From<Vec<Field>>` does not.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Fields {
    list: Vec<Field>,
    /// Built on the first search of a wide row.
    #[serde(skip)]
    name_index: OnceLock<HashMap<String, usize>>,
    /// The last suffix assigned to each name, so that many duplicates of one name do not retry every suffix.
    #[serde(skip)]
    last_suffixes: BTreeMap<String, usize>,
}

/// Up to this many fields, a linear search is faster than a hash lookup.
const MAX_LINEAR_SEARCH_FIELDS: usize = 24;

fn fold_name(name: &str) -> String {
    name.chars().map(fold_case).collect()
}

impl Fields {
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the index of the first field named `name`, ignoring case.
    pub fn find_index(&self, name: &str) -> Option<usize> {
        if self.list.len() <= MAX_LINEAR_SEARCH_FIELDS {
            return self.list.iter().position(|field| equals_ignore_case(&field.name, name));
        }
        let build_name_index =
            || self.list.iter().enumerate().rev().map(|(index, field)| (fold_name(&field.name), index)).collect();
        self.name_index.get_or_init(build_name_index).get(&fold_name(name)).copied()
    }

    pub fn find(&self, name: &str) -> Option<&Field> {
        self.find_index(name).map(|index| &self.list[index])
    }

    /// Adds a field. A duplicate name becomes `name_1`, or `name_2`, and so on.
    pub fn push(&mut self, mut field: Field) {
        self.make_name_unique(&mut field);
        if let Some(name_index) = self.name_index.get_mut() {
            name_index.entry(fold_name(&field.name)).or_insert(self.list.len());
        }
        self.list.push(field);
    }

    /// Replaces a field, with a new name if another field has its name.
    pub fn set(&mut self, index: usize, mut field: Field) {
        if self.find_index(&field.name) != Some(index) {
            self.make_name_unique(&mut field);
            self.last_suffixes.clear();
            // While no two fields share a name, the index can follow the rename without a rebuild.
            match self.name_index.get_mut().filter(|name_index| name_index.len() == self.list.len()) {
                Some(name_index) if !field.name.is_empty() => {
                    name_index.remove(&fold_name(&self.list[index].name));
                    name_index.insert(fold_name(&field.name), index);
                }
                _ => _ = self.name_index.take(),
            }
        }
        self.list[index] = field;
    }

    /// The field at `index`, to change anything but its name. Unlike `&mut row[index]`, it keeps the index of names.
    pub fn get_attributes_mut(&mut self, index: usize) -> &mut Field {
        &mut self.list[index]
    }

    pub fn insert(&mut self, index: usize, mut field: Field) {
        self.make_name_unique(&mut field);
        self.get_list_mut().insert(index, field);
    }

    pub fn remove(&mut self, index: usize) -> Field {
        self.get_list_mut().remove(index)
    }

    pub fn retain(&mut self, predicate: impl FnMut(&Field) -> bool) {
        self.get_list_mut().retain(predicate);
    }

    pub fn clear(&mut self) {
        self.get_list_mut().clear();
    }

    /// Applies the effect of Kettle's `RowMeta.cloneRow`: every Date becomes a `java.util.Date`.
    pub fn clear_sql_timestamps(&mut self) {
        self.list.iter_mut().for_each(|field| field.sql_timestamp = false);
    }

    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(|field| field.name.as_str())
    }

    fn get_list_mut(&mut self) -> &mut Vec<Field> {
        self.name_index.take();
        self.last_suffixes.clear();
        &mut self.list
    }

    fn make_name_unique(&mut self, field: &mut Field) {
        if !field.name.is_empty() && self.find_index(&field.name).is_some() {
            let key = fold_name(&field.name);
            let first_suffix = self.last_suffixes.get(&key).map_or(1, |last_suffix| last_suffix + 1);
            let mut candidates = (first_suffix..).map(|suffix| (suffix, format!("{}_{suffix}", field.name)));
            let (suffix, name) = candidates.find(|(_, name)| self.find_index(name).is_none()).unwrap_or_default();
            self.last_suffixes.insert(key, suffix);
            field.name = name;
        }
    }
}

impl Deref for Fields {
    type Target = [Field];

    #[inline]
    fn deref(&self) -> &[Field] {
        &self.list
    }
}

impl DerefMut for Fields {
    fn deref_mut(&mut self) -> &mut [Field] {
        self.get_list_mut()
    }
}

impl Clone for Fields {
    fn clone(&self) -> Self {
        self.list.clone().into()
    }
}

impl PartialEq for Fields {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl std::fmt::Debug for Fields {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.list.fmt(f)
    }
}

impl From<Vec<Field>> for Fields {
    fn from(list: Vec<Field>) -> Self {
        Self { list, ..Self::default() }
    }
}

impl Extend<Field> for Fields {
    fn extend<I: IntoIterator<Item = Field>>(&mut self, fields: I) {
        fields.into_iter().for_each(|field| self.push(field));
    }
}

impl FromIterator<Field> for Fields {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        let mut collected = Self::new();
        collected.extend(fields);
        collected
    }
}

impl IntoIterator for Fields {
    type Item = Field;
    type IntoIter = std::vec::IntoIter<Field>;

    fn into_iter(self) -> Self::IntoIter {
        self.list.into_iter()
    }
}

impl<'a> IntoIterator for &'a Fields {
    type Item = &'a Field;
    type IntoIter = std::slice::Iter<'a, Field>;

    fn into_iter(self) -> Self::IntoIter {
        self.list.iter()
    }
}
