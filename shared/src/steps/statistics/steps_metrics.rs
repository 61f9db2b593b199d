use crate::steps::prelude::*;

/// Waits for other steps to finish, and outputs a row with the counters of each.
#[derive(Clone, Debug, Step)]
#[step(id = "StepsMetrics", name = "Output steps metrics", name_zh = "转换步骤信息统计", family = Statistics)]
#[step(icon = LuGauge, input = Optional)]
pub struct StepsMetrics {
    /// The step copies to report.
    #[setting(xml = "steps/step")]
    pub steps: Vec<MeasuredStep>,
    /// The output field for the step's name.
    #[setting(section = "Fields", xml = "stepnamefield", new = "Step name", variables)]
    pub step_name_field: NewField,
    /// The output field for the step's type id.
    #[setting(xml = "stepidfield", new = "Step id", variables)]
    pub step_id_field: NewField,
    /// The output field for the number of rows read from files and tables.
    #[setting(xml = "steplinesinputfield", new = "Lines input", variables)]
    pub input_field: NewField,
    /// The output field for the number of rows written to files and tables.
    #[setting(xml = "steplinesoutputfield", new = "Lines output", variables)]
    pub output_field: NewField,
    /// The output field for the number of rows received from other steps.
    #[setting(xml = "steplinesreadfield", new = "Lines read", variables)]
    pub read_field: NewField,
    /// The output field for the number of updated rows.
    #[setting(xml = "steplinesupdatedfield", new = "Lines updated", variables)]
    pub updated_field: NewField,
    /// The output field for the number of rows sent to other steps.
    #[setting(xml = "steplineswrittentfield", new = "Lines written", variables)]
    pub written_field: NewField,
    /// The output field for the number of rejected rows.
    #[setting(xml = "steplineserrorsfield", new = "Lines rejected", variables)]
    pub rejected_field: NewField,
    /// The output field for the step's duration in milliseconds.
    #[setting(xml = "stepsecondsfield", new = "Duration", variables)]
    pub duration_field: NewField,
}

#[derive(Clone, Debug, Settings)]
pub struct MeasuredStep {
    /// The step to report. It must not be downstream of this step.
    #[setting(label = "Step", required, lenient)]
    pub name: StepName,
    /// The number of its copy, counted from 0.
    #[setting(xml = "copyNr", label = "Copy number")]
    pub copy_index: i32,
    /// Fail if that copy does not exist.
    #[setting(xml = "stepRequired")]
    pub required: bool,
}

impl StepsMetrics {
    /// Returns the field of each metric. An empty name means that the metric is not output.
    pub fn build_metric_fields(&self, variables: &Variables) -> [Field; 9] {
        let build_counter = |name: &NewField| Field::new(name.resolve(variables), ValueType::Integer).with_size(10, 0);
        [
            Field::new(self.step_name_field.resolve(variables), ValueType::String),
            Field::new(self.step_id_field.resolve(variables), ValueType::String).with_size(10, -1),
            build_counter(&self.input_field),
            build_counter(&self.output_field),
            build_counter(&self.read_field),
            build_counter(&self.updated_field),
            build_counter(&self.written_field),
            build_counter(&self.rejected_field),
            Field::new(self.duration_field.resolve(variables), ValueType::Integer),
        ]
    }
}

impl StepLogic for StepsMetrics {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        row.extend(self.build_metric_fields(cx.variables).into_iter().filter(|field| !field.name.is_empty()));
    }
}
