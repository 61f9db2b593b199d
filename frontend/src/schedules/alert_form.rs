//! The fields of an alert target. A secret is entered as the name of its source, never as its value.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::alerts::{AlertEvent, AlertKind, AlertSettings, MailEncryption};
use samovar_api::project::SecretReference;

use super::PageState;
use super::form::{Form, draw_field, to_optional_text};

type AlertForm = Form<AlertSettings>;

const KINDS: [AlertKind; 7] = [
    AlertKind::Mail,
    AlertKind::Slack,
    AlertKind::Teams,
    AlertKind::DingTalk,
    AlertKind::WeCom,
    AlertKind::Feishu,
    AlertKind::Webhook,
];

pub(super) fn get_kind_label(kind: AlertKind) -> &'static str {
    match kind {
        AlertKind::Mail => tr!("Mail"),
        AlertKind::Webhook => tr!("Webhook (JSON)"),
        AlertKind::Slack => "Slack",
        AlertKind::Teams => "Microsoft Teams",
        AlertKind::DingTalk => tr!("DingTalk"),
        AlertKind::WeCom => tr!("WeCom"),
        AlertKind::Feishu => tr!("Feishu"),
    }
}

pub(super) fn get_event_label(event: AlertEvent) -> &'static str {
    match event {
        AlertEvent::Failure => tr!("Failure"),
        AlertEvent::Recovery => tr!("Recovery"),
        AlertEvent::Overdue => tr!("Overdue"),
        AlertEvent::Test => tr!("Test alert"),
    }
}

/// Clears the keys that do not apply to `kind`.
fn change_kind(settings: &mut AlertSettings, kind: AlertKind) {
    let previous = std::mem::take(settings);
    settings.kind = Some(kind);
    settings.events = previous.events;
    if kind != AlertKind::Mail {
        settings.url = previous.url;
        settings.proxy = previous.proxy;
        settings.signing_secret = previous.signing_secret.filter(|_| kind.supports_signing());
    }
}

pub(super) fn draw_form(state: PageState, original: Option<(String, AlertSettings)>) -> AnyView {
    let form = Form::new(original, || AlertSettings { kind: Some(AlertKind::Mail), ..AlertSettings::default() });
    let kind = Memo::new(move |_| form.settings.read().kind.unwrap_or(AlertKind::Mail));
    let kind_choices = KINDS.map(|kind| (kind, get_kind_label(kind).to_owned())).into();
    let events = [AlertEvent::Failure, AlertEvent::Recovery, AlertEvent::Overdue];
    let event_choices = events.map(|event| (event, get_event_label(event).to_owned())).into();
    let draw_transport = move || match kind.get() {
        AlertKind::Mail => draw_mail_fields(form),
        kind => draw_webhook_fields(form, kind),
    };
    let fields = view! {
        {form.draw_select(tr!("Type"), kind_choices, |_| kind.get_untracked(), change_kind)}
        {draw_transport}
        {form.draw_subset(tr!("Events"), event_choices, |settings| &mut settings.events)}
        <p class="faint">{tr!("samovar.toml holds no secret: it names an environment variable or a file on the server.")}</p>
    };
    form.draw_panel(state, Route::ChangeAlertTarget, tr!("New alert target"), fields.into_any())
}

fn draw_mail_fields(form: AlertForm) -> AnyView {
    let encryption_choices = vec![
        (MailEncryption::StartTls, "STARTTLS".to_owned()),
        (MailEncryption::Tls, "TLS".to_owned()),
        (MailEncryption::None, tr!("None").to_owned()),
    ];
    let recipients = form.settings.read_untracked().to.join("\n");
    let set_recipients = move |event| {
        form.settings.write().to = event_target_value(&event).lines().filter_map(to_optional_text).collect()
    };
    let recipients_input = view! { <textarea class="input" rows="2" spellcheck="false" prop:value=recipients on:input=set_recipients></textarea> };
    view! {
        {form.draw_text_field(tr!("SMTP server"), "smtp.example.com", |settings| settings.host, |settings, text| settings.host = text)}
        <div class="schedule-pair">
            {form.draw_select(tr!("Encryption"), encryption_choices, |settings| settings.encryption.unwrap_or(MailEncryption::StartTls),
                |settings, encryption| settings.encryption = Some(encryption))}
            {form.draw_number_field(tr!("Port"), u16::MAX, |settings| settings.port, |settings, number| settings.port = number)}
        </div>
        {form.draw_text_field(tr!("User name"), "", |settings| settings.user, |settings, text| settings.user = text)}
        {draw_secret_field(form, tr!("Password"), |settings| &mut settings.password)}
        {form.draw_text_field(tr!("Sender"), "etl@example.com", |settings| settings.from, |settings, text| settings.from = text)}
        {draw_field(tr!("Recipients, one on each line"), recipients_input.into_any())}
    }
    .into_any()
}

fn draw_webhook_fields(form: AlertForm, kind: AlertKind) -> AnyView {
    let signing_field = kind
        .supports_signing()
        .then(|| draw_secret_field(form, tr!("Signing secret (optional)"), |settings| &mut settings.signing_secret));
    view! {
        {draw_secret_field(form, tr!("Webhook URL"), |settings| &mut settings.url)}
        {signing_field}
        {form.draw_text_field(tr!("HTTP proxy (optional)"), "proxy:3128", |settings| settings.proxy, |settings, text| settings.proxy = text)}
    }
    .into_any()
}

fn draw_secret_field(
    form: AlertForm,
    label: &'static str,
    select_secret: fn(&mut AlertSettings) -> &mut Option<SecretReference>,
) -> AnyView {
    let (starts_as_file, initial_name) = match select_secret(&mut form.settings.get_untracked()).take() {
        Some(SecretReference::File(name)) => (true, name),
        Some(SecretReference::ProcessVariable(name)) => (false, name),
        None => (false, String::new()),
    };
    let is_file = RwSignal::new(starts_as_file);
    let name = RwSignal::new(initial_name.clone());
    let store_secret = move || {
        let create_reference =
            if is_file.get_untracked() { SecretReference::File } else { SecretReference::ProcessVariable };
        *select_secret(&mut form.settings.write()) = to_optional_text(&name.get_untracked()).map(create_reference);
    };
    let change_source = move |event| {
        is_file.set(event_target_value(&event) == "file");
        store_secret();
    };
    let change_name = move |event| {
        name.set(event_target_value(&event));
        store_secret();
    };
    let get_name_label = move || if is_file.get() { tr!("Path of the file") } else { tr!("Name of the variable") };
    view! {
        <fieldset>
            <legend>{label}</legend>
            <div class="schedule-pair">
                <select class="input" aria-label=tr!("Source") on:change=change_source>
                    <option value="env">{tr!("Variable")}</option>
                    <option value="file" selected=starts_as_file>{tr!("File")}</option>
                </select>
                <input class="input" spellcheck="false" aria-label=get_name_label placeholder=get_name_label value=initial_name
                    on:input=change_name />
            </div>
        </fieldset>
    }
    .into_any()
}
