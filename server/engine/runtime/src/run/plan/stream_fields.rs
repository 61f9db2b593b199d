//! Determines the fields of a stream that has sent no rows.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use samovar_shared::names::is_same_name;
use samovar_shared::value::Fields;

use crate::run::plan::StepImplementation;
use crate::run::state::RunState;

/// The maximum number of upstream steps that a prediction follows. It bounds the recursion.
const MAX_PREDICTION_DEPTH: usize = 32;

/// Returns the output fields of the step with the given index.
type FieldSource<'a> = &'a dyn Fn(usize) -> Arc<Fields>;

impl RunState {
    /// Returns the fields of the rows that `sender` would have sent to `receiver`.
    pub(crate) fn resolve_hop_fields(&self, sender: usize, receiver: usize) -> Arc<Fields> {
        self.get_hop_fields(sender, receiver, &|index| self.resolve_output_fields(index))
    }

    /// Like [`Self::resolve_hop_fields`] for each of `senders`, which may still be running and may send other fields.
    pub(crate) fn predict_input_fields(&self, senders: &[usize], receiver: usize) -> Vec<Arc<Fields>> {
        let cache = RefCell::default();
        let predict_fields = |index| self.predict_output_fields(index, 0, &cache);
        senders.iter().map(|sender| self.get_hop_fields(*sender, receiver, &predict_fields)).collect()
    }

    fn predict_output_fields(
        &self,
        index: usize,
        depth: usize,
        cache: &RefCell<HashMap<usize, Arc<Fields>>>,
    ) -> Arc<Fields> {
        let cached = self.progress.steps[index].fields.get().cloned().or_else(|| cache.borrow().get(&index).cloned());
        if cached.is_some() || depth == MAX_PREDICTION_DEPTH {
            return cached.unwrap_or_default();
        }
        let fields = self.get_declared_fields(index, &|sender| self.predict_output_fields(sender, depth + 1, cache));
        cache.borrow_mut().insert(index, fields.clone());
        fields
    }

    /// Returns the fields of any batch that the step has sent, even an empty one, or else its declared output fields.
    fn resolve_output_fields(&self, index: usize) -> Arc<Fields> {
        let compute_fields = || self.get_declared_fields(index, &|sender| self.resolve_output_fields(sender));
        self.progress.steps[index].fields.get_or_init(compute_fields).clone()
    }

    fn get_hop_fields(&self, sender: usize, receiver: usize, source: FieldSource) -> Arc<Fields> {
        let step = &self.plan.steps[sender];
        let is_error_hop = step.hops.iter().any(|hop| hop.is_error_hop && hop.target == Some(receiver));
        match step.error_rules.as_ref().filter(|_| is_error_hop) {
            Some(rules) => Arc::new(
                rules.build_error_fields(&self.get_main_input_fields(sender, source).unwrap_or_else(|| source(sender))),
            ),
            None => source(sender),
        }
    }

    fn get_main_input_fields(&self, index: usize, source: FieldSource) -> Option<Arc<Fields>> {
        let step = &self.plan.steps[index];
        let is_main =
            |sender: &&usize| !step.source_steps.iter().any(|name| is_same_name(name, &self.plan.steps[**sender].name));
        step.upstream_steps.iter().find(is_main).map(|sender| self.get_hop_fields(*sender, index, source))
    }

    fn get_declared_fields(&self, index: usize, source: FieldSource) -> Arc<Fields> {
        let step = &self.plan.steps[index];
        let StepImplementation::Operator(operator, element) = &step.implementation else { return Arc::default() };
        let inputs: Vec<_> =
            step.upstream_steps.iter().map(|sender| self.get_hop_fields(*sender, index, source)).collect();
        let names = step.upstream_steps.iter().map(|sender| self.plan.steps[*sender].name.as_str());
        let inputs: Vec<_> = names.zip(inputs.iter().map(Arc::as_ref)).collect();
        let main_fields = self.get_main_input_fields(index, source).unwrap_or_default();
        Arc::new(operator.step_type.read(element).build_output_fields(
            &step.name,
            &main_fields,
            &inputs,
            &self.config.variables,
        ))
    }
}
