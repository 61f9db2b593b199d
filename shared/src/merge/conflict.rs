//! Conflicts, and the choice of a side for each.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Conflict {
    pub step: Option<String>,
    /// The setting's form label. Empty if the conflict is about the whole step.
    pub setting: String,
    /// A description of the changes on both sides, with secrets redacted.
    pub reason: String,
}

impl std::fmt::Display for Conflict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let step = self.step.iter().map(|step| format!("step \"{step}\""));
        let parts: Vec<String> = step.chain((!self.setting.is_empty()).then(|| self.setting.clone())).collect();
        write!(formatter, "{}: {}", if parts.is_empty() { "the file".into() } else { parts.join(", ") }, self.reason)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Ours,
    Theirs,
}

impl Side {
    pub const ALL: [Self; 2] = [Self::Ours, Self::Theirs];

    pub fn select<T>(self, ours: T, theirs: T) -> T {
        if self == Self::Ours { ours } else { theirs }
    }

    pub fn opposite(self) -> Self {
        self.select(Self::Theirs, Self::Ours)
    }

    pub fn name(self) -> &'static str {
        self.select("ours", "theirs")
    }

    /// The reason of a conflict in which the other side removes what this side modifies by `action`.
    pub(super) fn describe_removal(self, action: &str) -> String {
        match self {
            Self::Ours => format!("theirs removes it, and ours {action}"),
            Self::Theirs => format!("ours removes it, and theirs {action}"),
        }
    }
}

/// Records each conflict once, and returns the side chosen for it.
pub(super) struct ConflictRecorder<'a> {
    choices: &'a [(Conflict, Side)],
    default_side: Side,
    pub is_base_known: bool,
    conflicts: Vec<Conflict>,
    recorded_conflicts: std::collections::HashSet<Conflict>,
}

impl<'a> ConflictRecorder<'a> {
    pub fn new(choices: &'a [(Conflict, Side)], default_side: Side, is_base_known: bool) -> Self {
        Self { choices, default_side, is_base_known, conflicts: Vec::new(), recorded_conflicts: Default::default() }
    }

    /// `reason` attributes a change to each side, which requires the base version.
    pub fn choose_side(&mut self, step: Option<&str>, setting: &str, reason: &str) -> Side {
        let reason = if self.is_base_known { reason } else { "the two sides differ" };
        self.record_conflict(Conflict { step: step.map(Into::into), setting: setting.into(), reason: reason.into() })
    }

    pub fn record_conflict(&mut self, conflict: Conflict) -> Side {
        let choice = self.choices.iter().find(|(resolved_conflict, _)| *resolved_conflict == conflict);
        if self.recorded_conflicts.insert(conflict.clone()) {
            self.conflicts.push(conflict);
        }
        choice.map_or(self.default_side, |(_, side)| *side)
    }

    pub fn into_conflicts(self) -> Vec<Conflict> {
        self.conflicts
    }
}

/// The setting label of a conflict about a hop.
pub(super) fn format_hop_label(target: &str) -> String {
    format!("Hop to \"{target}\"")
}
