//! The pages about the whole project: search, the graph, column lineage and problems. Entry point: [`Explorer`].
//!
//! Invariant: nothing is requested from the server until a page is open. An open page follows the files on disk.

mod graph;
mod graph_details;
mod lineage;
mod problems;
mod search;
mod widgets;

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::index::{LineageRequest, MatchKind, Resource, ResourceType};

use crate::api::{self, ApiResult};
use crate::commands::{self, Command};
use crate::editor::Editor;
use crate::project::Files;
use crate::ui::time::sleep;
use crate::ui::{Glyph, Icon, IconButton, focus_after_render, icons, is_ime_event, spawn_owned};
use crate::workspace::page::{Page, Pages};

const POLL_INTERVAL_MS: u64 = 1000;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Search,
    Graph,
    Lineage,
    Problems,
}

impl Section {
    const ALL: [Self; 4] = [Self::Search, Self::Graph, Self::Lineage, Self::Problems];

    fn get_title(self) -> &'static str {
        match self {
            Self::Search => tr!("Search the project"),
            Self::Graph => tr!("Project graph"),
            Self::Lineage => tr!("Column lineage"),
            Self::Problems => tr!("Project problems"),
        }
    }

    fn get_icon(self) -> Glyph {
        match self {
            Self::Search => icons::LuTextSearch,
            Self::Graph => icons::LuNetwork,
            Self::Lineage => icons::LuWaypoints,
            Self::Problems => icons::LuTriangleAlert,
        }
    }
}

/// The state of the pages, which persists while a file is edited.
#[derive(Clone, Copy)]
pub struct Explorer {
    files: Files,
    pages: Pages,
    section: RwSignal<Section>,
    /// The editor to restore when the page closes.
    previous_editor: StoredValue<Option<Editor>>,
    /// Notified when a file changes on disk.
    disk_change: Trigger,
    search_text: RwSignal<String>,
    search_kind: RwSignal<Option<MatchKind>>,
    /// The node on which the graph is focused.
    selected_resource: RwSignal<Option<Resource>>,
    traced_column: RwSignal<Option<LineageRequest>>,
}

impl Explorer {
    pub fn provide(files: Files) -> Self {
        let explorer = Self {
            files,
            pages: expect_context(),
            section: RwSignal::new(Section::Search),
            previous_editor: StoredValue::new(None),
            disk_change: Trigger::new(),
            search_text: RwSignal::default(),
            search_kind: RwSignal::new(None),
            selected_resource: RwSignal::new(None),
            traced_column: RwSignal::new(None),
        };
        provide_context(explorer);
        for section in Section::ALL {
            let command = Command::new(section.get_title(), section.get_icon(), move || explorer.open(section));
            commands::register_command(if section == Section::Search {
                command.with_keys(&["Mod+Shift+F"])
            } else {
                command
            });
        }
        explorer
    }

    /// Coming from an editor, the graph is focused on its file.
    fn open(self, section: Section) {
        if let Some(tab) = untrack(|| self.files.workspace.get_active_tab()) {
            let name = tab.path.get_untracked();
            self.previous_editor.set_value(Some(tab.editor));
            self.selected_resource.set(Some(build_file_resource(name)));
        }
        self.pages.open(Page::Explorer);
        self.show(section);
    }

    fn show(self, section: Section) {
        self.section.set(section);
        focus_after_render(".explorer input[type=search]");
    }

    fn close(self) {
        let tabs = self.files.workspace.tabs.get_untracked();
        let previous_tab = tabs.iter().find(|tab| Some(tab.editor) == self.previous_editor.get_value());
        self.pages.close();
        self.files.workspace.active_editor.set(previous_tab.or(tabs.last()).map(|tab| tab.editor));
    }

    fn show_in_graph(self, resource: Resource) {
        self.selected_resource.set(Some(resource));
        self.show(Section::Graph);
    }

    fn show_lineage(self, resource: Resource, column: Option<String>) {
        self.traced_column.set(Some(LineageRequest { resource, column }));
        self.show(Section::Lineage);
    }

    /// Returns the response to `send_request`, which is sent again when a signal that it reads or a file changes.
    fn load<T, F>(self, send_request: impl Fn() -> F + 'static) -> RwSignal<Option<ApiResult<T>>>
    where
        T: PartialEq + Send + Sync + 'static,
        F: Future<Output = ApiResult<T>> + 'static,
    {
        let response = RwSignal::new(None);
        Effect::new(move || {
            self.disk_change.track();
            let request = send_request();
            spawn_owned(async move {
                let result = Some(request.await);
                // An unchanged response keeps the DOM, and so the focus.
                if response.try_with_untracked(|previous| *previous != result) == Some(true) {
                    response.set(result);
                }
            });
        });
        response
    }

    async fn poll_revision(self) {
        let mut last_revision = None;
        loop {
            if !document().hidden()
                && let Ok(revision) = api::send_json::<u64>(Route::IndexRevision, &()).await
                && last_revision.replace(revision).is_some_and(|previous| previous != revision)
            {
                self.disk_change.notify();
            }
            sleep(POLL_INTERVAL_MS).await;
        }
    }
}

fn build_file_resource(path: String) -> Resource {
    let kind = if path.to_lowercase().ends_with(".kjb") { ResourceType::Job } else { ResourceType::Transformation };
    Resource { kind, name: path, connection: String::new() }
}

/// The buttons that open the pages, for the sidebar.
#[component]
pub fn ExplorerLinks() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let draw_link = move |section: Section| {
        view! {
            <button title=section.get_title() aria-label=section.get_title() on:click=move |_| explorer.open(section)
                aria-pressed=move || (explorer.pages.is_open(Page::Explorer) && explorer.section.get() == section).to_string()>
                <Icon icon=section.get_icon() />
            </button>
        }
    };
    view! { <div class="segments explorer-links" role="group" aria-label=tr!("Project")>{Section::ALL.map(draw_link)}</div> }
}

#[component]
pub fn ExplorerView() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let section = Memo::new(move |_| explorer.section.get());
    spawn_owned(explorer.poll_revision());
    let draw_tab = move |tab_section: Section| {
        view! {
            <button class="tab" aria-current=move || (section.get() == tab_section).then_some("page") on:click=move |_| explorer.show(tab_section)>
                <Icon icon=tab_section.get_icon() />{tab_section.get_title()}
            </button>
        }
    };
    let draw_section = move || {
        let section = section.get();
        untrack(|| match section {
            Section::Search => search::draw_page(explorer).into_any(),
            Section::Graph => graph::draw_page(explorer).into_any(),
            Section::Lineage => lineage::draw_page(explorer).into_any(),
            Section::Problems => problems::draw_page(explorer).into_any(),
        })
    };
    let handle_key = move |event: leptos::ev::KeyboardEvent| match event.key().as_str() {
        "Escape" if !is_ime_event(&event) => {
            event.prevent_default();
            explorer.close();
        }
        _ => widgets::move_focus_in_list(&event),
    };
    view! {
        <section class="explorer" aria-label=move || section.get().get_title() on:keydown=handle_key>
            <nav class="tab-list" aria-label=tr!("Project pages")>
                {Section::ALL.map(draw_tab)}
                <span class="spacer"></span>
                <IconButton icon=icons::LuX label=tr!("Close (Esc)") on:click=move |_| explorer.close() />
            </nav>
            {draw_section}
        </section>
    }
}
