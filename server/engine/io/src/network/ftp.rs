//! The FTP and FTPS client.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::time::Duration;

use samovar_core::error::{ErrorContext, StepError, StepResult};
use samovar_shared::steps::utility::mail::TlsMode;
use samovar_shared::value::Charset;
use suppaftp::list::ListParser;
use suppaftp::tokio::{AsyncRustlsConnector, AsyncRustlsFtpStream};
use suppaftp::{Encoding, FtpError, Mode, Status};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;

use super::Network;
use super::http::Credentials;
use super::socket::{CHUNK_BYTES, ClientError, Endpoint, Proxy, TimeoutPolicy, connect_tcp, create_tls_connector};
use super::upload::{CLEANUP_TIMEOUT, RemoteFileSystem, upload_file};
use crate::blocking::run_blocking_in_place;
use crate::file_system::FileReader;

#[derive(Clone)]
pub struct FtpOptions {
    pub server: Endpoint,
    pub proxy: Option<Proxy>,
    pub credentials: Credentials,
    /// Encrypts both the control and the data connections. `StartTls` is explicit FTPS (`AUTH TLS`).
    pub tls_mode: Option<TlsMode>,
    pub name_charset: Charset,
    pub timeout: Duration,
    pub is_active_mode: bool,
    /// If false, the line endings of text files are converted.
    pub is_binary: bool,
}

/// An FTP session. Names are relative to its working directory.
pub struct FtpSession {
    pub(crate) stream: AsyncRustlsFtpStream,
    timeout_policy: TimeoutPolicy,
    network: Network,
    options: FtpOptions,
    /// The argument of the last CWD, which a new connection repeats.
    directory: Option<String>,
    /// Set once the server has refused to rename a temporary file.
    uploads_in_place: bool,
}

impl ClientError for FtpError {
    fn into_step_error(self) -> StepError {
        match self {
            FtpError::UnexpectedResponse(reply) => {
                StepError::new(format!("the server responded with {}", String::from_utf8_lossy(&reply.body).trim()))
            }
            other => StepError::new(other),
        }
    }
}

impl FtpSession {
    pub async fn connect(
        network: &Network,
        options: FtpOptions,
        stop_token: &CancellationToken,
    ) -> StepResult<FtpSession> {
        let FtpOptions { server, proxy, credentials: (user, password), name_charset, timeout, is_active_mode, .. } =
            options.clone();
        network.logger.register_secret(&password);
        let timeout_policy = TimeoutPolicy { timeout, stop_token: stop_token.clone() };
        let socket = timeout_policy.run(connect_tcp(network, &server, proxy.as_ref())).await?;
        // The IP address in a PASV reply is ignored: it may be private, or belong to a third host.
        let data_host = if proxy.is_some() { server.host.clone() } else { socket.peer_addr()?.ip().to_string() };
        let mut stream = timeout_policy
            .run(open_control_stream(socket, &server.host, options.tls_mode))
            .await
            .with_context(|| &server)?;
        if is_active_mode {
            stream = stream.active_mode(timeout);
        } else if data_host.contains(':') {
            stream.set_mode(Mode::ExtendedPassive);
        }
        let data_network = network.clone();
        stream = stream.passive_stream_builder(move |advertised_endpoint: SocketAddr| {
            let network = data_network.clone();
            let proxy = proxy.clone();
            let endpoint = Endpoint { host: data_host.clone(), port: advertised_endpoint.port() };
            Box::pin(async move {
                connect_tcp(&network, &endpoint, proxy.as_ref())
                    .await
                    .map_err(|cause| FtpError::Io(io::Error::other(cause)))
            })
        });
        stream.set_encoding(NameEncoding(name_charset)).await;
        timeout_policy
            .run(stream.login(&user, &password))
            .await
            .with_context(|| format!("cannot log in to {server} as {user}"))?;
        if options.tls_mode == Some(TlsMode::Implicit) {
            // Some servers reject these commands because they always encrypt data connections.
            for command in ["PBSZ 0", "PROT P"] {
                timeout_policy.run(is_accepted_by_server(stream.custom_command(command, &[Status::CommandOk]))).await?;
            }
        }
        Ok(Self { stream, timeout_policy, network: network.clone(), options, directory: None, uploads_in_place: false })
    }

    pub async fn change_directory(&mut self, directory: &str) -> StepResult {
        self.directory = Some(directory.to_owned());
        self.timeout_policy
            .run(self.stream.cwd(directory))
            .await
            .with_context(|| format!("cannot open the remote directory {directory}"))
    }

    pub async fn has_directory(&mut self, directory: &str) -> StepResult<bool> {
        let current_directory = self.timeout_policy.run(self.stream.pwd()).await?;
        let exists = self.timeout_policy.run(is_accepted_by_server(self.stream.cwd(directory))).await?;
        self.change_directory(&current_directory).await.map(|()| exists)
    }

    pub async fn create_directory(&mut self, directory: &str) -> StepResult {
        let result = self.timeout_policy.run(self.stream.mkdir(directory)).await;
        result.with_context(|| format!("cannot create the remote directory {directory}"))
    }

    /// Tries MDTM and then SIZE, since servers differ in which they support.
    pub async fn has_file(&mut self, name: &str) -> StepResult<bool> {
        Ok(self.timeout_policy.run(is_accepted_by_server(self.stream.mdtm(name))).await?
            || self.timeout_policy.run(is_accepted_by_server(self.stream.size(name))).await?)
    }

    /// Returns the sorted names of all entries that are not directories.
    pub async fn list_files(&mut self) -> StepResult<Vec<String>> {
        let lines = self
            .timeout_policy
            .run(accept_empty_listing(self.stream.list(None)))
            .await
            .with_context(|| "cannot list the remote directory")?;
        let parse_entry = |line: &String| ListParser::parse_posix(line).or_else(|_| ListParser::parse_dos(line)).ok();
        let parsed_entries: Vec<_> = lines.iter().filter(|line| !line.starts_with("total ")).map(parse_entry).collect();
        let collect_names = |is_directory: bool| {
            let entries = parsed_entries.iter().flatten().filter(|entry| entry.is_directory() == is_directory);
            entries.map(|entry| entry.name().to_owned()).collect::<Vec<_>>()
        };
        let mut files = collect_names(false);
        let directories = collect_names(true);
        // The LIST format is not standardized. NLST misses no file, but does not distinguish directories.
        if parsed_entries.iter().any(Option::is_none) {
            files = self
                .timeout_policy
                .run(self.stream.nlst(None))
                .await
                .with_context(|| "cannot list the remote directory")?;
            files.retain(|name| !directories.contains(name));
        }
        files.sort();
        Ok(files)
    }

    pub async fn download(&mut self, name: &str, file: &mut (impl Write + Send)) -> StepResult {
        if self.options.is_binary || !self.retrieve_file(name, file, false).await? {
            self.retrieve_file(name, file, true).await?;
        }
        Ok(())
    }

    /// Returns false, with nothing written, if `is_binary` is false and the content is not text.
    async fn retrieve_file(&mut self, name: &str, file: &mut (impl Write + Send), is_binary: bool) -> StepResult<bool> {
        self.set_transfer_type(is_binary).await?;
        let mut data_stream = self.timeout_policy.run(self.stream.retr_as_stream(name)).await?;
        let mut chunk = Vec::new();
        let mut is_accepted = None;
        while self.timeout_policy.run((&mut data_stream).take(CHUNK_BYTES).read_to_end(&mut chunk)).await? > 0 {
            // The line feed after a carriage return may be in the next chunk.
            let trailing_cr = chunk.pop_if(|last| *last == b'\r');
            if *is_accepted.get_or_insert_with(|| is_binary || is_text(&chunk)) {
                if !is_binary && !cfg!(windows) {
                    chunk = convert_line_endings(&chunk, b"\n");
                }
                file.write_all(&chunk)?;
            }
            chunk.clear();
            chunk.extend(trailing_cr);
        }
        self.timeout_policy.run(data_stream.finish()).await?;
        if is_accepted == Some(false) {
            return Ok(false);
        }
        file.write_all(&chunk)?;
        Ok(true)
    }

    /// Returns once the server has confirmed the whole file.
    pub async fn upload(&mut self, name: &str, file: FileReader) -> StepResult {
        let logger = self.network.logger.clone();
        upload_file(self, name, file, &logger).await
    }

    pub(crate) async fn set_transfer_type(&mut self, is_binary: bool) -> StepResult {
        // The library sends `TYPE A N`, which not every server supports.
        let command = if is_binary { "TYPE I" } else { "TYPE A" };
        self.timeout_policy.run(self.stream.custom_command(command, &[Status::CommandOk])).await.map(drop)
    }

    pub async fn delete(&mut self, name: &str) -> StepResult {
        self.timeout_policy
            .run(self.stream.rm(name))
            .await
            .with_context(|| format!("cannot delete {name} from the server"))
    }

    pub async fn rename(&mut self, name: &str, target: &str) -> StepResult {
        let result = self.timeout_policy.run(self.stream.rename(name, target)).await;
        result.with_context(|| format!("cannot move {name} to {target} on the server"))
    }

    /// The response to QUIT is ignored, since all transfers are complete.
    pub async fn close(mut self) {
        _ = self.timeout_policy.run(self.stream.quit()).await;
    }
}

impl RemoteFileSystem for FtpSession {
    async fn try_store(&mut self, name: &str, file: &mut FileReader, _replaced_path: &str) -> StepResult<StepResult> {
        let mut file = BufReader::with_capacity(CHUNK_BYTES as usize, file);
        let is_binary = self.options.is_binary
            || run_blocking_in_place(|| file.fill_buf().is_ok_and(|first_bytes| !is_text(first_bytes)));
        if let Err(error) = self.set_transfer_type(is_binary).await {
            return Ok(Err(error));
        }
        let mut data_stream = match self.timeout_policy.run(self.stream.put_with_stream(name)).await {
            Ok(data_stream) => data_stream,
            Err(error) => return Ok(Err(error)),
        };
        let mut chunk = Vec::new();
        while run_blocking_in_place(|| file.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk))? > 0 {
            if !is_binary {
                if chunk.ends_with(b"\r")
                    && run_blocking_in_place(|| file.fill_buf().map(|bytes| bytes.starts_with(b"\n")))?
                {
                    chunk.pop();
                }
                chunk = convert_line_endings(&chunk, b"\r\n");
            }
            self.timeout_policy.run(data_stream.write_all(&chunk)).await?;
            chunk.clear();
        }
        self.timeout_policy.run(data_stream.finish()).await.map(Ok)
    }

    async fn try_rename(&mut self, source: &str, target: &str) -> StepResult<bool> {
        self.timeout_policy.run(is_accepted_by_server(self.stream.rename(source, target))).await
    }

    async fn try_delete(&mut self, path: &str) -> StepResult<bool> {
        self.timeout_policy.run(is_accepted_by_server(self.stream.rm(path))).await
    }

    async fn is_regular_file(&mut self, path: &str) -> StepResult<bool> {
        Ok(self.has_file(path).await? && !self.has_directory(path).await?)
    }

    fn get_in_place_flag_mut(&mut self) -> &mut bool {
        &mut self.uploads_in_place
    }

    fn start_cleanup(&mut self) {
        self.options.timeout = CLEANUP_TIMEOUT;
        self.timeout_policy = TimeoutPolicy { timeout: CLEANUP_TIMEOUT, stop_token: CancellationToken::new() };
    }

    async fn reconnect(&mut self) -> StepResult {
        self.stream = Self::connect(&self.network, self.options.clone(), &self.timeout_policy.stop_token).await?.stream;
        let Some(directory) = self.directory.take() else { return Ok(()) };
        self.change_directory(&directory).await
    }
}

/// Reads the greeting, and negotiates TLS before any credentials are sent.
async fn open_control_stream(
    socket: TcpStream,
    host: &str,
    tls_mode: Option<TlsMode>,
) -> StepResult<AsyncRustlsFtpStream> {
    let create_connector = || create_tls_connector().map(AsyncRustlsConnector::from);
    let stream = match tls_mode {
        None => AsyncRustlsFtpStream::connect_with_stream(socket).await,
        Some(TlsMode::Implicit) => {
            let connector = create_connector()?;
            AsyncRustlsFtpStream::connect_secure_implicit_with_stream(socket, connector, host).await
        }
        Some(TlsMode::StartTls) => {
            let connector = create_connector()?;
            let stream = AsyncRustlsFtpStream::connect_with_stream(socket).await.map_err(FtpError::into_step_error)?;
            stream.into_secure(connector, host).await
        }
    };
    let stream = stream.map_err(FtpError::into_step_error);
    if tls_mode.is_some() { stream.with_context(|| "cannot start TLS") } else { stream }
}

/// Some servers report an empty directory as an error.
pub(crate) async fn accept_empty_listing(
    request: impl Future<Output = Result<Vec<String>, FtpError>>,
) -> Result<Vec<String>, FtpError> {
    request.await.or_else(|error| {
        let FtpError::UnexpectedResponse(reply) = &error else { return Err(error) };
        let text = String::from_utf8_lossy(&reply.body).to_lowercase();
        if ["no files", "no data sets", "empty"].iter().any(|phrase| text.contains(phrase)) {
            Ok(Vec::new())
        } else {
            Err(error)
        }
    })
}

/// Returns false if the server rejects `request`. A connection error is propagated.
pub(crate) async fn is_accepted_by_server<T>(
    request: impl Future<Output = Result<T, FtpError>>,
) -> Result<bool, FtpError> {
    match request.await {
        Err(FtpError::UnexpectedResponse(_)) => Ok(false),
        response => response.map(|_| true),
    }
}

/// Converting line endings would corrupt a binary file, such as an archive or a workbook.
fn is_text(first_bytes: &[u8]) -> bool {
    !first_bytes.contains(&0)
}

fn convert_line_endings(text: &[u8], line_ending: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\n") {
            Some(line) => {
                converted.extend([line.strip_suffix(b"\r").unwrap_or(line), line_ending].into_iter().flatten())
            }
            None => converted.extend(line),
        }
    }
    converted
}

#[derive(Debug)]
struct NameEncoding(Charset);

impl Encoding for NameEncoding {
    fn decode(&self, bytes: &[u8]) -> String {
        self.0.decode(bytes).into_owned()
    }

    /// Fails on unmappable characters, since two names encoded as `??.csv` would overwrite each other.
    fn encode(&self, text: &str) -> io::Result<Vec<u8>> {
        let bytes = self.0.encode(text);
        if self.0.decode(&bytes) != text {
            return Err(io::Error::other("\"Control encoding\" lacks one of the characters; try UTF-8"));
        }
        Ok(bytes.into_owned())
    }
}
