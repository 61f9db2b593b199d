//! Reads what a request needs from a WSDL 1.1 document and the documents that it imports.

use samovar_formats::xml::{ElementRef, Tree, get_local_name};
use samovar_io::network::http::{HttpClient, HttpRequest, Method, Url};
use samovar_runtime::ExecutionContext;

use crate::common::network::run_until_stopped;
use crate::prelude::*;

const SOAP_BINDING_NAMESPACE: &str = "http://schemas.xmlsoap.org/wsdl/soap/";
const MAX_DOCUMENTS: usize = 100;

pub struct OperationBinding {
    /// The URL of the service.
    pub address: String,
    pub target_namespace: String,
    pub soap_action: Option<String>,
    /// The parameters that belong in the SOAP header.
    pub header_names: Vec<String>,
    /// Whether parameter elements are in the operation's namespace.
    pub is_qualified: bool,
}

/// `location` is a URL or a path.
pub async fn load_documents(location: &str, client: &HttpClient, cx: &ExecutionContext) -> StepResult<Vec<Tree>> {
    let is_http = |url: &Url| matches!(url.scheme(), "http" | "https");
    let root_url = match Url::parse(location).ok().filter(is_http) {
        Some(url) => url,
        None => Url::parse(&cx.files().resolve_url(location)?.to_absolute().format_url())
            .map_err(|cause| cause.to_string())?,
    };
    let mut urls = vec![root_url];
    let mut documents = Vec::new();
    while let Some(url) = urls.get(documents.len()).cloned() {
        let (content, description) = if is_http(&url) {
            let request = HttpRequest::new(Method::GET, url.as_str())?;
            let description = request.describe();
            let download = async { client.send(request).await?.require_success()?.read_body().await };
            (run_until_stopped(cx, download).await?, description)
        } else {
            let file = cx.files().resolve_url(url.as_str())?;
            (cx.files().read(&file)?, file.to_string())
        };
        let document = Tree::parse(&content, None).with_context(|| &description)?;
        for import in document.find_elements("import").chain(document.find_elements("include")) {
            let reference = import.get_attribute("location").or_else(|| import.get_attribute("schemaLocation"));
            let Some(imported_url) = reference.and_then(|reference| url.join(reference).ok()) else { continue };
            // A schema elsewhere, such as a standard one, is not needed, and must not receive the credentials.
            let is_same_site = if is_http(&url) {
                imported_url.host() == url.host() && is_http(&imported_url)
            } else {
                !is_http(&imported_url)
            };
            if is_same_site && !urls.contains(&imported_url) {
                urls.push(imported_url);
            }
        }
        if urls.len() > MAX_DOCUMENTS {
            fail!(ResourceLimit, "{description}: more than {MAX_DOCUMENTS} documents are imported");
        }
        documents.push(document);
    }
    Ok(documents)
}

/// Uses the first port that has a SOAP 1.1 address. The first of `documents` is the one that imports the others.
pub fn find_binding(documents: &[Tree], operation_name: &str) -> StepResult<OperationBinding> {
    let find_all =
        |local_name: &'static str| documents.iter().flat_map(move |document| document.find_elements(local_name));
    let find_address = |port| Some((port, find_soap_child(port, "address")?.get_attribute("location")?));
    let Some((port, address)) = find_all("port").find_map(find_address) else {
        fail!(MalformedInput, "it has no port with a SOAP 1.1 address");
    };
    let binding_name = port.get_attribute("binding").map(get_local_name);
    let operations: Vec<_> = find_all("binding")
        .filter(|binding| binding.get_attribute("name") == binding_name)
        .flat_map(ElementRef::iter_children)
        .filter_map(|operation| Some((operation.get_attribute("name")?, operation)))
        .collect();
    let Some((_, operation)) = operations.iter().find(|(name, _)| *name == operation_name) else {
        let names: Vec<_> = operations.iter().map(|(name, _)| *name).collect();
        fail!(InvalidSetting, "it has no operation {operation_name:?}; its operations are {}", names.join(", "));
    };
    let target_namespace =
        find_all("definitions").find_map(|root| root.get_attribute("targetNamespace")).unwrap_or_default();
    let soap_action = find_soap_child(*operation, "operation").and_then(|element| element.get_attribute("soapAction"));
    let headers = operation.find_descendants("input").flat_map(|input| input.find_descendants("header"));
    let mut schemas =
        find_all("schema").filter(|schema| schema.get_attribute("targetNamespace") == Some(target_namespace));
    Ok(OperationBinding {
        address: address.to_owned(),
        target_namespace: target_namespace.to_owned(),
        soap_action: soap_action.map(str::to_owned),
        header_names: headers.filter_map(|header| header.get_attribute("part")).map(str::to_owned).collect(),
        is_qualified: schemas.any(|schema| schema.get_attribute("elementFormDefault") == Some("qualified")),
    })
}

fn find_soap_child<'a>(parent: ElementRef<'a>, local_name: &str) -> Option<ElementRef<'a>> {
    let mut children = parent.iter_children();
    children.find(|child| child.get_local_name() == local_name && child.get_namespace() == Some(SOAP_BINDING_NAMESPACE))
}
