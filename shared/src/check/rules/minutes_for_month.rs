use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    code: "minutes-for-month",
    explanation: "In a date mask mm is the minute and MM the month. A mask such as yyyy-mm-dd reads every date as \
        January.",
    check: Check::Settings(check_date_masks),
};

fn check_date_masks(cx: &mut CheckContext<'_>, _summary: &StepSummary) {
    let is_mask = |leaf: &Element| {
        ["format", "mask", "conversion_mask", "date_time_format", "date_format"].iter().any(|tag| leaf.has_name(tag))
    };
    cx.step.element.visit_leaves(
        &|leaf| is_mask(leaf) && correct_mask(&leaf.get_text()).is_some(),
        &mut |path, leaf| {
            let Some(mask) = correct_mask(&leaf.get_text()) else { return };
            let title = format!("use \"{mask}\"");
            let edit = Edit::set(cx.step_index, path, mask);
            let message = format!("in \"{}\", mm is the minute and MM is the month", leaf.get_text());
            cx.report_warning(RULE.code, path, message).suggest_fix(title, edit);
        },
    );
}

/// Returns `mask` with `MM` next to years and days and `mm` in the time, or `None` if it is already correct.
fn correct_mask(mask: &str) -> Option<String> {
    if !mask.contains("mm") && !mask.contains(":MM") {
        return None;
    }
    let mut letters: Vec<char> = mask.chars().collect();
    let mut is_quoted = false;
    let is_pattern = |&position: &usize| {
        is_quoted ^= letters[position] == '\'';
        !is_quoted && letters[position].is_ascii_alphabetic()
    };
    let positions: Vec<usize> = (0..letters.len()).filter(is_pattern).collect();
    let runs: Vec<(char, &[usize])> = positions
        .chunk_by(|a, b| letters[*a] == letters[*b] && a + 1 == *b)
        .map(|run| (letters[run[0]], run))
        .collect();
    for (index, (letter, run)) in runs.iter().enumerate() {
        let [previous_letter, next_letter] =
            [index.wrapping_sub(1), index + 1].map(|position| runs.get(position).map_or(' ', |(letter, _)| *letter));
        let is_time_part = "HhKk".contains(previous_letter) || next_letter == 's';
        let correct_letter = match letter {
            'm' if !is_time_part && ("ydY".contains(previous_letter) || "ydY".contains(next_letter)) => 'M',
            'M' if is_time_part && run.len() == 2 && !"ydY".contains(next_letter) => 'm',
            _ => continue,
        };
        run.iter().for_each(|&position| letters[position] = correct_letter);
    }
    Some(letters.into_iter().collect()).filter(|corrected_mask: &String| corrected_mask != mask)
}
