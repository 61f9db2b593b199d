use super::prelude::*;
use crate::secrets::is_literal_secret;

pub(super) const RULE: Rule = Rule {
    code: "stored-password",
    explanation: "The file holds a password. Kettle's \"Encrypted\" form uses a published key, so anyone who reads the \
        file has the password. Put it in a variable.",
    check: Check::File(check_stored_passwords),
};

fn check_stored_passwords(cx: &mut FileContext<'_>) {
    const ADVICE: &str = "anyone who reads the file can recover it; use a variable";
    for (index, connection) in cx.document.connections().enumerate() {
        if is_literal_secret(&connection.get_string("password")) {
            let message = format!("the connection \"{}\" stores its password: {ADVICE}", connection.get_string("name"));
            cx.report(Severity::Warning, RULE.code, None, &format!("connection[{index}]/password"), message);
        }
    }
    // The Mail step's password setting contains a field name.
    let mail_steps: Vec<usize> = cx.iter_steps_by_type(&["Mail"]).map(|(index, _)| index).collect();
    for index in (0..cx.document.steps().len()).filter(|index| !mail_steps.contains(index)) {
        for path in &cx.analysis.get_summary(index).stored_password_paths {
            cx.report(Severity::Warning, RULE.code, Some(index), path, format!("this stores a password: {ADVICE}"));
        }
    }
}
