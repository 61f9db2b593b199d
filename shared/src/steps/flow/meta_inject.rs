use super::called::CalledTransformation;
use crate::steps::Callee;
use crate::steps::prelude::*;

/// Injects values from rows into the settings of a template transformation, and runs it.
#[derive(Clone, Debug, Step)]
#[step(id = "MetaInject", name = "ETL metadata injection", name_zh = "ETL元数据注入", family = Flow, icon = LuSyringe)]
#[step(input = Separate, new_xml = "<specification_method>filename</specification_method>")]
pub struct MetaInject {
    pub template: CalledTransformation,
    /// The settings to inject. A grid gets one row per source row, and a scalar setting uses the first row.
    #[setting(xml = "mappings/mapping")]
    pub injections: Vec<Injection>,
    /// The template step whose rows this step outputs.
    #[setting(section = "Rows", xml = "source_step", label = "Template step to read", callee_step)]
    pub output_step: String,
    /// The fields of the output rows, for downstream steps.
    #[setting(xml = "source_output_fields/source_output_field", when = "output_step")]
    pub output_fields: Vec<OutputField>,
    /// An upstream step whose rows are streamed into the template.
    #[setting(xml = "stream_source_step", label = "Streaming source step", lenient)]
    pub stream_from: StepName,
    /// The template step that receives the streamed rows.
    #[setting(xml = "stream_target_step", label = "Streaming target step", when = "stream_from", callee_step)]
    pub stream_into: String,
    /// The file to which the injected transformation is saved.
    #[setting(section = "Result", xml = "target_file", label = "Save as")]
    pub saved_file: FilePath,
    /// Inject the values without running the transformation.
    #[setting(xml = "no_execution")]
    pub do_not_run: bool,
}

#[derive(Clone, Debug, Settings)]
#[settings(inert = "target_detail")]
pub struct Injection {
    /// The step of the template.
    #[setting(xml = "target_step_name", label = "Template step", callee_step)]
    pub target: String,
    /// Kettle's name for the setting, such as FIELD_NAME.
    #[setting(xml = "target_attribute_key")]
    pub key: String,
    /// The upstream step whose rows contain the value. Leave it blank for a constant.
    #[setting(xml = "source_step", label = "From step")]
    pub source: StepName,
    /// The field that contains the value, or the constant itself.
    #[setting(xml = "source_field", label = "Field or constant")]
    pub field: String,
}

#[derive(Clone, Debug, Settings)]
pub struct OutputField {
    /// The name of the field.
    #[setting(xml = "source_output_field_name")]
    pub name: NewField,
    /// The type of the field.
    #[setting(xml = "source_output_field_type", label = "Type")]
    pub kind: ValueType,
    /// The length of the field.
    #[setting(xml = "source_output_field_length", absent = -1)]
    pub length: i32,
    /// The precision of the field.
    #[setting(xml = "source_output_field_precision", absent = -1)]
    pub precision: i32,
}

impl StepLogic for MetaInject {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        if !self.output_step.is_empty() {
            let specs = self.output_fields.iter();
            row.extend(specs.map(|spec| Field::new(&spec.name, spec.kind).with_size(spec.length, spec.precision)));
            cx.mark_incomplete();
        }
    }

    fn get_callee(&self) -> Option<Callee> {
        Some(self.template.to_callee())
    }
}
