//! The page of commands, from their clap definitions.

use clap::{Arg, Command};
use samovar::cli::{EXIT_CODES_HEADING, build_command};

use crate::markdown::{build_anchor, escape_text, render_table, render_title};

pub fn render_page() -> String {
    let mut root = build_command().disable_help_subcommand(true);
    root.build();
    let index_rows = root.get_subcommands().map(|command| {
        [format!("[`{}`](#{})", command.get_name(), build_anchor(get_full_name(command))), get_summary(command)]
    });
    render_title("Commands", "server/src/cli")
        + "\nWithout a command, [`samovar`](#samovar) serves a directory to the browser. Every command accepts `--help`.\n"
        + &render_table(["Command", "Description"], index_rows)
        + &render_command(&root)
}

fn get_full_name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}

fn get_summary(command: &Command) -> String {
    escape_text(&command.get_about().map(ToString::to_string).unwrap_or_default())
}

/// Returns the section of `command`, followed by those of its subcommands.
fn render_command(command: &Command) -> String {
    let name = get_full_name(command);
    let heading_marker = if name.split(' ').count() > 2 { "###" } else { "##" };
    let after_help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    // Pan and Kitchen parse their own flags, and describe them before their exit codes.
    let (flags, exit_codes) = after_help.split_once(EXIT_CODES_HEADING).unwrap_or((&after_help, ""));
    let usage = if flags.is_empty() {
        command.clone().render_usage().to_string()
    } else {
        format!("Usage: {name} [OPTIONS] [ARGUMENTS]...\n\n{}", flags.trim_end())
    };
    let mut text = format!("\n{heading_marker} {name}\n\n{}.\n\n```text\n{usage}\n```\n", get_summary(command));

    let mut arguments: Vec<&Arg> =
        command.get_arguments().filter(|argument| !argument.is_hide_set() && argument.get_id() != "help").collect();
    arguments.sort_by_key(|argument| !argument.is_positional());
    if !arguments.is_empty() {
        text += &render_table(["Argument", "Description"], arguments.into_iter().map(render_argument));
    }
    if !exit_codes.is_empty() {
        let pairs = exit_codes.lines().filter_map(|line| line.trim().split_once("  "));
        text +=
            &render_table(["Exit code", "Meaning"], pairs.map(|(code, meaning)| [code.into(), escape_text(meaning)]));
    }
    text.extend(command.get_subcommands().map(render_command));
    text
}

fn render_argument(argument: &Arg) -> [String; 2] {
    let short_flag = argument.get_short().map(|letter| format!("`-{letter}`, ")).unwrap_or_default();
    let help = argument.get_help().map(ToString::to_string).unwrap_or_default();
    let mut sentences = match help.strip_suffix(']').and_then(|help| help.split_once(" [default: ")) {
        Some((description, default)) => vec![escape_text(description), format!("Default: {}", escape_text(default))],
        None => vec![escape_text(&help)],
    };
    if argument.get_action().takes_values() {
        let values: Vec<String> = argument.get_possible_values().iter().map(|value| value.get_name().into()).collect();
        sentences.extend((!values.is_empty()).then(|| format!("One of `{}`", values.join("`, `"))));
        sentences.extend(argument.get_default_values().iter().map(|value| format!("Default: `{}`", value.display())));
    }
    [format!("{short_flag}`{argument}`"), sentences.join(". ")]
}
