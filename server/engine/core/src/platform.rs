//! Operating-system-specific functions.

#![cfg_attr(not(unix), expect(unused_variables, reason = "some functions have no effect on Windows"))]

use std::borrow::Cow;
use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};

use sysinfo::{Process, ProcessRefreshKind};
use tokio::io::{AsyncRead, AsyncWrite};

/// Java's `path.separator`.
pub const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
/// Java's `line.separator`.
pub const LINE_SEPARATOR: &str = if cfg!(windows) { "\r\n" } else { "\n" };

/// Whether a lock on a file keeps other handles from reading it.
pub const HAS_MANDATORY_LOCKS: bool = cfg!(windows);

/// Resolves links, as `Path::canonicalize` does. On Windows that returns a verbatim path (`\\?\C:\a`), in which `/` and
/// `..` are ordinary characters, and which cmd.exe, git and `file:` URLs do not accept.
pub fn canonicalize_path(path: &Path) -> std::io::Result<PathBuf> {
    let path = dunce::canonicalize(path)?;
    let share = path.to_str().filter(|_| cfg!(windows)).and_then(|text| text.strip_prefix(r"\\?\UNC\"));
    Ok(share.map_or_else(|| path.clone(), |share| format!(r"\\{share}").into()))
}

/// Whether `name` names an ordinary file. On Windows, `a:b` is a stream of the file `a`, and `NUL.txt` is a device.
pub fn is_valid_file_name(name: &str) -> bool {
    if !cfg!(windows) {
        return !name.contains('\0');
    }
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_port = matches!(stem.as_bytes(), [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']);
    let is_device = is_port || ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str());
    !is_device && !name.ends_with(['.', ' ']) && !name.contains(|c| c < ' ' || r#"<>:"|?*"#.contains(c))
}

/// Prepares Java options for splitting by a POSIX shell's rules. On Windows a backslash separates directories.
pub fn escape_path_separators(options: &str) -> Cow<'_, str> {
    if cfg!(windows) { options.replace('\\', r"\\").into() } else { options.into() }
}

/// Renames a file. On Windows it retries for a second, since a virus scanner or an indexer opens every new file.
#[expect(clippy::disallowed_methods, reason = "the local file system calls it")]
pub fn rename_file(source: &Path, target: &Path) -> std::io::Result<()> {
    /// ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION.
    const TRANSIENT_ERRORS: [i32; 2] = [5, 32];
    let mut delays = (0..10).map(|attempt| std::time::Duration::from_millis(1 << attempt)).filter(|_| cfg!(windows));
    loop {
        let result = std::fs::rename(source, target);
        let code = result.as_ref().err().and_then(std::io::Error::raw_os_error);
        match delays.next().filter(|_| code.is_some_and(|code| TRANSIENT_ERRORS.contains(&code))) {
            Some(delay) => std::thread::sleep(delay),
            None => return result,
        }
    }
}

/// Opens a device or a pipe for appending. Windows has no `/dev/stdout`, so there that name duplicates the handle.
#[expect(clippy::disallowed_methods, reason = "the local file system calls it")]
pub fn open_stream(path: &Path) -> std::io::Result<File> {
    #[cfg(windows)]
    if path == Path::new("/dev/stdout") {
        return Ok(std::os::windows::io::AsHandle::as_handle(&std::io::stdout()).try_clone_to_owned()?.into());
    }
    File::options().append(true).create(true).open(path)
}

/// Returns the user's locale, such as `de_DE`, on a system that does not set it in the process environment.
pub fn get_system_locale() -> Option<String> {
    #[cfg(windows)]
    {
        #[link(name = "kernel32")]
        unsafe extern "system" {
            fn GetUserDefaultLocaleName(name: *mut u16, capacity: i32) -> i32;
        }
        let mut buffer = [0; 85];
        // SAFETY: the call writes at most `buffer.len()` units. It returns their count with the terminator, or 0.
        let length = unsafe { GetUserDefaultLocaleName(buffer.as_mut_ptr(), buffer.len() as i32) };
        let name = String::from_utf16(buffer.get(..usize::try_from(length - 1).ok()?)?).ok()?;
        let (language, rest) = name.split_once('-')?;
        Some(format!("{language}_{}", rest.rsplit('-').next()?))
    }
    #[cfg(not(windows))]
    None
}

/// Returns Java's `os.name`, without the version that Java appends on Windows.
pub fn get_java_os_name() -> &'static str {
    match std::env::consts::OS {
        "linux" => "Linux",
        "macos" => "Mac OS X",
        "windows" => "Windows",
        "freebsd" => "FreeBSD",
        name => name,
    }
}

/// Returns Java's `os.arch`.
pub fn get_java_os_arch() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" if !cfg!(target_os = "macos") => "amd64",
        "x86" if cfg!(target_os = "linux") => "i386",
        name => name,
    }
}

/// Returns the name that the user database has for the process's user ID.
pub fn get_user_name() -> Option<String> {
    #[cfg(unix)]
    {
        let mut buffer: [libc::c_char; 4096] = [0; 4096];
        let mut result = std::ptr::null_mut();
        // SAFETY: all zeros is a valid `passwd`. If `result` is not null, `pw_name` is a C string in `buffer`.
        unsafe {
            let mut entry: libc::passwd = std::mem::zeroed();
            libc::getpwuid_r(libc::getuid(), &raw mut entry, buffer.as_mut_ptr(), buffer.len(), &raw mut result);
            if result.is_null() {
                return None;
            }
            Some(std::ffi::CStr::from_ptr(entry.pw_name).to_string_lossy().into_owned())
        }
    }
    #[cfg(not(unix))]
    None
}

/// Returns the IANA name of the system's time zone. On Unix this does not load the tz database.
#[expect(clippy::disallowed_methods, reason = "it reads a system setting, not a file of the run")]
pub fn get_time_zone_name() -> Option<String> {
    if cfg!(unix) {
        let target = std::fs::read_link("/etc/localtime").ok()?;
        Some(target.to_str()?.rsplit_once("zoneinfo/")?.1.to_owned())
    } else {
        jiff::tz::TimeZone::try_system().ok()?.iana_name().map(str::to_owned)
    }
}

/// Whether the file has other hard links, which would keep the old content after a rename.
pub fn has_hard_links(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(metadata) > 1;
    #[cfg(not(unix))]
    return false;
}

/// Whether the file belongs to the effective user or to root. Always true on Windows.
pub fn is_owned_by_caller_or_root(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    return [0, rustix::process::geteuid().as_raw()].contains(&std::os::unix::fs::MetadataExt::uid(metadata));
    #[cfg(not(unix))]
    return true;
}

/// Sets the owner and group of `file` to those in `old_metadata`, as far as this user is permitted.
pub fn inherit_owner(file: &File, old_metadata: &Metadata) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(file, Some(old_metadata.uid()), Some(old_metadata.gid()))
            .or_else(|_| fchown(file, None, Some(old_metadata.gid())));
    }
}

/// Returns the errors that a network file system reports only on close, such as a full disk. Dropping a `File` ignores
/// them.
pub fn check_deferred_write_errors(file: &File) -> std::io::Result<()> {
    #[cfg(unix)]
    // SAFETY: the descriptor is a duplicate that nothing else owns.
    if unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(file.try_clone()?)) } != 0 {
        return Err(std::io::Error::last_os_error());
    }
    Ok(())
}

/// Waits until the content of `file` is on the disk, if its file system supports that.
pub fn sync_file(file: &File) -> std::io::Result<()> {
    use std::io::ErrorKind::{InvalidInput, Unsupported};
    file.sync_all()
        .or_else(|error| if matches!(error.kind(), InvalidInput | Unsupported) { Ok(()) } else { Err(error) })
}

/// Starts writing the dirty pages of `file` to the disk, and does not wait for that. [`sync_file`] reports any error.
pub fn start_writeback(file: &File) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open, and the call takes no pointers.
    unsafe {
        libc::sync_file_range(std::os::fd::AsRawFd::as_raw_fd(file), 0, 0, libc::SYNC_FILE_RANGE_WRITE);
    }
}

fn inspect_process<T>(process_id: u32, kind: ProcessRefreshKind, inspect: impl FnOnce(&Process) -> T) -> Option<T> {
    let process_id = sysinfo::Pid::from_u32(process_id);
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[process_id]), false, kind.without_tasks());
    system.process(process_id).map(inspect)
}

/// Returns the resident set size of a process.
pub fn get_resident_bytes(process_id: u32) -> Option<u64> {
    inspect_process(process_id, ProcessRefreshKind::nothing().with_memory(), Process::memory)
}

/// Returns the minimum of the process's cgroup limit and its data and address space limits.
pub fn get_memory_limit() -> Option<u64> {
    let cgroup_limits = inspect_process(std::process::id(), ProcessRefreshKind::nothing(), Process::cgroup_limits);
    let cgroup_limits = cgroup_limits.flatten();
    let limits = cgroup_limits.map(|limits| limits.total_memory).filter(|limit| *limit > 0).into_iter();
    #[cfg(unix)]
    let limits = {
        use rustix::process::{Resource, getrlimit};
        limits.chain([Resource::Data, Resource::As].into_iter().filter_map(|resource| getrlimit(resource).current))
    };
    limits.min()
}

/// Returns the soft limit on the size in bytes of a file that this process writes.
pub fn get_file_size_limit() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::Fsize).current;
    #[cfg(not(unix))]
    return None;
}

/// Whether this user may read `path`, or write it if `for_writing` is set.
#[cfg_attr(not(unix), expect(clippy::disallowed_methods, reason = "the local file system calls it"))]
pub fn can_access(path: &Path, for_writing: bool) -> bool {
    #[cfg(unix)]
    {
        use rustix::fs::{Access, access};
        access(path, if for_writing { Access::WRITE_OK } else { Access::READ_OK }).is_ok()
    }
    #[cfg(not(unix))]
    path.metadata().is_ok_and(|file| !(for_writing && file.permissions().readonly()))
}

/// Creates `directory` and any missing ancestors, accessible only to the owner.
pub fn create_private_directory(directory: &Path) -> std::io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(directory)
}

/// Makes the existing `directory` accessible only to its owner.
#[cfg_attr(unix, expect(clippy::disallowed_methods, reason = "it is for temporary directories, not files of the run"))]
pub fn make_directory_private(directory: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    std::fs::set_permissions(directory, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// Makes a file created with `options` accessible only to its owner.
pub fn restrict_to_owner(options: &mut std::fs::OpenOptions) -> &mut std::fs::OpenOptions {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    options
}

/// Raises the soft limit on open files to the hard limit, as Java does.
pub fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    }
}

/// Installs handlers for SIGINT, SIGTERM and SIGHUP at once, and returns a future that resolves at the first signal.
/// SIGHUP stays ignored if it is, as under `nohup`. On Windows the signals are Ctrl+C, Ctrl+Break and closing the
/// console. Must be called within a Tokio runtime.
pub fn wait_for_termination_signal() -> impl Future<Output = ()> + Send {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let hangup = (!is_signal_ignored(libc::SIGHUP)).then(SignalKind::hangup);
        let kinds = [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup);
        let mut signals: Vec<_> = kinds.filter_map(|kind| signal(kind).ok()).collect();
        std::future::poll_fn(move |context| {
            let is_signalled = signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
            if is_signalled { std::task::Poll::Ready(()) } else { std::task::Poll::Pending }
        })
    }
    #[cfg(windows)]
    {
        use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
        let mut interrupt = ctrl_c().ok();
        let mut break_key = ctrl_break().ok();
        let mut console_close = ctrl_close().ok();
        std::future::poll_fn(move |context| {
            let is_signalled = interrupt.as_mut().is_some_and(|signal| signal.poll_recv(context).is_ready())
                || break_key.as_mut().is_some_and(|signal| signal.poll_recv(context).is_ready())
                || console_close.as_mut().is_some_and(|signal| signal.poll_recv(context).is_ready());
            if is_signalled { std::task::Poll::Ready(()) } else { std::task::Poll::Pending }
        })
    }
}

#[cfg(unix)]
fn is_signal_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and a null new action makes the call a query.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Takes a shared lock on the byte at `offset` of `file`, which may be a directory, until `file` is closed. Returns
/// whether another open file description also locks that byte.
pub fn lock_byte_shared(file: &File, offset: u64) -> std::io::Result<bool> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        let call_fcntl = |command, lock_type| {
            // SAFETY: all zeros is a valid `flock`.
            let mut lock: libc::flock = unsafe { std::mem::zeroed() };
            lock.l_type = lock_type;
            lock.l_start = (offset % libc::off_t::MAX as u64) as libc::off_t;
            lock.l_len = 1;
            // SAFETY: the descriptor is open, and both commands take a pointer to a `flock`.
            match unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), command, &raw mut lock) } {
                -1 => Err(std::io::Error::last_os_error()),
                _ => Ok(lock.l_type),
            }
        };
        call_fcntl(libc::F_OFD_SETLK, libc::F_RDLCK as libc::c_short)?;
        Ok(call_fcntl(libc::F_OFD_GETLK, libc::F_WRLCK as libc::c_short)? != libc::F_UNLCK as libc::c_short)
    }
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    Err(std::io::ErrorKind::Unsupported.into())
}

/// Makes `command` start a new process group, for [`kill_process_group`].
pub fn set_new_process_group(command: &mut tokio::process::Command) {
    #[cfg(unix)]
    command.process_group(0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    }
}

/// Returns a path that names the executable of this process even after its file was replaced or deleted, if the system
/// has one.
#[expect(clippy::disallowed_methods, reason = "it is not a file of the run")]
pub fn find_stable_executable_path() -> Option<&'static Path> {
    Some(Path::new("/proc/self/exe")).filter(|path| cfg!(target_os = "linux") && path.exists())
}

pub type ChannelReader = Box<dyn AsyncRead + Send + Unpin>;
/// Dropping it ends the input of the child.
pub type ChannelWriter = Box<dyn AsyncWrite + Send + Unpin>;

/// Spawns `command` under the name `program_name`, with a channel that the child opens with [`take_parent_channel`].
/// On Unix it is a socket pair on the standard input. On Windows it is the standard input and output.
pub fn spawn_with_channel(
    mut command: tokio::process::Command,
    program_name: &str,
) -> std::io::Result<(tokio::process::Child, ChannelReader, ChannelWriter)> {
    #[cfg(unix)]
    {
        let (parent_socket, child_socket) = std::os::unix::net::UnixStream::pair()?;
        parent_socket.set_nonblocking(true)?;
        let (reader, writer) = tokio::net::UnixStream::from_std(parent_socket)?.into_split();
        let child = command.arg0(program_name).stdin(std::os::fd::OwnedFd::from(child_socket)).spawn()?;
        Ok((child, Box::new(reader), Box::new(writer)))
    }
    #[cfg(windows)]
    {
        let mut child = command.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn()?;
        let (reader, writer) = (child.stdout.take().expect("piped"), child.stdin.take().expect("piped"));
        Ok((child, Box::new(reader), Box::new(writer)))
    }
}

/// Returns the reader and the writer of the channel from [`spawn_with_channel`], and detaches the standard streams from
/// it, so that neither a step nor a child process can reach it. The standard input is then empty, and on Windows the
/// standard output is the standard error. Must be called once, before any other use of these streams.
#[cfg_attr(unix, expect(clippy::disallowed_methods, reason = "it is not a file of the run"))]
pub fn take_parent_channel() -> std::io::Result<(File, File)> {
    #[cfg(unix)]
    {
        let socket = File::from(std::os::fd::AsFd::as_fd(&std::io::stdin()).try_clone_to_owned()?);
        let null_device = File::open("/dev/null")?;
        // SAFETY: both descriptors are open, and the call takes no pointers.
        if unsafe { libc::dup2(std::os::fd::AsRawFd::as_raw_fd(&null_device), libc::STDIN_FILENO) } == -1 {
            return Err(std::io::Error::last_os_error());
        }
        Ok((socket.try_clone()?, socket))
    }
    #[cfg(windows)]
    {
        use std::os::windows::io::{AsRawHandle, FromRawHandle, RawHandle};
        #[link(name = "kernel32")]
        unsafe extern "system" {
            fn SetStdHandle(stream: i32, handle: RawHandle) -> i32;
        }
        const STD_INPUT_HANDLE: i32 = -10;
        const STD_OUTPUT_HANDLE: i32 = -11;
        let take_stream = |stream: i32, handle: RawHandle, replacement: RawHandle| {
            // SAFETY: `replacement` is null or stays open. Once it is set, nothing else refers to the open `handle`.
            let file = unsafe { (SetStdHandle(stream, replacement) != 0).then(|| File::from_raw_handle(handle)) };
            // Unlike the original, the duplicate is not inherited.
            file.ok_or_else(std::io::Error::last_os_error)?.try_clone()
        };
        Ok((
            take_stream(STD_INPUT_HANDLE, std::io::stdin().as_raw_handle(), std::ptr::null_mut())?,
            take_stream(STD_OUTPUT_HANDLE, std::io::stdout().as_raw_handle(), std::io::stderr().as_raw_handle())?,
        ))
    }
}

/// On Linux, sets the name that `top` shows for this process, and makes the out-of-memory killer select it before its
/// parent.
#[expect(clippy::disallowed_methods, reason = "it writes settings of the process, not files of the run")]
pub fn mark_as_worker_process(name: &str) {
    if cfg!(target_os = "linux") {
        _ = std::fs::write("/proc/self/comm", name);
        _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    }
}

/// Enlarges the pipes of the standard input and output of `child` to 1 MB, where the system allows it.
pub fn enlarge_pipes(child: &tokio::process::Child) {
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::AsRawFd;
        let descriptors = [child.stdin.as_ref().map(AsRawFd::as_raw_fd), child.stdout.as_ref().map(AsRawFd::as_raw_fd)];
        for descriptor in descriptors.into_iter().flatten() {
            // SAFETY: the descriptor is open, and the call takes no pointers.
            unsafe { libc::fcntl(descriptor, libc::F_SETPIPE_SZ, 1 << 20) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = child;
}

/// Kills all processes in the group whose leader is `leader`.
#[cfg_attr(windows, expect(clippy::disallowed_methods, reason = "it ends a program that the run has started"))]
pub fn kill_process_group(leader: u32) {
    // Windows cannot signal a group, but it can end a process with its descendants.
    #[cfg(windows)]
    let _ = std::process::Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output();
    #[cfg(unix)]
    if let Some(leader) = rustix::process::Pid::from_raw(leader as i32) {
        let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
    }
}

/// A child process that kills the registered process groups when this process exits, even by SIGKILL. It has no effect
/// on Windows, or without `/bin/sh`.
pub struct Watchdog {
    /// The standard input of the child. Each line lists all groups, and the end of the input triggers the kill.
    input: Option<std::process::ChildStdin>,
    leaders: Vec<u32>,
}

impl Watchdog {
    #[cfg_attr(unix, expect(clippy::disallowed_methods, reason = "it ends programs that the run has started"))]
    pub fn spawn() -> Self {
        #[cfg(unix)]
        let input = {
            use std::process::Stdio;
            const SCRIPT: &str =
                r#"while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups"#;
            let mut command = std::process::Command::new("/bin/sh");
            command.args(["-c", SCRIPT, "samovar-watchdog"]).env_clear().current_dir("/");
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            // A signal to the group of this process must not reach the watchdog.
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
            command.spawn().ok().and_then(|child| child.stdin)
        };
        #[cfg(not(unix))]
        let input = None;
        Self { input, leaders: Vec::new() }
    }

    pub fn register_group(&mut self, leader: u32) {
        self.leaders.push(leader);
        self.send_groups();
    }

    pub fn unregister_group(&mut self, leader: u32) {
        self.leaders.retain(|registered_leader| *registered_leader != leader);
        self.send_groups();
    }

    fn send_groups(&mut self) {
        if let Some(input) = &mut self.input {
            let groups: Vec<_> = self.leaders.iter().map(|leader| format!("-{leader}")).collect();
            _ = std::io::Write::write_all(input, (groups.join(" ") + "\n").as_bytes());
        }
    }
}

/// Returns the exit code as a shell reports it: 128 plus the signal number, if a signal ended the process.
pub fn get_exit_code(status: std::process::ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

/// Enables `keepalive` on each of this process's sockets whose peer has `port`, where the system can list them. sqlx
/// has no option for it, and does not expose its socket.
#[cfg_attr(unix, expect(clippy::disallowed_methods, reason = "it lists descriptors, not files of the run"))]
pub fn enable_keepalive(port: u16, keepalive: &socket2::TcpKeepalive) {
    #[cfg(unix)]
    for entry in std::fs::read_dir("/dev/fd").into_iter().flatten().flatten() {
        let Some(descriptor) = entry.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
        // SAFETY: `descriptor` is not -1, and is neither read, written nor closed here. If another thread has closed
        // or reused it, the calls below fail or enable keepalive on another socket, which is harmless.
        let descriptor = unsafe { std::os::fd::BorrowedFd::borrow_raw(descriptor) };
        let socket = socket2::SockRef::from(&descriptor);
        if socket.peer_addr().ok().and_then(|peer| peer.as_socket()).is_some_and(|peer| peer.port() == port) {
            socket.set_tcp_keepalive(keepalive).ok();
        }
    }
    #[cfg(not(unix))]
    let _ = (port, keepalive);
}
