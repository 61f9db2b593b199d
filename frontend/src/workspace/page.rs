//! The pages that fill the workbench instead of a file, and their state in the URL. Entry point: [`Pages`].
//!
//! To add a page, add a variant to [`Page`], a line to [`PAGE_LINKS`], and an arm to `draw_page` in `app.rs`.
//!
//! Invariant: the workbench shows at most one page, and none while it shows a file or a review.

use std::collections::{BTreeMap, HashMap};

use leptos::prelude::*;
use samovar_api::accounts::Role;
use samovar_api::runs::RunId;
use wasm_bindgen::JsValue;
use web_sys::UrlSearchParams;

use crate::commands::{self, Command};
use crate::current_user::CurrentUser;
use crate::translation::translate;
use crate::ui::{Glyph, Icon, icons};

/// The query parameter that names the page.
const PAGE_PARAMETER: &str = "page";
/// The query parameter with the ID of a run. It implies [`Page::Runs`].
pub const RUN_PARAMETER: &str = "run";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Page {
    Account,
    Audit,
    Users,
    Explorer,
    Migration,
    Runs,
    Schedules,
}

/// A page that has a link in the sidebar, a command and the URL `/?page=NAME`.
struct PageLink {
    page: Page,
    name: &'static str,
    title: &'static str,
    icon: Glyph,
}

#[rustfmt::skip]
static PAGE_LINKS: &[PageLink] = &[
    PageLink { page: Page::Runs, name: "runs", title: tr_key!("Runs"), icon: icons::LuActivity },
    PageLink { page: Page::Schedules, name: "schedules", title: tr_key!("Schedules"), icon: icons::LuCalendarClock },
    PageLink { page: Page::Users, name: "users", title: tr_key!("Users"), icon: icons::LuUsers },
    PageLink { page: Page::Audit, name: "audit", title: tr_key!("Audit log"), icon: icons::LuScrollText },
    PageLink { page: Page::Account, name: "account", title: tr_key!("Your account"), icon: icons::LuUserRound },
];

fn iter_permitted_links() -> impl Iterator<Item = &'static PageLink> {
    let user = CurrentUser::get();
    PAGE_LINKS.iter().filter(move |link| match link.page {
        Page::Users | Page::Audit => user.name().is_some() && user.has_role(Role::Admin),
        Page::Account => user.name().is_some(),
        _ => true,
    })
}

impl Page {
    fn find_link(self) -> Option<&'static PageLink> {
        PAGE_LINKS.iter().find(|link| link.page == self)
    }
}

#[derive(Clone, Copy)]
pub struct Pages {
    current: RwSignal<Option<Page>>,
    /// The query parameters of each page, which persist while it is closed.
    parameters: RwSignal<HashMap<Page, BTreeMap<String, String>>>,
    clear_workbench: Callback<()>,
}

impl Pages {
    /// Opens the page that the URL names. `clear_workbench` hides the active file or review.
    pub fn provide(clear_workbench: Callback<()>) -> Self {
        let pages = Self { current: RwSignal::new(None), parameters: RwSignal::default(), clear_workbench };
        provide_context(pages);
        pages.restore_from_url();
        pages
    }

    pub fn get_current(self) -> Option<Page> {
        self.current.get()
    }

    pub fn is_open(self, page: Page) -> bool {
        self.get_current() == Some(page)
    }

    /// Shows `page` with its previous parameters. The tabs stay open.
    pub fn open(self, page: Page) {
        self.clear_workbench.run(());
        self.current.set(Some(page));
    }

    /// Shows `page` with only these `parameters`.
    pub fn open_with(self, page: Page, parameters: &[(&str, &str)]) {
        let parameters = parameters.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        self.parameters.write().insert(page, parameters.collect());
        self.open(page);
    }

    pub fn open_run(self, id: RunId) {
        push_history_entry();
        self.open_with(Page::Runs, &[(RUN_PARAMETER, &id.to_string())]);
    }

    pub fn close(self) {
        self.current.set(None);
    }

    pub fn get_parameter(self, page: Page, name: &str) -> Option<String> {
        self.parameters.read().get(&page)?.get(name).cloned()
    }

    /// Sets a query parameter of `page`. An empty `value` removes it.
    pub fn set_parameter(self, page: Page, name: &str, value: &str) {
        let mut all_parameters = self.parameters.write();
        let parameters = all_parameters.entry(page).or_default();
        if value.is_empty() {
            parameters.remove(name);
        } else {
            parameters.insert(name.to_owned(), value.to_owned());
        }
    }

    /// Opens the page that the URL names, if any.
    pub fn restore_from_url(self) {
        let Ok(query) = UrlSearchParams::new_with_str(&location().search().unwrap_or_default()) else { return };
        let names = query.keys().into_iter().filter_map(|name| name.ok()?.as_string());
        let mut parameters: BTreeMap<_, _> =
            names.filter_map(|name| query.get(&name).map(|value| (name, value))).collect();
        let page = match parameters.remove(PAGE_PARAMETER) {
            Some(name) => iter_permitted_links().find(|link| link.name == name).map(|link| link.page),
            None => parameters.contains_key(RUN_PARAMETER).then_some(Page::Runs),
        };
        if let Some(page) = page {
            self.parameters.write().insert(page, parameters);
            self.open(page);
        }
    }

    /// Adds the open page and its parameters to `query`, and returns the page's title.
    pub fn write_url_query(self, query: &UrlSearchParams) -> Option<&'static str> {
        let link = self.get_current()?.find_link()?;
        if link.page != Page::Runs || self.get_parameter(link.page, RUN_PARAMETER).is_none() {
            query.set(PAGE_PARAMETER, link.name);
        }
        self.parameters.read().get(&link.page).into_iter().flatten().for_each(|(name, value)| query.set(name, value));
        Some(translate(link.title))
    }
}

/// Makes the browser's Back button return to the current URL after the next change of the URL.
pub fn push_history_entry() {
    _ = window().history().and_then(|history| history.push_state(&JsValue::NULL, ""));
}

/// The links to the pages, for the sidebar.
#[component]
pub fn PageLinks() -> impl IntoView {
    let pages = expect_context::<Pages>();
    let draw_link = move |&PageLink { page, title, icon, .. }: &PageLink| {
        let title = translate(title);
        // A click on the link of the open page resets that page. Another page retains its filters, but not its run.
        let open = move || {
            if untrack(|| pages.is_open(page)) {
                pages.open_with(page, &[]);
            } else {
                pages.set_parameter(page, RUN_PARAMETER, "");
                pages.open(page);
            }
        };
        commands::register_command(Command::new(title, icon, open));
        view! {
            <li>
                <button class="list-item" aria-current=move || pages.is_open(page).to_string() on:click=move |_| open()>
                    <Icon icon />{title}
                </button>
            </li>
        }
    };
    // The user's bar has the link to the account.
    let links = iter_permitted_links().filter(|link| link.page != Page::Account);
    view! { <ul class="page-links" aria-label=tr!("Pages")>{links.map(draw_link).collect_view()}</ul> }
}
