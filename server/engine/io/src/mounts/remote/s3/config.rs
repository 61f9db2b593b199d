//! Selects the endpoint, the region and the credentials of a bucket.
//!
//! Invariant: the instance metadata service is contacted only if `vfs.s3.useInstanceProfile` is set.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as ConfigKey, AwsCredential};
use object_store::client::{HttpClient, HttpConnector};
use object_store::{ClientOptions, RetryConfig, StaticCredentialProvider};
use reqwest::Url;
use samovar_core::error::{StepError, StepResult, fail};
use samovar_shared::password;
use tokio::sync::OnceCell;

use crate::mounts::remote::session::MountRequest;
use crate::network::http::build_tls_config;

pub const OPTION_NAMES: &[&str] = &[
    "accessKey",
    "secretKey",
    "sessionToken",
    "credentialsFile",
    "profileName",
    "useInstanceProfile",
    "endpoint",
    "region",
    "pathStyleAccess",
];

const DEFAULT_REGION: &str = "us-east-1";
const DEFAULT_PART_BYTES: usize = 10 << 20;
/// S3's limit.
const MIN_PART_BYTES: usize = 5 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_RETRIES: usize = 4;

pub struct S3Config {
    /// Has the credentials.
    builder: AmazonS3Builder,
    bucket: String,
    endpoint: Option<Url>,
    is_path_style: bool,
    /// `None` if Amazon is to be queried for it.
    region: Option<String>,
    fallback_region: String,
    credential_source: String,
    is_anonymous: bool,
    part_bytes: usize,
    client: OnceCell<Arc<BucketClient>>,
}

pub struct BucketClient {
    pub store: AmazonS3,
    pub http_client: HttpClient,
    /// The URL of the bucket, without a final slash.
    pub url: String,
    pub region: String,
    /// Completes "with ..." in an error message.
    pub credential_source: String,
    pub is_anonymous: bool,
    pub part_bytes: usize,
}

/// Makes the library use the trust store of all other clients, and ignore the proxy environment variables as they do.
#[derive(Debug)]
struct SharedClient(HttpClient);

impl HttpConnector for SharedClient {
    fn connect(&self, _options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(self.0.clone())
    }
}

/// Returns the Kettle variable `name`, or else the environment variable. `None` if it is empty.
fn get_setting(request: &MountRequest, name: &str) -> Option<String> {
    let variable = request.variables.get(name).map(|value| password::resolve(value, request.variables));
    [variable, std::env::var(name).ok()].into_iter().flatten().find(|value| !value.is_empty())
}

/// Returns the settings of the profile `name` in the AWS config and credentials files.
fn read_profile(request: &MountRequest, name: &str) -> StepResult<HashMap<String, String>> {
    let credentials_path =
        request.get_option("credentialsFile").or_else(|| get_setting(request, "AWS_SHARED_CREDENTIALS_FILE"));
    let mut settings = HashMap::new();
    for (path, default_name) in [(get_setting(request, "AWS_CONFIG_FILE"), "config"), (credentials_path, "credentials")]
    {
        let path = path
            .map_or_else(|| std::env::home_dir().unwrap_or_default().join(".aws").join(default_name), PathBuf::from);
        let text = match std::fs::read_to_string(&path) {
            Ok(text) => text,
            Err(_) if !path.exists() => continue,
            Err(error) => fail!(FileUnreadable, "cannot read {}: {error}", path.display()),
        };
        let mut is_selected = false;
        for line in text.lines().map(str::trim) {
            if let Some((section, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                is_selected = section.trim().trim_start_matches("profile ").trim() == name;
            } else if let Some((key, value)) = line.split_once('=').filter(|_| is_selected) {
                settings.insert(key.trim().to_lowercase(), value.trim().to_owned());
            }
        }
    }
    Ok(settings)
}

/// Returns the first complete pair of keys, and a description of its source. `profile_name` is set if the user chose it.
fn find_keys(
    request: &MountRequest,
    profile_name: Option<&str>,
    profile: &HashMap<String, String>,
) -> Option<(AwsCredential, String)> {
    let (key_id, secret_key) = request.address.credentials.clone().unzip();
    let own_keys = (
        [key_id, secret_key, request.get_option("sessionToken")],
        "the keys of the step, the URL or vfs.s3.accessKey".to_owned(),
    );
    let read_settings = |names: [&str; 3]| (names.map(|name| get_setting(request, name)), names[0].to_owned());
    let profile_keys = (
        ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"].map(|name| profile.get(name).cloned()),
        format!("the AWS profile {}", profile_name.unwrap_or("default")),
    );
    let prefers_profile = ["profileName", "credentialsFile"].iter().any(|name| request.get_option(name).is_some());
    let mut sources = vec![
        own_keys,
        read_settings(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]),
        read_settings(["aws.accessKeyId", "aws.secretKey", "aws.sessionToken"]),
    ];
    sources.insert(if prefers_profile { 1 } else { sources.len() }, profile_keys);
    sources.into_iter().find_map(|([key_id, secret_key, token], source)| {
        Some((AwsCredential { key_id: key_id?, secret_key: secret_key?, token }, source))
    })
}

/// Whether the environment names a web identity or a container's credential service.
fn has_role_settings(builder: &AmazonS3Builder) -> bool {
    let is_set = |key| builder.get_config_value(&key).is_some();
    is_set(ConfigKey::WebIdentityTokenFile) && is_set(ConfigKey::RoleArn)
        || is_set(ConfigKey::ContainerCredentialsRelativeUri)
        || is_set(ConfigKey::ContainerCredentialsFullUri) && is_set(ConfigKey::ContainerAuthorizationTokenFile)
}

fn parse_endpoint(text: &str) -> StepResult<Url> {
    let url = if text.contains("://") { text.trim().to_owned() } else { format!("https://{}", text.trim()) };
    match Url::parse(&url) {
        Ok(url) if matches!(url.scheme(), "http" | "https") && url.password().is_none() => Ok(url),
        _ => fail!(InvalidSetting, "the S3 endpoint must be an http:// or https:// URL without credentials"),
    }
}

/// Parses a size such as `16MB` or `1GB`.
fn parse_part_size(text: &str) -> StepResult<usize> {
    let size = text.to_uppercase();
    let parse_unit = |(unit, shift): (&str, u32)| {
        let count = size.trim().strip_suffix(unit)?.trim().parse::<f64>().ok()?;
        Some((count * f64::from(1 << shift)) as u64).filter(|byte_count| *byte_count <= 5 << 30)
    };
    match [("MB", 20), ("GB", 30)].into_iter().find_map(parse_unit) {
        Some(byte_count) => Ok((byte_count as usize).max(MIN_PART_BYTES)),
        None => fail!(InvalidSetting, "s3.vfs.partSize is {text:?}; use a size from 5MB to 5GB"),
    }
}

impl S3Config {
    pub fn read(request: &MountRequest) -> StepResult<Self> {
        let profile_name = request.get_option("profileName").or_else(|| get_setting(request, "AWS_PROFILE"));
        let profile = read_profile(request, profile_name.as_deref().unwrap_or("default"))?;
        let find_setting = |option_name: &str, names: &[&str]| {
            request.get_option(option_name).or_else(|| names.iter().find_map(|name| get_setting(request, name)))
        };
        let builder = AmazonS3Builder::from_env();
        let mut is_anonymous = false;
        let (builder, credential_source) = match (find_keys(request, profile_name.as_deref(), &profile), profile_name) {
            (Some((credential, source)), _) => {
                credential
                    .token
                    .iter()
                    .chain([&credential.secret_key])
                    .for_each(|secret| request.logger.register_secret(secret));
                (builder.with_credentials(Arc::new(StaticCredentialProvider::new(credential))), source)
            }
            (None, Some(name)) => {
                fail!(InvalidSetting, "the AWS profile {name:?} lacks aws_access_key_id or aws_secret_access_key")
            }
            _ if has_role_settings(&builder) || request.get_flag("useInstanceProfile", false) => {
                (builder, "an IAM role".to_owned())
            }
            _ => {
                is_anonymous = true;
                // A static provider replaces the library's default, which is the instance metadata service.
                let credential = AwsCredential { key_id: String::new(), secret_key: String::new(), token: None };
                let builder = builder.with_credentials(Arc::new(StaticCredentialProvider::new(credential)));
                let source = "no credentials; set AWS_ACCESS_KEY_ID, a profile, or vfs.s3.useInstanceProfile";
                (builder.with_skip_signature(true), source.to_owned())
            }
        };
        let endpoint =
            find_setting("endpoint", &["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT", "aws.endpoint"]);
        let fallback_region = get_setting(request, "AWS_DEFAULT_REGION").or_else(|| profile.get("region").cloned());
        let part_size = request.variables.get("s3.vfs.partSize").filter(|size| !size.is_empty());
        Ok(Self {
            builder,
            bucket: request.address.endpoint.host.clone(),
            endpoint: endpoint.as_ref().or(profile.get("endpoint_url")).map(|text| parse_endpoint(text)).transpose()?,
            is_path_style: request.get_flag("pathStyleAccess", true),
            region: find_setting("region", &["AWS_REGION", "aws.region"]),
            fallback_region: fallback_region.unwrap_or_else(|| DEFAULT_REGION.to_owned()),
            credential_source,
            is_anonymous,
            part_bytes: part_size.map_or(Ok(DEFAULT_PART_BYTES), parse_part_size)?,
            client: OnceCell::new(),
        })
    }

    pub async fn get_client(&self) -> StepResult<Arc<BucketClient>> {
        self.client.get_or_try_init(|| async { self.build_client().await.map(Arc::new) }).await.cloned()
    }

    /// Amazon reports a bucket's region to an anonymous request.
    async fn query_region(&self, client: &reqwest::Client) -> Option<String> {
        let url = format!("https://s3.amazonaws.com/{}", self.bucket);
        let response = client.head(url).timeout(CONNECT_TIMEOUT).send().await.ok()?;
        Some(response.headers().get("x-amz-bucket-region")?.to_str().ok()?.to_owned())
    }

    async fn build_client(&self) -> StepResult<BucketClient> {
        let client_builder = reqwest::Client::builder().tls_backend_preconfigured(build_tls_config(None)?);
        let client_builder = client_builder.no_proxy().no_gzip().redirect(reqwest::redirect::Policy::none());
        let client = client_builder.connect_timeout(CONNECT_TIMEOUT).build().map_err(StepError::new)?;
        let region = match (&self.region, &self.endpoint) {
            (None, None) => self.query_region(&client).await,
            (region, _) => region.clone(),
        };
        let region = region.unwrap_or_else(|| self.fallback_region.clone());
        let endpoint =
            self.endpoint.clone().map_or_else(|| parse_endpoint(&format!("s3.{region}.amazonaws.com")), Ok)?;
        let endpoint = endpoint.as_str().trim_end_matches('/');
        let url = match self.is_path_style {
            true => format!("{endpoint}/{}", self.bucket),
            false => endpoint.replacen("://", &format!("://{}.", self.bucket), 1),
        };
        let http_client = HttpClient::new(client);
        let store = (self.builder.clone())
            .with_bucket_name(&self.bucket)
            .with_region(&region)
            // In this style the library uses the endpoint unchanged.
            .with_virtual_hosted_style_request(true)
            .with_config(ConfigKey::S3Endpoint, &url)
            .with_disable_bulk_delete(true)
            .with_retry(RetryConfig { max_retries: MAX_RETRIES, ..RetryConfig::default() })
            .with_http_connector(SharedClient(http_client.clone()))
            .build()
            .map_err(StepError::new)?;
        let credential_source = self.credential_source.clone();
        Ok(BucketClient {
            store,
            http_client,
            url,
            region,
            credential_source,
            is_anonymous: self.is_anonymous,
            part_bytes: self.part_bytes,
        })
    }
}
