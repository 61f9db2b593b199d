//! Temporary overlays: modal dialogs, detail cards and menus.

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;

use leptos::ev::MouseEvent;
use leptos::html;
use leptos::prelude::*;
use samovar_shared::canvas::geometry::point;
use wasm_bindgen::JsCast;

use crate::ui::{Choice, Picker};

const CARD_ELEMENT_ID: &str = "card";

thread_local! {
    static ROOT_OWNER: Owner = Owner::default();
    /// Dropping this handle unmounts the last dialog.
    static MOUNT_HANDLE: Cell<Option<Box<dyn Any>>> = const { Cell::new(None) };
}

fn mount_overlay(view: Box<dyn FnOnce() -> AnyView>) {
    let Some(body) = document().body() else { return };
    // It must outlive the menu or button that opened it.
    let owner = ROOT_OWNER.with(Owner::clone);
    MOUNT_HANDLE.set(Some(Box::new(owner.with(|| leptos::mount::mount_to(body, view)))));
}

/// Returns the bounding box of the button or list item that contains the target of `event`.
fn get_target_bounds(event: &MouseEvent) -> Option<web_sys::DomRect> {
    let source = event_target::<web_sys::Element>(event).closest("button, li").ok()??;
    Some(source.get_bounding_client_rect())
}

/// Opens a menu under the button that was pressed, or at the pointer for a right click.
pub fn open_menu_at(event: &MouseEvent, label: &str, choices: Vec<Choice>) {
    event.prevent_default();
    let below_button = get_target_bounds(event)
        .filter(|_| event.button() == 0)
        .map(|bounds| point(bounds.left(), bounds.bottom() + 2.0));
    let position = below_button.unwrap_or_else(|| point(event.client_x().into(), event.client_y().into()));
    Picker { label: label.to_owned(), choices, query: None, position: Some(position) }.open();
}

/// A popover above the clicked button. Escape or a click outside closes it.
pub struct Card {
    label: String,
    left: f64,
    top: f64,
}

impl Card {
    pub fn new(label: String, event: &MouseEvent) -> Self {
        let (left, top) = get_target_bounds(event).map_or((0.0, 0.0), |bounds| (bounds.left(), bounds.top()));
        Self { label, left, top }
    }

    pub fn open<V: IntoView + 'static>(self, body: impl FnOnce() -> V + 'static) {
        mount_overlay(Box::new(move || {
            let dialog = NodeRef::<html::Dialog>::new();
            dialog.on_load(|dialog| _ = dialog.show_modal());
            let close_on_backdrop_press = |event: leptos::ev::PointerEvent| {
                if event.target() == event.current_target() {
                    close_card();
                }
            };
            view! {
                <dialog id=CARD_ELEMENT_ID aria-label=self.label node_ref=dialog on:pointerdown=close_on_backdrop_press
                    style=("--left", format!("{}px", self.left)) style=("--top", format!("{}px", self.top))>
                    {body().into_any()}
                </dialog>
            }
            .into_any()
        }));
    }
}

pub fn close_card() {
    document()
        .get_element_by_id(CARD_ELEMENT_ID)
        .inspect(|card| card.unchecked_ref::<web_sys::HtmlDialogElement>().close());
}

/// Closes the dialog that contains the target of `event`.
pub fn close_dialog(event: &MouseEvent) {
    let dialog = event_target::<web_sys::Element>(event).closest("dialog").ok().flatten();
    dialog.inspect(|dialog| dialog.unchecked_ref::<web_sys::HtmlDialogElement>().close());
}

/// In the context of a [`Dialog`]'s body. While it is true, the primary button is disabled, and so is Enter.
#[derive(Clone, Copy)]
pub struct SubmitBlocker(pub RwSignal<bool>);

/// A modal dialog with action buttons.
pub struct Dialog {
    title: String,
    buttons: Vec<DialogButton>,
}

struct DialogButton {
    label: &'static str,
    class: &'static str,
    run: Rc<dyn Fn()>,
}

impl Dialog {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), buttons: Vec::new() }
    }

    /// Adds a button. Enter presses the one whose class is `primary`.
    pub fn with_button(mut self, label: &'static str, class: &'static str, run: impl Fn() + 'static) -> Self {
        self.buttons.push(DialogButton { label, class, run: Rc::new(run) });
        self
    }

    pub fn open<V: IntoView + 'static>(self, body: impl FnOnce() -> V + 'static) {
        mount_overlay(Box::new(move || {
            let is_blocked = RwSignal::new(false);
            provide_context(SubmitBlocker(is_blocked));
            self.draw(body().into_any(), is_blocked)
        }));
    }

    fn draw(self, body: AnyView, is_blocked: RwSignal<bool>) -> AnyView {
        let dialog = NodeRef::<html::Dialog>::new();
        dialog.on_load(|dialog| _ = dialog.show_modal());
        let close = move || _ = dialog.get_untracked().inspect(|dialog| dialog.close());
        let primary = self.buttons.iter().find(|button| button.class == "primary").map(|button| button.run.clone());
        let dismiss_label = if self.buttons.is_empty() { tr!("Close") } else { tr!("Cancel") };
        let draw_button = |DialogButton { label, class, run }| {
            let is_submit = class == "primary";
            let handle_click = move |_| {
                if !is_submit {
                    close();
                    run();
                }
            };
            let kind = if is_submit { "submit" } else { "button" };
            view! { <button type=kind class=format!("button {class}") disabled=move || is_submit && is_blocked.get() on:click=handle_click>{label}</button> }
        };
        view! {
            <dialog class="modal-dialog" aria-labelledby="dialog-title" node_ref=dialog>
                <form on:submit=move |event| {
                    event.prevent_default();
                    close();
                    primary.iter().for_each(|run| run());
                }>
                    <h2 id="dialog-title">{self.title}</h2>
                    {body}
                    <footer class="row">
                        <button type="button" class="button quiet" on:click=move |_| close()>{dismiss_label}</button>
                        {self.buttons.into_iter().map(draw_button).collect_view()}
                    </footer>
                </form>
            </dialog>
        }
        .into_any()
    }
}
