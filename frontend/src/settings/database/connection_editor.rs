//! The form that edits and tests one connection.

use leptos::prelude::*;
use samovar_shared::api::database::DatabaseOperation;
use samovar_shared::connection::{self, Connection};
use samovar_shared::dialect::{DATABASE_TYPES, DatabaseType};
use samovar_shared::document::{Edit, Target};
use samovar_shared::names::is_same_name;
use samovar_shared::refactor::{ConnectionChanges, update_connection};
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::{SemanticType, Setting, SettingKind, Settings};
use samovar_shared::xml::escape_text;

use super::super::control::draw_select;
use super::super::deferred_input::DeferredInput;
use super::super::form::{Form, Section};
use super::super::text_box::InputAttributes;
use super::{ToolResult, draw_task_button, send_database_request};
use crate::current_user::can_edit;
use crate::editor::Editor;
use crate::translation::{format_sentence, translate};
use crate::ui::{Choice, Icon, Picker, generate_element_id, icons, show_error_toast};
use crate::workspace::Tab;

const fn create_setting(xml: &'static str, label: &'static str, help: &'static str) -> Setting {
    Setting {
        name: xml,
        xml,
        label,
        help,
        variables: true,
        ..Setting::from_kind(SettingKind::Text(SemanticType::Plain))
    }
}

const USER: Setting = create_setting("username", tr_key!("User"), tr_key!("The database user name."));
const PASSWORD: Setting = Setting {
    kind: SettingKind::Text(SemanticType::Password),
    ..create_setting(
        "password",
        tr_key!("Password"),
        tr_key!("A variable such as `${DB_PASSWORD}` keeps it out of the file."),
    )
};
static HOST: [Setting; 1] =
    [create_setting("server", tr_key!("Host"), tr_key!("The server's host name or IP address."))];
static DATABASE: [Setting; 3] =
    [create_setting("database", tr_key!("Database"), tr_key!("The database's name on that server.")), USER, PASSWORD];
static ORACLE_DATABASE: [Setting; 1] = [create_setting(
    "database",
    tr_key!("SID or service"),
    tr_key!("A SID, or `/` and a service name. With an empty host and port: a TNS alias or descriptor."),
)];
static TABLESPACES: [Setting; 2] = [
    create_setting("data_tablespace", tr_key!("Data tablespace"), tr_key!("The tablespace of new tables.")),
    create_setting("index_tablespace", tr_key!("Index tablespace"), tr_key!("The tablespace of new indexes.")),
];
static INFORMIX_SERVER: [Setting; 1] =
    [create_setting("servername", tr_key!("Server name"), tr_key!("The value of INFORMIXSERVER."))];
static CREDENTIALS: [Setting; 2] = [USER, PASSWORD];
static FILE: [Setting; 1] = [Setting {
    kind: SettingKind::Text(SemanticType::FilePath),
    ..create_setting("database", tr_key!("File"), tr_key!("A relative path starts at this file's directory."))
}];
static JNDI: [Setting; 1] =
    [create_setting("database", tr_key!("JNDI name"), tr_key!("A name that `simple-jndi/jdbc.properties` defines."))];

const FLAGS: [(&str, &str); 6] = [
    (connection::BOOLEANS, tr_key!("Write Booleans as native Boolean values, not as Y and N")),
    (connection::TIMESTAMPS, tr_key!("Read timestamps as Timestamp, not as Date")),
    (connection::QUOTE_ALL, tr_key!("Quote all identifiers")),
    (connection::LOWER_CASE, tr_key!("Force identifiers to lower case")),
    (connection::UPPER_CASE, tr_key!("Force identifiers to upper case")),
    (connection::KEEP_RESERVED_CASE, tr_key!("Preserve the case of reserved words")),
];

pub(super) fn list_connection_names(editor: Editor) -> Vec<String> {
    editor.document.read().connections().map(|connection| connection.get_string("name")).collect()
}

#[derive(Clone, Copy)]
pub(super) struct ConnectionEditor {
    tab: Tab,
    target: Target,
    connection: Signal<Option<Connection>>,
}

impl ConnectionEditor {
    pub(super) fn new(tab: Tab, index: usize) -> Self {
        let target = Target::Connection(index);
        let element = Memo::new(move |_| tab.editor.document.read().find_element(target).cloned());
        Self { tab, target, connection: Signal::derive(move || element.read().as_ref().map(Connection::from_element)) }
    }

    fn derive_text(self, read: impl Fn(&Connection) -> String + Send + Sync + 'static) -> Memo<String> {
        Memo::new(move |_| self.connection.read().as_ref().map(&read).unwrap_or_default())
    }

    fn apply_edits(self, edits: impl FnOnce(&Connection) -> Vec<Edit>) {
        self.connection.get_untracked().inspect(|connection| _ = self.tab.editor.apply(Edit::Batch(edits(connection))));
    }

    fn build_set_edit(self, path: impl Into<String>, value: &str) -> Edit {
        Edit::Set { target: self.target, path: path.into(), value: value.to_owned() }
    }

    fn build_add_attribute_edit(self, code: &str, value: &str) -> Edit {
        let xml = format!(
            "<attribute><code>{}</code><attribute>{}</attribute></attribute>",
            escape_text(code),
            escape_text(value)
        );
        Edit::InsertRow { target: self.target, path: "attributes/attribute".to_owned(), index: usize::MAX, xml }
    }

    fn set_attribute(self, code: &str, value: &str) {
        self.apply_edits(|connection| {
            match connection.attributes.iter().rposition(|attribute| attribute.code == code) {
                Some(row) => vec![self.build_set_edit(format!("attributes/attribute[{row}]/attribute"), value)],
                None => vec![self.build_add_attribute_edit(code, value)],
            }
        });
    }

    fn update_endpoint(self, changes: ConnectionChanges) {
        let document = self.tab.editor.get_document();
        let variables = self.tab.editor.variables.get_untracked();
        self.apply_edits(|connection| update_connection(&document, &connection.name, &changes, &variables).edits);
    }

    /// Renames the connection, and updates the steps and log tables that refer to it.
    fn rename_connection(self, name: String) {
        let editor = self.tab.editor;
        self.apply_edits(|connection| {
            if name.is_empty()
                || !is_same_name(&name, &connection.name)
                    && untrack(|| list_connection_names(editor))
                        .iter()
                        .any(|existing_name| is_same_name(existing_name, &name))
            {
                show_error_toast(tr!("A connection name must be unique and not empty."));
                return Vec::new();
            }
            let document = editor.get_document();
            let mut edits = vec![self.build_set_edit("name", &name)];
            let mut update_references = |target: Target| {
                document.find_element(target).into_iter().for_each(|element| {
                    element.visit_leaves(&|leaf| leaf.has_name("connection"), &mut |path, leaf| {
                        if is_same_name(&leaf.get_text(), &connection.name) {
                            edits.push(Edit::Set { target, path: path.to_owned(), value: name.clone() });
                        }
                    })
                });
            };
            (0..document.steps().len()).map(Target::Step).chain([Target::Info]).for_each(&mut update_references);
            edits
        });
    }

    /// Sets the database type to `code`. A port that was the old type's default becomes the new type's default.
    fn set_type(self, code: String) {
        let get_default_port = |code: &str| {
            DatabaseType::find(code)
                .map(|database_type| database_type.default_port.to_string())
                .filter(|port| port != "0")
        };
        let has_default_port = |connection: &Connection| {
            get_default_port(connection.get_type_code()).is_none_or(|port| port == connection.get_port())
        };
        let port =
            get_default_port(&code).filter(|_| self.connection.read_untracked().as_ref().is_some_and(has_default_port));
        self.update_endpoint(ConnectionChanges { port, database_type: Some(code), ..ConnectionChanges::default() });
    }

    /// Replaces the driver options with `lines` of `name=value`.
    fn set_options(self, lines: String) {
        self.apply_edits(|connection| {
            let mut edits: Vec<_> = connection
                .iter_options()
                .map(|(row, ..)| Edit::Remove { target: self.target, path: format!("attributes/attribute[{row}]") })
                .collect();
            edits.reverse();
            for line in lines.lines().filter(|line| !line.trim().is_empty()) {
                let (name, value) = line.split_once('=').unwrap_or((line, "true"));
                edits.push(self.build_add_attribute_edit(&self.format_option_code(name.trim()), value.trim()));
            }
            edits
        });
    }

    fn draw_attribute_input(self, label: &'static str, code: &'static str, is_multiline: bool) -> AnyView {
        self.draw_text_box(
            label,
            self.derive_text(move |connection| connection.get_attribute(code).to_owned()),
            is_multiline,
            move |text| self.set_attribute(code, &text),
        )
    }

    /// Returns the code of the attribute that holds the driver option `name`.
    fn format_option_code(self, name: &str) -> String {
        let connection = self.connection.read_untracked();
        let type_code = connection.as_ref().map_or("", Connection::get_type_code);
        format!("{}{type_code}.{name}", connection::OPTION_PREFIX)
    }

    fn draw_type_picker(self) -> impl IntoView {
        let name = self.derive_text(|connection| match connection.find_type() {
            Some(database_type) => database_type.name.to_owned(),
            None => tr!("{name} (unknown)", name = connection.kind),
        });
        let create_choice = move |database_type: &'static DatabaseType| {
            Choice::new(database_type.name, icons::LuDatabase, move || self.set_type(database_type.code.to_owned()))
                .with_aliases(format!("{} {}", database_type.kettle_name, database_type.code))
                .with_hint(if database_type.vendor.is_some() { tr!("Built-in driver") } else { "JDBC" })
        };
        let open_picker = move |_| {
            let choices = DATABASE_TYPES.iter().map(create_choice).collect();
            Picker {
                label: tr!("Search database types").to_owned(),
                choices,
                query: Some(String::new()),
                position: None,
            }
            .open();
        };
        let id = generate_element_id();
        view! {
            <div class="setting">
                <label for=id.clone()>{tr!("Type")}</label>
                <button class="input combo-box ellipsis" id=id aria-haspopup="dialog" disabled=!can_edit() style:text-align="start" on:click=open_picker>{name}</button>
            </div>
        }
    }

    /// Draws the choice of the SQL that a Generic connection uses.
    fn draw_dialect_select(self) -> AnyView {
        let selected_name = self.derive_text(|connection| {
            let database_type = DatabaseType::find(connection.get_attribute(connection::CUSTOM_DIALECT));
            database_type.or(connection.find_type()).map_or("", |database_type| database_type.kettle_name).to_owned()
        });
        let options = DATABASE_TYPES.iter().map(|entry| (entry.kettle_name, entry.name.to_owned())).collect();
        let id = generate_element_id();
        let attributes = InputAttributes { id: Some(id.clone()), ..InputAttributes::default() };
        let on_select = move |name: String| self.set_attribute(connection::CUSTOM_DIALECT, &name);
        view! { <div class="setting"><label for=id>{tr!("Dialect")}</label>{draw_select(options, selected_name.into(), attributes, on_select)}</div> }.into_any()
    }

    fn draw_flag(self, code: &'static str, label: &'static str) -> AnyView {
        self.draw_checkbox(
            label,
            move |connection| connection.get_flag(code),
            move |is_checked| self.set_attribute(code, if is_checked { "Y" } else { "N" }),
        )
    }

    fn draw_form(self, table: &'static [Setting]) -> AnyView {
        Form::new(self.tab.editor, self.target, table).draw().into_any()
    }

    fn draw_oracle_settings(self) -> Vec<AnyView> {
        let set_is_service = move |is_service| {
            self.apply_edits(|connection| {
                let prefix = if is_service { "/" } else { "" };
                vec![self.build_set_edit(
                    "database",
                    &format!("{prefix}{}", connection.database.trim_start_matches(['/', ':'])),
                )]
            })
        };
        vec![
            self.draw_form(&ORACLE_DATABASE),
            self.draw_checkbox(
                tr!("Connect by service name"),
                |connection| connection.database.starts_with('/'),
                set_is_service,
            ),
            self.draw_form(&CREDENTIALS),
            self.draw_form(&TABLESPACES),
            self.draw_flag(connection::STRICT_NUMBER_38, tr!("Read NUMBER(38) as BigNumber, not as Integer")),
        ]
    }

    fn draw_sql_server_settings(self, has_integrated_security: bool) -> Vec<AnyView> {
        let instance = self.derive_text(|connection| {
            let options = connection.iter_options().filter(|(_, name, _)| *name == connection::INSTANCE_OPTION);
            options.last().map_or("", |(.., value)| value).to_owned()
        });
        let set_instance =
            move |name: String| self.set_attribute(&self.format_option_code(connection::INSTANCE_OPTION), &name);
        let mut settings =
            vec![self.draw_text_box(tr!("Instance"), instance, false, set_instance), self.draw_form(&DATABASE)];
        settings.extend(has_integrated_security.then(|| {
            self.draw_checkbox(
                tr!("Use integrated security"),
                |connection| connection.get_attribute(connection::INTEGRATED_SECURITY).eq_ignore_ascii_case("true"),
                move |is_checked| self.set_attribute(connection::INTEGRATED_SECURITY, &is_checked.to_string()),
            )
        }));
        settings.push(self.draw_flag(connection::DOUBLE_DOT_SEPARATOR, tr!("Use .. to separate schema and table")));
        settings
    }

    /// Draws the settings of the type `code`, which may also be `JNDI`.
    fn draw_type_settings(self, code: &str) -> Vec<AnyView> {
        let settings = match code {
            "JNDI" => return vec![self.draw_form(&JNDI)],
            "SQLITE" => return vec![self.draw_form(&FILE)],
            "GENERIC" => {
                return vec![
                    self.draw_attribute_input("JDBC URL", connection::CUSTOM_URL, false),
                    self.draw_attribute_input(tr!("Driver class"), connection::CUSTOM_DRIVER_CLASS, false),
                    self.draw_dialect_select(),
                    self.draw_form(&CREDENTIALS),
                ];
            }
            "ORACLE" => self.draw_oracle_settings(),
            "MSSQL" | "MSSQLNATIVE" => self.draw_sql_server_settings(code == "MSSQLNATIVE"),
            "INFORMIX" => vec![self.draw_form(&INFORMIX_SERVER), self.draw_form(&DATABASE)],
            "SNOWFLAKEHV" => {
                vec![self.draw_attribute_input(tr!("Warehouse"), "warehouse", false), self.draw_form(&DATABASE)]
            }
            _ => vec![self.draw_form(&DATABASE)],
        };
        let port = self.derive_text(|connection| connection.get_port().to_owned());
        let set_port =
            move |port| self.update_endpoint(ConnectionChanges { port: Some(port), ..ConnectionChanges::default() });
        [self.draw_form(&HOST), self.draw_text_box(tr!("Port"), port, false, set_port)]
            .into_iter()
            .chain(settings)
            .collect()
    }

    fn draw_endpoint_settings(self) -> impl IntoView {
        let code = self.derive_text(|connection| {
            if connection.is_jndi() { "JNDI" } else { connection.get_type_code() }.to_owned()
        });
        // The key replaces all inputs when the type changes, instead of reusing those at the same positions.
        view! { <For each=move || [code.get()] key=String::clone children=move |code| untrack(|| self.draw_type_settings(&code)) /> }
    }

    pub(super) fn draw(self) -> AnyView {
        let name = self.derive_text(|connection| connection.name.clone());
        let test_result = RwSignal::new(None::<ToolResult<Vec<String>>>);
        Effect::new(move || {
            self.connection.track();
            test_result.set(None);
        });
        let test = move || async move {
            test_result
                .try_set(Some(send_database_request(self.tab, &name.get_untracked(), DatabaseOperation::Test).await));
            Ok(())
        };
        let notices = move || match test_result.get() {
            None => Vec::new(),
            Some(Err(reason)) => vec![("error", icons::LuCircleAlert, reason)],
            Some(Ok(lines)) => {
                let styles = [("success", icons::LuCircleCheck)]
                    .into_iter()
                    .chain(std::iter::repeat(("warning", icons::LuTriangleAlert)));
                styles.zip(lines).map(|((class, icon), line)| (class, icon, format_sentence(&line))).collect()
            }
        };
        let options = self.derive_text(|connection| {
            connection.iter_options().map(|(_, name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("\n")
        });
        let is_used = move || {
            let document = self.tab.editor.document.read();
            let scopes = (0..document.steps().len())
                .filter_map(|step| Some(get_step_type(&document, step)?.create_scope(&document.steps()[step].element)));
            scopes
                .flat_map(|scope| scope.find_by_semantic_type(SemanticType::Connection))
                .any(|setting| is_same_name(&setting.get_text(), &name.read()))
        };
        view! {
            <div class="connection-editor" role="group" aria-label=tr!("Connection settings")>
                {self.draw_text_box(tr!("Name"), name, false, move |name| self.rename_connection(name))}
                {self.draw_type_picker()}
                {self.draw_endpoint_settings()}
                <Section title=tr!("More") open=false>
                    {self.draw_text_box(tr!("Driver options, as name=value"), options, true, move |lines| self.set_options(lines))}
                    {self.draw_attribute_input(tr!("SQL to run after connecting"), connection::CONNECT_SQL, true)}
                    {self.draw_attribute_input(tr!("Preferred schema"), connection::PREFERRED_SCHEMA, false)}
                    {self.draw_checkbox(tr!("Use a JNDI name"), Connection::is_jndi, move |is_checked| self.apply_edits(|_| vec![self.build_set_edit("access", if is_checked { "JNDI" } else { "Native" })]))}
                    {FLAGS.map(|(code, label)| self.draw_flag(code, translate(label)))}
                </Section>
                <div class="row">
                    {draw_task_button(self.tab, (tr!("Test"), tr!("Test the connection and show any errors"), icons::LuPlug), test)}
                    <span class="spacer"></span>
                    <button class="button quiet small" hidden=is_used on:click=move |_| self.apply_edits(|_| vec![Edit::Remove { target: self.target, path: String::new() }])>
                        <Icon icon=icons::LuTrash2 />{tr!("Remove")}
                    </button>
                </div>
                <div class="connection-status" role="status">
                    {move || notices().into_iter().map(|(class, icon, text)| view! { <p class=format!("notice {class}")><Icon icon />{text}</p> }).collect_view()}
                </div>
            </div>
        }
        .into_any()
    }

    fn draw_checkbox(
        self,
        label: &'static str,
        is_checked: impl Fn(&Connection) -> bool + Send + Sync + 'static,
        on_change: impl Fn(bool) + 'static,
    ) -> AnyView {
        let is_checked = move || self.connection.read().as_ref().is_some_and(&is_checked);
        view! { <label class="setting flag"><input disabled=!can_edit() type="checkbox" prop:checked=is_checked on:change=move |event| on_change(event_target_checked(&event)) />{label}</label> }.into_any()
    }

    fn draw_text_box(
        self,
        label: &'static str,
        text: Memo<String>,
        is_multiline: bool,
        apply: impl Fn(String) + Send + Sync + 'static,
    ) -> AnyView {
        let id = generate_element_id();
        let deferred = DeferredInput::new(self.tab.editor, text, apply);
        let defer = move |event| deferred.handle_input(&event);
        let commit = move |_| self.tab.editor.commit_input();
        let input = match is_multiline {
            true => view! { <textarea readonly=!can_edit() class="input" rows=2 id=id.clone() spellcheck="false" prop:value=text on:input=defer on:blur=commit></textarea> }.into_any(),
            false => view! { <input readonly=!can_edit() class="input" id=id.clone() spellcheck="false" autocomplete="off" prop:value=text on:input=defer on:change=move |_| self.tab.editor.commit_input() on:blur=commit /> }.into_any(),
        };
        view! { <div class="setting" class:stacked=is_multiline><label for=id>{label}</label>{input}</div> }.into_any()
    }
}
