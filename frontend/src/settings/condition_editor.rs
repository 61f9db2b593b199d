//! The condition editor of Filter rows, for a condition that is not part of a file.

use leptos::prelude::*;
use samovar_shared::document::{Document, Target};
use samovar_shared::settings::{Condition, SettingScope, Settings};
use samovar_shared::steps::flow::filter_rows::FilterRows;
use samovar_shared::value::Field;
use samovar_shared::xml::Element;

use super::condition::ConditionBuilder;
use super::form::Form;
use super::help::FocusState;
use crate::editor::Editor;

const FILTER_INDEX: usize = 1;

/// Edits a temporary transformation, in which a Data grid supplies the fields to a Filter rows step.
#[derive(Clone, Copy)]
pub struct ConditionEditor(Editor);

impl ConditionEditor {
    /// `condition_xml` is an earlier result of [`Self::get_xml`]. Returns `None` if it is malformed.
    pub fn new(fields: &[Field], condition_xml: Option<&str>) -> Option<Self> {
        let format_field = |field: &Field| {
            Element::with_values("field", &[("name", field.name.as_str()), ("type", field.kind.name())]).to_xml()
        };
        let fields_xml: String = fields.iter().map(format_field).collect();
        let condition_xml = condition_xml.map_or_else(|| Condition::default().to_element().to_xml(), str::to_owned);
        let xml = format!(
            "<transformation><order><hop><from>rows</from><to>filter</to><enabled>Y</enabled></hop></order>\
             <step><name>rows</name><type>DataGrid</type><fields>{fields_xml}</fields></step>\
             <step><name>filter</name><type>FilterRows</type><compare>{condition_xml}</compare></step></transformation>"
        );
        Some(Self(Editor::new(Document::parse(xml.as_bytes()).ok()?)))
    }

    /// Returns the `<condition>` element.
    pub fn get_xml(self) -> String {
        self.0.commit_input();
        FilterRows::from_element(&self.0.get_document().steps()[FILTER_INDEX].element).condition.to_element().to_xml()
    }

    pub fn draw(self) -> impl IntoView {
        provide_context(FocusState::default());
        let form = Form::new(self.0, Target::Step(FILTER_INDEX), FilterRows::TABLE);
        let resolver = Callback::new(|scope: SettingScope| scope.list_settings().into_iter().next());
        view! { <ConditionBuilder form resolver /> }
    }
}
