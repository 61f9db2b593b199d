//! Digests of everything that a step's rows depend on.
//!
//! The web UI uses them to decide which edits need a new preview, and the server to decide which cached rows are valid.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::document::Document;
use crate::preview::resources::{ResourceKind, classify_tag};
use crate::registry::get_step_type;
use crate::xml::Element;

/// Digests that change whenever a step's rows could, and not when a step is only moved.
pub struct StepDigests(HashMap<usize, StepDigest>);

#[derive(Clone, Copy)]
struct StepDigest {
    /// Covers the input rows.
    input_digest: u64,
    /// Covers the input rows and the step's settings.
    processing_digest: u64,
    /// Also covers how the step distributes its rows.
    output_digest: u64,
    is_remote: bool,
}

impl StepDigests {
    pub fn from_document(document: &Document) -> Self {
        Self::from_target_steps(document, (0..document.steps().len()).collect())
    }

    /// Computes the digests of `step` and its upstream steps.
    pub fn from_step(document: &Document, step: usize) -> Self {
        Self::from_target_steps(document, vec![step])
    }

    fn from_target_steps(document: &Document, mut pending_steps: Vec<usize>) -> Self {
        let steps = document.steps();
        let mut upstream_steps = vec![Vec::new(); steps.len()];
        let mut output_hashers = vec![DefaultHasher::new(); steps.len()];
        for hop in document.hops() {
            let Some((from, to)) = hop.get_endpoints() else { continue };
            (to, hop.enabled).hash(&mut output_hashers[from]);
            upstream_steps[to].extend(hop.enabled.then_some(from));
        }
        for error_handling in document.error_handling() {
            let Some(from) = document.find_step_index(&error_handling.source) else { continue };
            error_handling.to_tag_values().hash(&mut output_hashers[from]);
            // Rejected rows reach their target even where the file has no hop for them.
            if let Some(to) = document.find_step_index(&error_handling.target).filter(|_| error_handling.enabled) {
                upstream_steps[to].push(from);
            }
        }
        let parameters: Vec<_> =
            document.parameters().into_iter().map(|parameter| (parameter.name, parameter.default)).collect();
        let file_digest = compute_digest((document.name(), parameters));
        let connections_digest =
            compute_digest(document.connections().map(|element| hash_settings(element).0).collect::<Vec<_>>());

        let mut digests: HashMap<usize, StepDigest> = HashMap::new();
        let mut visited_flags = vec![false; steps.len()];
        while let Some(&step) = pending_steps.last() {
            if !std::mem::replace(&mut visited_flags[step], true) {
                pending_steps
                    .extend(upstream_steps[step].iter().filter(|upstream_index| !visited_flags[**upstream_index]));
                continue;
            }
            pending_steps.pop();
            if digests.contains_key(&step) {
                continue;
            }
            // An upstream step can lack its digest only in a cycle, which never runs.
            let upstream_digests: Vec<_> = upstream_steps[step]
                .iter()
                .map(|upstream_index| digests.get(upstream_index).map(|step_digest| step_digest.output_digest))
                .collect();
            let input_digest = compute_digest((&upstream_digests, (!upstream_digests.is_empty()).then_some(step)));
            let (settings_digest, is_remote) = hash_settings(&steps[step].element);
            let processing_digest =
                compute_digest((input_digest, settings_digest, file_digest, is_remote.then_some(connections_digest)));
            digests.insert(
                step,
                StepDigest {
                    input_digest,
                    processing_digest,
                    output_digest: compute_digest((processing_digest, output_hashers[step].finish())),
                    is_remote,
                },
            );
        }
        Self(digests)
    }

    /// Returns the digest of the output rows of `step`.
    pub fn get_output_digest(&self, step: usize) -> u64 {
        self.0[&step].output_digest
    }

    /// Returns the digest of the input rows of `step`.
    pub fn get_input_digest(&self, step: usize) -> u64 {
        self.0[&step].input_digest
    }

    /// Returns the output digests of the steps that may run Java code, themselves or in a file that they call.
    pub fn iter_code_digests<'a>(&'a self, document: &'a Document) -> impl Iterator<Item = u64> + 'a {
        let code_steps = self.0.iter().filter(|(step, _)| may_run_java(document, **step));
        code_steps.map(|(_, digest)| digest.output_digest)
    }

    /// Returns the steps that may access a server, in file order, each with a digest of everything that it could send.
    pub fn iter_remote_steps(&self) -> impl Iterator<Item = (usize, u64)> + use<> {
        let remote_steps = self.0.iter().filter(|(_, digest)| digest.is_remote);
        let mut remote_steps: Vec<_> = remote_steps.map(|(step, digest)| (*step, digest.processing_digest)).collect();
        remote_steps.sort_unstable();
        remote_steps.into_iter()
    }
}

fn may_run_java(document: &Document, step: usize) -> bool {
    let Some(step_type) = get_step_type(document, step) else { return false };
    let element = &document.steps()[step].element;
    let mut has_code = false;
    step_type.create_scope(element).walk(&mut |setting_ref| has_code |= setting_ref.setting.is_script());
    has_code || step_type.read(element).get_callee().is_some()
}

fn compute_digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Returns a digest of the settings in `element`, and whether any of them names a resource other than a local file.
fn hash_settings(element: &Element) -> (u64, bool) {
    let mut hasher = DefaultHasher::new();
    let mut is_remote = false;
    element.visit_leaves(&|_| true, &mut |path, leaf| {
        if !path.starts_with("GUI/") {
            let text = leaf.get_text();
            (path, &text).hash(&mut hasher);
            is_remote = is_remote || classify_tag(leaf.name(), &text).is_some_and(|kind| kind != ResourceKind::File);
        }
    });
    (hasher.finish(), is_remote)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::{Edit, Point, Target};

    const QUERY: usize = 0;
    const FILTER: usize = 1;
    const CALL: usize = 2;

    fn build_document() -> Document {
        let xml = "<transformation><info><name>t</name></info>
            <connection><name>shop</name><server>db.example</server><port>5432</port><database>${DB}</database></connection>
            <order>
              <hop><from>query</from><to>filter</to><enabled>Y</enabled></hop>
              <hop><from>filter</from><to>call</to><enabled>Y</enabled></hop>
            </order>
            <step><name>query</name><type>A</type><connection>shop</connection><sql>select 1</sql></step>
            <step><name>filter</name><type>B</type><limit>1</limit></step>
            <step><name>call</name><type>C</type><url>http://api.example/</url></step>
            </transformation>";
        Document::parse(xml.as_bytes()).unwrap()
    }

    /// Returns the steps whose output digest `edit` changes, and the remote steps whose processing digest it changes.
    fn compute_edit_effect(edit: Edit) -> (Vec<usize>, Vec<usize>) {
        let before = StepDigests::from_document(&build_document());
        let after = StepDigests::from_document(&build_document().apply(&edit).unwrap());
        let changed_steps = [QUERY, FILTER, CALL]
            .into_iter()
            .filter(|step| before.get_output_digest(*step) != after.get_output_digest(*step));
        let remote =
            after.iter_remote_steps().filter(|remote| !before.iter_remote_steps().any(|previous| previous == *remote));
        (changed_steps.collect(), remote.map(|(step, _)| step).collect())
    }

    #[test]
    fn edit_changes_digests_of_step_and_downstream_steps() {
        assert_eq!(compute_edit_effect(Edit::Move { step: QUERY, to: Point { x: 9, y: 9 } }), (vec![], vec![]));
        assert_eq!(compute_edit_effect(Edit::set(FILTER, "limit", "2")), (vec![FILTER, CALL], vec![CALL]));
        assert_eq!(compute_edit_effect(Edit::set(QUERY, "sql", "sel")), (vec![QUERY, FILTER, CALL], vec![QUERY, CALL]));
        let host_edit = Edit::Set { target: Target::Connection(0), path: "server".into(), value: "d".into() };
        assert_eq!(compute_edit_effect(host_edit).1, [QUERY, CALL]);
    }

    #[test]
    fn digest_is_independent_of_requested_step() {
        assert_eq!(
            StepDigests::from_step(&build_document(), FILTER).get_output_digest(FILTER),
            StepDigests::from_document(&build_document()).get_output_digest(FILTER)
        );
    }

    #[test]
    fn traversal_terminates_on_cycle() {
        let text = build_document().to_text().replace("<to>call</to>", "<to>query</to>");
        assert_eq!(
            StepDigests::from_step(&Document::parse(text.as_bytes()).unwrap(), FILTER).iter_remote_steps().count(),
            1
        );
    }
}
