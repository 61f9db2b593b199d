//! The comparison of two versions of a file: the canvas, and a keyboard-navigable list of change cards.

use std::sync::Arc;

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::index::{FileImpact, ImpactRequest};
use samovar_shared::api::review::{ChangedFile, ReviewTarget, Revision, RevisionContext};
use samovar_shared::api::rows::DocumentContext;
use samovar_shared::document::{Document, is_kettle_file};
use samovar_shared::review::{Review, render_project_impact};

use super::review_canvas::ReviewCanvas;
use super::rows::{RowComparison, RowsPane};
use super::{ReviewSource, Reviews, read_both_versions, spawn_owned};
use crate::api;
use crate::commands::{self, Command};
use crate::ui::{Glyph, Icon, IconButton, ResizablePane, Splitter, icons, scroll_into_view, show_error_toast};
use crate::workspace::environment::get_selected_environment;

#[derive(Clone, Copy)]
pub struct Comparison {
    pub review: StoredValue<Arc<Review>>,
    /// The preview configuration of the earlier and the later version.
    pub contexts: StoredValue<[RevisionContext; 2]>,
    /// The index of the selected step, which may have no card.
    pub selected_step: RwSignal<Option<usize>>,
    pub selected_card: RwSignal<Option<usize>>,
}

impl Comparison {
    pub fn select_step(self, step: Option<usize>) {
        match step.and_then(|step| self.review.read_value().find_card_index(step)) {
            Some(card) => self.reveal_card(card),
            None => {
                self.selected_card.set(None);
                self.selected_step.set(step);
            }
        }
    }

    fn select_card(self, card: usize) {
        self.selected_card.set(Some(card));
        self.selected_step.set(self.review.read_value().cards[card].step);
    }

    fn reveal_card(self, card: usize) {
        self.select_card(card);
        // Scroll to the heading last, in case the card is taller than the panel.
        scroll_into_view(&format!("card-{card}"));
        scroll_into_view(&format!("card-{card}-top"));
    }

    /// Moves the selection by `delta` cards, wrapping around at both ends.
    fn move_selection(self, delta: isize) {
        let card_count = self.review.read_value().cards.len() as isize;
        let current_index =
            self.selected_card.get_untracked().map_or(if delta > 0 { -1 } else { 0 }, |card| card as isize);
        if card_count > 0 {
            self.reveal_card((current_index + delta).rem_euclid(card_count) as usize);
        }
    }
}

fn draw_message(icon: Glyph, title: String, text: String) -> AnyView {
    view! { <div class="empty placeholder-message" role="status"><Icon icon /><h2>{title}</h2><p>{text}</p></div> }
        .into_any()
}

#[component]
pub fn ReviewView() -> impl IntoView {
    let reviews = expect_context::<Reviews>();
    // The file's version in the work tree is part of the value, so that a change on disk reloads it.
    let selected_file = Memo::new(move |_| {
        let file = reviews.selected_file.get()?;
        let is_in_work_tree = file.after.as_ref().is_some_and(|after| after.commit.is_none());
        let version = reviews.work_tree_versions.read().get(file.get_path()).filter(|_| is_in_work_tree).cloned();
        Some((file, version))
    });
    move || {
        let target = match reviews.source.get()? {
            ReviewSource::Git(target) => target,
            ReviewSource::Dropped(files) => {
                let [(_, before), (name, after)] = *files;
                let path = if is_kettle_file(&name) { name } else { format!("{name}.ktr") };
                return Some(untrack(|| draw_comparison(&path, [None, None], before, after)));
            }
        };
        if let Some((file, _)) = selected_file.get() {
            return Some(untrack(|| load_comparison(file)));
        }
        Some(match (reviews.files.get()?, target) {
            (Err(cause), _) => draw_message(icons::LuGitBranch, tr!("These changes cannot be listed").into(), cause),
            (Ok(_), ReviewTarget::History(path)) => {
                draw_message(icons::LuHistory, tr!("No history").into(), tr!("Git does not track {path}.", path))
            }
            (Ok(_), ReviewTarget::Revisions(revisions)) => {
                let finding = if revisions.is_empty() {
                    tr!("No .ktr or .kjb file changed since the last commit.").to_owned()
                } else {
                    tr!("No .ktr or .kjb file changed in {revisions}.", revisions)
                };
                let text = format!("{finding} {}", tr!("Type a commit or a range at the left, such as main..HEAD."));
                draw_message(icons::LuCircleCheck, tr!("Nothing to review").into(), text)
            }
        })
    }
}

fn load_comparison(file: ChangedFile) -> AnyView {
    let versions = RwSignal::new(None);
    let path = file.get_path().to_owned();
    let revisions = [file.before.clone(), file.after.clone()];
    spawn_owned(async move { _ = versions.try_set(Some(read_both_versions(&file).await)) });
    let view = move || {
        Some(match versions.get()? {
            Ok((before, after)) => untrack(|| draw_comparison(&path, revisions.clone(), before, after)),
            Err(cause) => draw_message(icons::LuFileX, tr!("{path} cannot be compared", path), cause),
        })
    };
    view.into_any()
}

fn draw_comparison(path: &str, revisions: [Option<Revision>; 2], before: Document, after: Document) -> AnyView {
    let project_impact = RwSignal::new(Vec::new());
    // Dropped files are not part of the project.
    if revisions.iter().any(Option::is_some) {
        let versions = [before.to_bytes(), after.to_bytes()];
        let request = ImpactRequest { path: path.to_owned(), before_length: versions[0].len() };
        spawn_owned(async move {
            match api::upload_document::<Vec<FileImpact>>(Route::ProjectImpact, &request, &versions.concat()).await {
                Ok(files) => _ = project_impact.try_set(files),
                Err(error) => show_error_toast(error.message),
            }
        });
    }
    let draw_project_impact = move || {
        render_project_impact(&project_impact.read()).map(|markup| view! { <div inner_html=markup.to_string()></div> })
    };
    let review = Arc::new(Review::new(before, after));
    let context = DocumentContext {
        path: path.to_owned(),
        environment: untrack(get_selected_environment),
        ..DocumentContext::default()
    };
    let comparison = Comparison {
        review: StoredValue::new(review.clone()),
        contexts: StoredValue::new(revisions.map(|revision| RevisionContext { context: context.clone(), revision })),
        selected_step: RwSignal::new(review.cards.first().and_then(|card| card.step)),
        selected_card: RwSignal::new((!review.cards.is_empty()).then_some(0)),
    };
    let row_comparison = RowComparison::new(comparison);
    commands::register_command(
        Command::new(tr!("Next change"), icons::LuChevronDown, move || comparison.move_selection(1))
            .with_keys(&["J"])
            .disable_while_typing(),
    );
    commands::register_command(
        Command::new(tr!("Previous change"), icons::LuChevronUp, move || comparison.move_selection(-1))
            .with_keys(&["K"])
            .disable_while_typing(),
    );
    let cards = review.cards.iter().enumerate().map(|(index, card)| {
        view! {
            <article id=format!("card-{index}") aria-current=move || (comparison.selected_card.get() == Some(index)).to_string()
                on:click=move |_| comparison.select_card(index)>
                <div class="card-top" id=format!("card-{index}-top")></div>
                <div inner_html=card.markup.to_string()></div>
            </article>
        }
    });
    let card_count = review.cards.len();
    let cards = cards.collect_view();
    let summary = review.render_summary().to_string();
    let empty_message = review.render_empty_state().map(|markup| markup.to_string());
    let format_position =
        move || comparison.selected_card.get().map(|card| tr!("{card} of {card_count}", card = card + 1, card_count));
    view! {
        <div class="review">
            <div class="centre">
                <ReviewCanvas comparison row_comparison />
                <RowsPane row_comparison />
            </div>
            <Splitter pane=ResizablePane::Inspector />
            <aside class="review-panel" aria-label=tr!("Changes")>
                <header>
                    <div class="spacer" inner_html=summary></div>
                    <div class="row stepper" hidden={card_count < 2}>
                        <span class="faint" role="status" aria-label=tr!("Position")>{format_position}</span>
                        <IconButton icon=icons::LuChevronUp label=tr!("Previous change (K)") on:click=move |_| comparison.move_selection(-1) />
                        <IconButton icon=icons::LuChevronDown label=tr!("Next change (J)") on:click=move |_| comparison.move_selection(1) />
                    </div>
                </header>
                <div class="cards" tabindex="0">{cards}{empty_message.map(|markup| view! { <div inner_html=markup></div> })}{draw_project_impact}</div>
                <footer>
                    <span><kbd>"J"</kbd><kbd>"K"</kbd>{tr!("Changes")}</span>
                    <span><kbd>"N"</kbd><kbd>"P"</kbd>{tr!("Files")}</span>
                    <span hidden=!row_comparison.is_available()><kbd>"R"</kbd>{tr!("Rows")}</span>
                </footer>
            </aside>
        </div>
    }
    .into_any()
}
