use arrow_buffer::BooleanBufferBuilder;
use samovar_shared::steps::flow::switch_case::SwitchCase;
use samovar_shared::value::{SortOptions, write_sort_key};

use crate::prelude::*;

impl Operator for SwitchCase {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if self.field.is_empty() {
            fail!(InvalidSetting, "choose the field to switch on");
        }
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let switch = Switch::bind(self, &input, cx)?;
        cx.map(move |batch, rejects| Ok(switch.route_rows(batch, rejects))).await
    }
}

struct Switch {
    column_index: usize,
    converter: Converter,
    sort_options: SortOptions,
    targets: Vec<Target>,
    /// The indexes into `targets` for each case value, by its sort key.
    targets_by_key: foldhash::HashMap<Vec<u8>, Vec<usize>>,
    /// The case values in order, if they are matched as substrings.
    substrings: Option<Vec<String>>,
    null_targets: Vec<usize>,
    default_targets: Vec<usize>,
}

impl Switch {
    fn bind(step: &SwitchCase, input: &Fields, cx: &StepContext) -> StepResult<Self> {
        let column_index = find_column_index(input, &step.field)?;
        let kind = step.kind.or(ValueType::String);
        if step.contains && kind != ValueType::String {
            fail!(InvalidSetting, "matching by contains needs case values of the type String");
        }
        let case_field =
            Field::new(&step.field, kind).with_mask(&step.mask).with_symbols(&step.decimal, &step.group, "");
        let format = TextFormat::new(&case_field, cx.format_settings());
        let mut switch = Self {
            column_index,
            converter: Converter::new(&input[column_index], &case_field, cx.format_settings()),
            sort_options: SortOptions::from_field(&case_field, cx.format_settings()),
            targets: Vec::new(),
            targets_by_key: Default::default(),
            substrings: step.contains.then(Vec::new),
            null_targets: Vec::new(),
            default_targets: Vec::new(),
        };
        for case in &step.cases {
            let describe_case = || format!("the case {:?}", case.value);
            let target = switch.add_target(cx.find_target(&case.target_step).with_context(describe_case)?);
            let text = Some(case.value.as_str()).filter(|text| !text.is_empty());
            let value = format.parse_cell(text, "", "", Trim::None).with_context(describe_case)?;
            if cx.format_settings().is_null(&value) {
                switch.null_targets.push(target);
                continue;
            }
            let mut key = Vec::new();
            write_sort_key(&value, switch.sort_options, &mut key);
            switch.targets_by_key.entry(key).or_default().push(target);
            switch.substrings.iter_mut().for_each(|substrings| substrings.extend(value.as_str().map(str::to_owned)));
        }
        if let Ok(default) = cx.find_target(&step.default_step) {
            switch.default_targets = vec![switch.add_target(default)];
        }
        if switch.null_targets.is_empty() {
            switch.null_targets = switch.default_targets.clone();
        }
        Ok(switch)
    }

    fn add_target(&mut self, target: Target) -> usize {
        self.targets.iter().position(|existing| *existing == target).unwrap_or_else(|| {
            self.targets.push(target);
            self.targets.len() - 1
        })
    }

    fn route_rows(&self, batch: &Batch, rejects: &mut Rejects) -> BatchOutput {
        let mut masks: Vec<_> = self.targets.iter().map(|_| BooleanBufferBuilder::new(batch.len())).collect();
        masks.iter_mut().for_each(|mask| mask.advance(batch.len()));
        let mut key = Vec::new();
        for (row, value) in batch.column(self.column_index).iter().enumerate() {
            match self.converter.convert(value) {
                Ok(value) => self
                    .find_targets(value, &mut key)
                    .iter()
                    .for_each(|target_index| masks[*target_index].set_bit(row, true)),
                Err(error) => rejects.add(row, RowError::fatal(error)),
            }
        }
        let masks = masks.iter_mut().map(BooleanBufferBuilder::finish);
        BatchOutput::with_routes(batch.clone(), self.targets.iter().copied().zip(masks).collect())
    }

    fn find_targets(&self, value: Value, key: &mut Vec<u8>) -> &[usize] {
        if self.converter.source().format_settings().is_null(&value) {
            return &self.null_targets;
        }
        let substrings_and_text = self.substrings.as_ref().zip(value.as_str());
        let substring = substrings_and_text
            .and_then(|(substrings, text)| substrings.iter().find(|substring| text.contains(substring.as_str())));
        key.clear();
        write_sort_key(
            &substring.map_or(value.as_borrowed(), |substring| substring.as_str().into()),
            self.sort_options,
            key,
        );
        self.targets_by_key.get(key).unwrap_or(&self.default_targets)
    }
}
