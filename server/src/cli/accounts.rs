//! `samovar accounts`: manages the accounts of a data directory, whether or not a server is running.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use samovar_api::accounts::{
    AUDIT_PAGE_SIZE, Account, AuditEntry, AuditQuery, CredentialId, CredentialSummary, DEFAULT_TOKEN_DAYS, NewAccount,
    Role, TokenRequest,
};
use samovar_core::platform::get_user_name;
use serde::Serialize;
use serde_json::{Value, json};

use super::access_options::read_secret_file;
use super::serve::resolve_data_directory;
use super::table::Table;
use super::{print_json, print_text};
use crate::service::accounts::{AccountStore, AuditEvent};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// The server's data directory [default: samovar, in your data directory]
    #[arg(long, value_name = "DIRECTORY", global = true)]
    data_dir: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the accounts
    List(FormatOption),
    /// Add an account
    Add {
        /// The user name; with --oidc, the value of the provider's name claim
        name: String,
        /// viewer, operator, editor or admin
        #[arg(long)]
        role: Role,
        /// The user logs in through OpenID Connect, and has no password
        #[arg(long, conflicts_with = "password_file")]
        oidc: bool,
        #[command(flatten)]
        password: PasswordOption,
    },
    /// Change the role of an account
    SetRole {
        /// The user name
        name: String,
        /// viewer, operator, editor or admin
        role: Role,
    },
    /// Replace the password of an account, and revoke its sessions
    SetPassword {
        /// The user name
        name: String,
        #[command(flatten)]
        password: PasswordOption,
    },
    /// Delete an account with its sessions, API tokens and autosaves
    Remove {
        /// The user name
        name: String,
    },
    /// Create an API token, and print it
    CreateToken {
        /// The user name
        name: String,
        /// A name for the token, such as the program that uses it
        label: String,
        /// The highest role that the token grants [default: the role of the account]
        #[arg(long)]
        role: Option<Role>,
        /// The number of days until it expires
        #[arg(long, value_name = "N", default_value_t = DEFAULT_TOKEN_DAYS)]
        days: u16,
    },
    /// List the sessions and API tokens of an account
    Credentials {
        /// The user name
        name: String,
        #[command(flatten)]
        format: FormatOption,
    },
    /// Revoke the sessions and API tokens of an account
    Revoke {
        /// The user name
        name: String,
        /// Revoke only the session or token with this id
        #[arg(long)]
        id: Option<CredentialId>,
    },
    /// Print the audit log, the latest entry first
    Audit {
        /// Only the entries of this user
        #[arg(long, value_name = "NAME")]
        user: Option<String>,
        /// Only the entries whose action or details contain this text
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        /// The maximum number of entries
        #[arg(long, value_name = "N", default_value_t = AUDIT_PAGE_SIZE)]
        limit: u32,
        #[command(flatten)]
        format: FormatOption,
    },
}

#[derive(clap::Args)]
struct PasswordOption {
    /// A file containing the password [default: a prompt, or one line of standard input]
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
struct FormatOption {
    /// The output format
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

/// The action and the details of an entry of the audit log.
type Change = (&'static str, Vec<(&'static str, Value)>);

pub fn run(args: Args) -> Result<ExitCode> {
    let data_directory = resolve_data_directory(args.data_dir.as_deref())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let store = AccountStore::open(&data_directory).await?;
        if let Some((action, details)) = execute_command(&store, args.command, &data_directory).await? {
            let event = AuditEvent { user: get_user_name(), address: None, action, details, error_status: None };
            store.record_event(event).await;
        }
        Ok(ExitCode::SUCCESS)
    })
}

async fn execute_command(store: &AccountStore, command: Command, data_directory: &Path) -> Result<Option<Change>> {
    Ok(Some(match command {
        Command::List(format) => {
            let titles = ["NAME", "ROLE", "LOGIN", "LAST LOGIN"];
            return format.print_list(&store.list_accounts().await?, titles, format_account).map(|()| None);
        }
        Command::Credentials { name, format } => {
            let credentials = store.list_credentials(&store.get_account(&name).await?.name).await?;
            let titles = ["ID", "KIND", "CREATED", "LAST USED", "EXPIRES", "LABEL"];
            return format.print_list(&credentials, titles, format_credential).map(|()| None);
        }
        Command::Audit { user, search, limit, format } => {
            let entries = store.list_audit_entries(&AuditQuery { user, text: search, before_id: None }, limit).await?;
            let titles = ["TIME", "USER", "FROM", "ACTION", "RESULT", "DETAILS"];
            return format.print_list(&entries, titles, format_audit_entry).map(|()| None);
        }
        Command::Add { name, role, oidc, password } => {
            let password = (!oidc).then(|| password.read_password()).transpose()?;
            store.add_account(NewAccount { name: name.clone(), role, password }).await?;
            eprintln!("Added {name} with the role {role} to {}", data_directory.display());
            ("account.add", vec![("name", json!(name)), ("role", json!(role))])
        }
        Command::SetRole { name, role } => {
            store.assign_role(&name, role).await?;
            ("account.role", vec![("name", json!(name)), ("role", json!(role))])
        }
        Command::SetPassword { name, password } => {
            store.get_account(&name).await?;
            store.set_password(&name, password.read_password()?, None).await?;
            ("account.password", vec![("name", json!(name))])
        }
        Command::Remove { name } => {
            store.remove_account(&name).await?;
            ("account.remove", vec![("name", json!(name))])
        }
        Command::CreateToken { name, label, role, days } => {
            let role = role.unwrap_or(store.get_account(&name).await?.role);
            let request = TokenRequest { name: label, role, lifetime_days: days };
            print_text(&(store.create_token(&name, &request).await? + "\n"))?;
            ("token.create", vec![("name", json!(name)), ("token", json!(request.name)), ("role", json!(role))])
        }
        Command::Revoke { name, id } => {
            store.revoke_credentials(&name, id).await?;
            match id {
                Some(id) => ("credential.revoke", vec![("name", json!(name)), ("id", json!(id))]),
                None => ("account.revoke", vec![("name", json!(name))]),
            }
        }
    }))
}

impl PasswordOption {
    fn read_password(&self) -> Result<String> {
        if let Some(path) = &self.password_file {
            return read_secret_file(path);
        }
        if !std::io::stdin().is_terminal() {
            return Ok(std::io::stdin().lines().next().transpose()?.unwrap_or_default());
        }
        let mut terminal = console::Term::stderr();
        let mut read_hidden_line =
            |prompt: &str| terminal.write_all(prompt.as_bytes()).and_then(|()| terminal.read_secure_line());
        let password = read_hidden_line("Password: ")?;
        ensure!(read_hidden_line("Repeat the password: ")? == password, "the passwords differ");
        Ok(password)
    }
}

impl FormatOption {
    fn print_list<T: Serialize, const N: usize>(
        &self,
        items: &[T],
        titles: [&str; N],
        format_cells: fn(&T) -> [String; N],
    ) -> Result<()> {
        if self.format == Format::Json {
            return print_json(&items);
        }
        let mut table = Table::new(titles.map(|title| (title.to_owned(), false)));
        items.iter().for_each(|item| table.push(format_cells(item)));
        print_text(&(table.format_lines().join("\n") + "\n"))
    }
}

/// Formats Unix time in milliseconds as UTC, to the second.
fn format_time(time: Option<i64>) -> String {
    let timestamp = time.and_then(|time| jiff::Timestamp::from_second(time / 1000).ok());
    timestamp.map_or_else(|| "never".to_owned(), |timestamp| timestamp.to_string())
}

fn format_account(account: &Account) -> [String; 4] {
    let role_source = if account.is_role_from_claim { " (claim)" } else { "" };
    let login = if account.is_oidc { "OpenID Connect" } else { "password" };
    [account.name.clone(), format!("{}{role_source}", account.role), login.into(), format_time(account.last_login_time)]
}

fn format_credential(credential: &CredentialSummary) -> [String; 6] {
    [
        credential.id.to_string(),
        credential.token_role.map_or_else(|| "session".to_owned(), |role| format!("{role} token")),
        format_time(Some(credential.creation_time)),
        format_time(credential.last_use_time),
        format_time(Some(credential.expiry_time)),
        credential.label.clone(),
    ]
}

fn format_audit_entry(entry: &AuditEntry) -> [String; 6] {
    [
        format_time(Some(entry.time)),
        entry.user.clone().unwrap_or_else(|| "-".to_owned()),
        entry.address.clone().unwrap_or_else(|| "command line".to_owned()),
        entry.action.clone(),
        entry.error_status.map_or_else(|| "ok".to_owned(), |status| format!("failed ({status})")),
        entry.details.clone(),
    ]
}
