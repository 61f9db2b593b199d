use crate::steps::prelude::*;

/// Saves the response body of a URL to a file. Unless the status is 200, it fails and does not modify the file.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "HTTP", name = "HTTP", name_zh = "HTTP", family = FileManagement, icon = LuGlobe)]
pub struct Http {
    /// Send a request for each result row of the previous entry, and stop at the first that fails.
    #[setting(xml = "run_every_row", label = "Execute for every input row")]
    pub per_row: bool,
    /// An `http://` or `https://` URL.
    #[setting(label = "URL", when = "!per_row", required)]
    pub url: Templated,
    /// A file to send with POST. If empty, the request is a GET.
    #[setting(xml = "uploadfilename", when = "!per_row")]
    pub upload: FilePath,
    /// The field that contains the URL. If empty, `URL`.
    #[setting(xml = "url_fieldname", label = "URL field", when = "per_row")]
    pub url_field: String,
    /// The field that contains the file to send. If empty, `UPLOAD`.
    #[setting(xml = "upload_fieldname", when = "per_row")]
    pub upload_field: String,
    /// The field that contains the file to write. If empty, `DESTINATION`.
    #[setting(xml = "dest_fieldname", when = "per_row")]
    pub target_field: String,
    /// The request headers. Headers without a value are not sent.
    #[setting(xml = "headers/header")]
    pub headers: Vec<Header>,
    /// The file to write.
    #[setting(section = "Target", xml = "targetfilename", when = "!per_row", required)]
    pub target: FilePath,
    /// Append to the file instead of overwriting it.
    #[setting(xml = "file_appended")]
    pub append: bool,
    /// Add `_yyyyMMdd_HHmmss` and an extension to the name.
    #[setting(xml = "date_time_added")]
    pub add_date_and_time: bool,
    /// The file extension, without the dot.
    #[setting(xml = "targetfilename_extension", legacy = "targetfilename_extention", when = "add_date_and_time")]
    pub extension: Templated,
    /// Add the file to the result files.
    #[setting(xml = "addfilenameresult", label = "Add to result files", absent = true)]
    pub add_to_result: bool,
    /// The user name for basic authentication.
    #[setting(section = "Authentication and proxy", xml = "username")]
    pub user: Templated,
    /// The password for authentication.
    pub password: Password,
    /// The proxy host. If empty, no proxy is used.
    pub proxy_host: Templated,
    /// The proxy's port.
    #[setting(integer)]
    pub proxy_port: Templated,
    /// A regular expression for the hosts that bypass the proxy.
    #[setting(xml = "non_proxy_hosts", label = "Ignore proxy for hosts")]
    pub non_proxy_hosts: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct Header {
    /// The name of the header.
    #[setting(xml = "header_name")]
    pub name: Templated,
    /// The value of the header.
    #[setting(xml = "header_value")]
    pub value: Templated,
}

impl StepLogic for Http {}
