use crate::steps::prelude::*;

/// Runs commands in a shell on an SSH server, and adds their output. Their exit status does not fail the step.
#[derive(Clone, Debug, Step)]
#[step(id = "SSH", name = "Run SSH commands", name_zh = "运行SSH命令", family = Utility, icon = LuSquareTerminal)]
#[step(input = Optional, error_hop)]
pub struct RunSshCommands {
    /// The host name of the server. Its host key is recorded on the first connection and must match on later ones.
    #[setting(xml = "servername", required)]
    pub server: Templated,
    /// The port. If empty, 22.
    #[setting(new = "22", integer)]
    pub port: Templated,
    /// The timeout for connecting and logging in. If empty or 0, ten minutes. A command may run for any time.
    #[setting(xml = "timeOut", label = "Timeout (s)", new = "0", integer)]
    pub timeout: Templated,
    /// The user name for authentication.
    #[setting(xml = "userName", required)]
    pub user: Templated,
    /// The password for authentication.
    pub password: Password,
    /// Try a private key before the password.
    #[setting(xml = "usePrivateKey", new = true)]
    pub use_key: bool,
    /// An RSA, ECDSA or Ed25519 key, in OpenSSH's, PEM or PuTTY's format.
    #[setting(xml = "keyFileName", when = "use_key", required)]
    pub key_file: FilePath,
    /// The passphrase of the key, if it is encrypted.
    #[setting(xml = "passPhrase", when = "use_key")]
    pub passphrase: Password,

    /// Run the commands in a field of each input row. Otherwise the step runs its commands once, and outputs one row.
    #[setting(section = "Commands", xml = "dynamicCommandField", label = "Get commands from field")]
    pub command_from_rows: bool,
    /// The field that contains the commands.
    #[setting(xml = "commandfieldname", when = "command_from_rows", required)]
    pub command_field: InputField,
    /// The commands, which the remote user's shell interprets.
    #[setting(
        xml = "command",
        label = "Commands",
        language = "text",
        when = "!command_from_rows",
        variables,
        required
    )]
    pub script: Code,
    /// The output field for the standard output, followed by the error output.
    #[setting(xml = "stdOutFieldName", new = "stdOut", variables, required)]
    pub output_field: NewField,
    /// The Boolean output field for whether there was any error output.
    #[setting(xml = "stdErrFieldName", new = "stdErr", variables)]
    pub error_field: NewField,

    /// The host of an HTTP proxy. If empty, no proxy is used.
    #[setting(section = "Proxy", xml = "proxyHost")]
    pub proxy_host: Templated,
    /// The proxy port.
    #[setting(xml = "proxyPort", when = "proxy_host", required, integer)]
    pub proxy_port: Templated,
    /// The proxy user name, if the proxy requires authentication.
    #[setting(xml = "proxyUsername", when = "proxy_host")]
    pub proxy_user: Templated,
    /// The proxy password.
    #[setting(xml = "proxyPassword", when = "proxy_host")]
    pub proxy_password: Password,
}

impl StepLogic for RunSshCommands {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.command_from_rows {
            cx.clear_fields(row);
        }
        row.push(Field::new(self.output_field.resolve(cx.variables), ValueType::String));
        let error_name = self.error_field.resolve(cx.variables);
        if !error_name.is_empty() {
            row.push(Field::new(error_name, ValueType::Boolean));
        }
    }
}
