use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    code: "overridden-connection",
    explanation: "shared.xml defines a connection of the same name, and a run uses that one. Editing the one in the \
        file has no effect on this machine.",
    check: Check::File(check_overridden_connections),
};

fn check_overridden_connections(cx: &mut FileContext<'_>) {
    for (index, connection) in cx.document.connections().enumerate() {
        let name = connection.get_string("name");
        let mut host_connections = cx.environment.host.shared_connections.iter();
        let is_from_project =
            host_connections.any(|shared| shared.is_from_project && is_same_name(&shared.name, &name));
        if !is_from_project
            && cx.environment.shared_connections.iter().any(|shared_name| is_same_name(shared_name, &name))
        {
            let message = format!("shared.xml also defines the connection \"{name}\", and overrides this one");
            cx.report(Severity::Warning, RULE.code, None, &cx.document.get_path(Target::Connection(index)), message);
        }
    }
}
