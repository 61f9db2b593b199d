use std::collections::HashSet;

use crate::names::fold_name;
use crate::steps::prelude::*;
use crate::value::{Locale, compare_text};

/// Selects, reorders and renames fields, removes fields, and changes their types and formats, in that order.
#[derive(Clone, Debug, Step)]
#[step(id = "SelectValues", name = "Select values", name_zh = "字段选择", family = Transform, icon = LuListChecks, error_hop)]
pub struct SelectValues {
    /// The fields to keep, in their new order. If the list is empty, all are kept.
    #[setting(xml = "fields/field", label = "Select")]
    pub selected: Vec<Selection>,
    /// Add the fields that are not listed, sorted by name.
    #[setting(xml = "fields/select_unspecified", label = "Include unspecified fields", when = "selected")]
    pub include_unspecified: bool,
    /// The fields to remove, by their names after Select.
    #[setting(
        xml = "fields/remove",
        label = "Remove",
        item = "name",
        item_label = "Field",
        allow_new_field,
        unordered
    )]
    pub removed: Vec<InputField>,
    /// New types and formats, for fields by the names that they have after Select.
    #[setting(xml = "fields/meta", label = "Meta-data")]
    pub changes: Vec<FieldChange>,
}

#[derive(Clone, Debug, Settings)]
pub struct Selection {
    /// The field to keep.
    #[setting(label = "Field", required)]
    pub name: InputField,
    pub metadata: MetadataOverride,
}

#[derive(Clone, Debug, Settings)]
pub struct MetadataOverride {
    /// The field's new name.
    #[setting(label = "Rename to")]
    pub rename: NewField,
    /// The new length, or -2 to keep it.
    #[setting(absent = -2)]
    pub length: i32,
    /// The new number of decimals, or -2 to keep it.
    #[setting(absent = -2)]
    pub precision: i32,
}

#[derive(Clone, Debug, Settings)]
pub struct FieldChange {
    /// The field to change.
    #[setting(label = "Field", allow_new_field, required)]
    pub name: InputField,
    /// The type to convert to. None keeps the type.
    #[setting(xml = "type", label = "Type")]
    pub kind: ValueType,
    /// The mask that reads or writes text, here and in downstream steps.
    #[setting(xml = "conversion_mask", label = "Format")]
    pub mask: Mask,
    pub metadata: MetadataOverride,
    /// The decimal separator.
    #[setting(label = "Decimal")]
    pub decimal_symbol: String,
    /// The thousands separator.
    #[setting(label = "Group")]
    pub grouping_symbol: String,
    /// The currency symbol, which replaces ¤ in the mask.
    #[setting(label = "Currency")]
    pub currency_symbol: String,
    /// Parse dates leniently: 31 February rolls over into March.
    #[setting(xml = "date_format_lenient", label = "Lenient dates", spelling = "true/false")]
    pub lenient_date: bool,
    /// Ignore text after a number.
    #[setting(xml = "lenient_string_to_number", label = "Lenient numbers", spelling = "true/false")]
    pub lenient_number: bool,
    /// The language of month and day names, such as `de_DE`.
    #[setting(xml = "date_format_locale")]
    pub date_locale: String,
    /// The time zone of the text, such as `Asia/Shanghai`.
    #[setting(xml = "date_format_timezone", label = "Time zone")]
    pub date_zone: String,
    /// The encoding between text and Binary.
    #[setting(variables = false)]
    pub encoding: EncodingName,
    /// Normal converts a lazily read field in this step, so that conversion errors are sent to this step's error hop.
    #[setting(xml = "storage_type", label = "Storage")]
    pub storage: Option<Storage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Storage {
    #[choice(code = "normal")]
    Normal,
    #[choice(code = "binary-string", label = "Lazy")]
    Lazy,
}

const UNCHANGED: i32 = -2;

impl MetadataOverride {
    pub fn get_output_name<'a>(&'a self, input_name: &'a str) -> &'a str {
        if self.rename.is_empty() { input_name } else { &self.rename }
    }

    fn apply(&self, field: &mut Field) {
        if self.get_output_name(&field.name) != field.name || self.length != UNCHANGED || self.precision != UNCHANGED {
            field.origin.clear();
        }
        field.name = self.get_output_name(&field.name).to_owned();
        field.length = if self.length == UNCHANGED { field.length } else { self.length };
        field.precision = if self.precision == UNCHANGED { field.precision } else { self.precision };
    }
}

impl FieldChange {
    /// Returns `field` with this change's mask and symbols. Kettle also applies them to the input field, which performs
    /// the conversion.
    pub fn apply_format(&self, field: &Field) -> Field {
        let mut field = Field {
            lenient_date: self.lenient_date,
            lenient_number: self.lenient_number,
            date_locale: self.date_locale.clone(),
            date_zone: self.date_zone.clone(),
            ..field.clone()
        };
        for (setting, override_value) in [
            (&mut field.mask, self.mask.as_str()),
            (&mut field.encoding, self.encoding.as_str()),
            (&mut field.decimal_symbol, &self.decimal_symbol),
            (&mut field.grouping_symbol, &self.grouping_symbol),
            (&mut field.currency_symbol, &self.currency_symbol),
        ] {
            if !override_value.is_empty() {
                *setting = override_value.to_owned();
                field.origin.clear();
            }
        }
        field
    }

    fn apply_change(&self, input_field: &Field, variables: &Variables) -> Field {
        let mut field = match self.kind.or(input_field.kind) {
            kind if kind == input_field.kind => input_field.clone(),
            kind if variables.is_enabled("KETTLE_COMPATIBILITY_SELECT_VALUES_TYPE_CHANGE_USES_TYPE_DEFAULTS") => {
                Field::new(&input_field.name, kind).with_sql_timestamp(input_field.holds_sql_timestamps())
            }
            kind => Field { lazy: false, ..input_field.clone_with_type(kind) },
        };
        self.metadata.apply(&mut field);
        if let Some(storage) = self.storage {
            field.lazy &= storage == Storage::Lazy;
            field.origin.clear();
        }
        let mut field = self.apply_format(&field);
        // Source text is kept only while the field still reads and writes it in the same way.
        let get_format_key = |field: &Field| {
            let texts =
                [&field.mask, &field.decimal_symbol, &field.grouping_symbol, &field.date_locale, &field.date_zone];
            (texts.map(String::clone), field.lenient_date, field.lenient_number)
        };
        field.lazy &= get_format_key(&field) == get_format_key(input_field);
        field
    }
}

impl SelectValues {
    /// Applies Select and Remove. Returns the remaining fields and the index of each in `input`.
    pub fn project_fields(&self, input: &Fields) -> (Fields, Vec<usize>) {
        let mut row = Fields::new();
        let mut source_indexes = Vec::new();
        for selection in &self.selected {
            if let Some(source_index) = input.find_index(&selection.name) {
                let mut field = input[source_index].clone().with_sql_timestamp(false);
                selection.metadata.apply(&mut field);
                row.push(field);
                source_indexes.push(source_index);
            }
        }
        if self.selected.is_empty() || self.include_unspecified {
            let selected_indexes: HashSet<usize> = source_indexes.iter().copied().collect();
            let mut unselected_indexes: Vec<_> =
                (0..input.len()).filter(|index| !selected_indexes.contains(index)).collect();
            if !self.selected.is_empty() {
                unselected_indexes.sort_by(|&a, &b| compare_text(&input[a].name, &input[b].name, false));
            }
            row.extend(unselected_indexes.iter().map(|&source_index| input[source_index].clone()));
            source_indexes.extend(unselected_indexes);
        }
        let removed_names: HashSet<String> = self.removed.iter().map(|name| fold_name(name)).collect();
        let is_retained = |(field, _): &(Field, usize)| !removed_names.contains(&fold_name(&field.name));
        row.into_iter().zip(source_indexes).filter(is_retained).unzip()
    }

    /// Returns the reason why Kettle would reject these lists for any input, if there is one.
    pub fn find_conflict(&self) -> Option<String> {
        let selected = self.selected.iter().map(|spec| spec.metadata.get_output_name(&spec.name));
        let duplicates = [
            ("Select", crate::steps::common::fields::find_first_duplicate(selected)),
            ("Remove", crate::steps::common::fields::find_first_duplicate(self.removed.iter().map(InputField::as_str))),
            (
                "Meta-data",
                crate::steps::common::fields::find_first_duplicate(self.changes.iter().map(|spec| spec.name.as_str())),
            ),
        ];
        duplicates
            .into_iter()
            .find_map(|(list_name, name)| Some(format!("{list_name} has the field {:?} twice", name?)))
    }

    pub fn is_empty(&self) -> bool {
        self.selected.is_empty() && self.removed.is_empty() && self.changes.is_empty()
    }
}

impl StepLogic for SelectValues {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let (projected_fields, _) = self.project_fields(row);
        if !self.selected.is_empty()
            && !self.include_unspecified
            && self.selected.iter().all(|spec| row.find(&spec.name).is_some())
        {
            cx.clear_fields(row);
        }
        *row = projected_fields.clone();
        for change in &self.changes {
            if let Some(index) = projected_fields.find_index(&change.name) {
                row.set(index, change.apply_change(&projected_fields[index], cx.variables));
            }
        }
    }

    fn list_unsupported_features(&self) -> Vec<String> {
        self.changes.iter().filter_map(|change| Locale::explain_unsupported(&change.date_locale)).collect()
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        if self.is_empty() {
            cx.report_error("missing-setting", "fields", "list a field under Select, Remove or Meta-data");
        } else if let Some(conflict) = self.find_conflict() {
            cx.report_error("duplicate-field", "fields", conflict);
        }
    }
}
