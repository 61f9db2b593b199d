//! The width of the settings panel. It follows the form's content, until the user sets it for that step type.

use leptos::prelude::*;
use samovar_shared::settings::{SemanticType, Setting, SettingKind};

use super::form::list_prominent_settings;
use super::grid::compute_grid_width;
use crate::preference;

/// All widths are in pixels.
pub const CODE_WIDTH: usize = 860;
const MAX_CONTENT_WIDTH: usize = 1000;
const MIN_WIDE_WIDTH: usize = 520;
/// The panel's padding and scroll bar.
const PADDING: usize = 40;
/// Stored instead of a pixel count, for widths that adapt to the window.
const WIDE: &str = "wide";
const NARROW: &str = "narrow";

/// Returns the width at which the code and the grids of `table` are fully visible.
pub fn compute_content_width(table: &'static [Setting]) -> usize {
    let is_code = |setting: &Setting| setting.get_semantic_type() == Some(SemanticType::Code);
    let get_width = |setting: &'static Setting| match setting.kind {
        SettingKind::Grid(..) if setting.list_columns().into_iter().any(is_code) => CODE_WIDTH,
        SettingKind::Grid(..) => compute_grid_width(setting) + PADDING,
        _ if is_code(setting) => CODE_WIDTH,
        _ => 0,
    };
    list_prominent_settings(table).map(get_width).max().unwrap_or(0).min(MAX_CONTENT_WIDTH)
}

#[derive(Clone, Copy)]
pub struct PanelWidth {
    /// The type ID of the selected step and the width of its content. The ID is empty for other selections.
    content: Memo<(String, usize)>,
    preference_change: Trigger,
}

impl PanelWidth {
    pub fn new(content: Memo<(String, usize)>) -> Self {
        Self { content, preference_change: Trigger::new() }
    }

    fn format_preference_name(self) -> String {
        format!("panel-width.{}", self.content.read().0)
    }

    /// Returns the width, and whether the user has set it with the splitter.
    fn get_pixels(self) -> (usize, bool) {
        self.preference_change.track();
        let content_width = self.content.read().1;
        match preference::get_value(&self.format_preference_name()).as_deref() {
            Some(WIDE) => (content_width.max(CODE_WIDTH), false),
            Some(NARROW) => (0, false),
            stored => stored.and_then(|text| text.parse().ok()).map_or((content_width, false), |pixels| (pixels, true)),
        }
    }

    pub fn is_wide(self) -> bool {
        self.get_pixels().0 >= MIN_WIDE_WIDTH
    }

    pub fn format_css(self) -> String {
        match self.get_pixels() {
            (pixels, true) => format!("{pixels}px"),
            (pixels, false) => format!("clamp(var(--narrow-panel), {pixels}px, var(--wide-panel))"),
        }
    }

    fn store(self, value: &str) {
        preference::set_value(&untrack(|| self.format_preference_name()), value);
        self.preference_change.notify();
    }

    pub fn set_pixels(self, pixels: u32) {
        self.store(&pixels.to_string());
    }

    pub fn toggle(self) {
        self.store(if untrack(|| self.is_wide()) { NARROW } else { WIDE });
    }
}
