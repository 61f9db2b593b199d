use crate::names::is_same_name;
use crate::steps::prelude::*;

/// Computes the cartesian product of its inputs, and keeps the combinations that satisfy a condition.
#[derive(Clone, Debug, Step)]
#[step(id = "JoinRows", name = "Join rows (cartesian product)", name_zh = "记录关联 (笛卡尔输出)", family = Joins)]
#[step(icon = LuGrid3x3, input = Separate)]
pub struct JoinRows {
    /// The step whose fields come first, and whose rows are not buffered. Default: the step of the first hop.
    #[setting(label = "Main step", lenient)]
    pub main: StepName,
    /// The join condition. If empty, every combination is kept.
    #[setting(xml = "compare/condition")]
    pub condition: Condition,

    /// The directory in which Kettle spills the rows of the other steps.
    #[setting(section = "Kettle's tuning", new = "%%java.io.tmpdir%%", tuning)]
    pub directory: FilePath,
    /// The name prefix of Kettle's temporary files.
    #[setting(label = "File prefix", new = "out", tuning)]
    pub prefix: String,
    /// The number of rows per input that Kettle keeps in memory.
    #[setting(absent = -1, new = 500, tuning)]
    pub cache_size: i32,
}

impl JoinRows {
    /// Reorders `steps` from hop order to output field order by swapping the main step with the first
    /// (`BaseStep.swapFirstInputRowSetIfExists`).
    pub fn order_steps(&self, steps: &mut [impl AsRef<str>]) {
        if let Some(main_index) = steps.iter().position(|step| is_same_name(step.as_ref(), &self.main)) {
            steps.swap(0, main_index);
        }
    }
}

impl StepLogic for JoinRows {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let mut steps = cx.list_input_steps();
        self.order_steps(&mut steps);
        cx.clear_fields(row);
        for (index, step) in steps.into_iter().enumerate() {
            let start_index = row.len();
            cx.append_source_fields(row, step);
            // Kettle clones the rows of every input but the main one.
            row[start_index..].iter_mut().for_each(|field| field.sql_timestamp &= index == 0);
        }
    }
}
