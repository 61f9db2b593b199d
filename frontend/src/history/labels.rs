//! The text and icons that describe a run.

use samovar_api::history::{RunRecord, TriggerKind};
use samovar_api::runs::Trigger;

use crate::ui::{Glyph, icons};

pub fn get_trigger_label(kind: TriggerKind) -> &'static str {
    match kind {
        TriggerKind::WebUi => tr!("Web UI"),
        TriggerKind::CommandLine => tr!("Command line"),
        TriggerKind::Pan => "Pan",
        TriggerKind::Kitchen => "Kitchen",
        TriggerKind::Carte => "Carte",
        TriggerKind::Schedule => tr!("Schedule"),
    }
}

pub fn get_trigger_icon(kind: TriggerKind) -> Glyph {
    match kind {
        TriggerKind::WebUi => icons::LuMousePointer2,
        TriggerKind::CommandLine | TriggerKind::Pan | TriggerKind::Kitchen => icons::LuTerminal,
        TriggerKind::Carte => icons::LuServer,
        TriggerKind::Schedule => icons::LuCalendarClock,
    }
}

pub fn format_trigger(trigger: &Trigger) -> String {
    match trigger {
        Trigger::Schedule(name) => tr!("Schedule {name}", name),
        _ => get_trigger_label(trigger.into()).to_owned(),
    }
}

pub fn get_user(run: &RunRecord) -> Option<String> {
    run.origin.as_ref()?.user.clone()
}
