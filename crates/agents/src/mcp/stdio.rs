//! Starts a server as a child process, and sorts what it prints into messages and log lines.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::transport::async_rw::AsyncRwTransport;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

use super::log::ServerLog;
use super::process::ProcessTree;
use super::{ConnectOptions, McpError};

const PIPE_BYTES: usize = 64 << 10;
const LAST_WORDS_WAIT: Duration = Duration::from_millis(500);

pub(super) type StdioTransport = AsyncRwTransport<RoleClient, DuplexStream, ChildStdin>;

pub(super) struct ServerProcess {
    tree: ProcessTree,
    logging: JoinHandle<io::Result<()>>,
}

impl ServerProcess {
    pub async fn start(
        program: &str,
        args: &[String],
        env: &BTreeMap<String, String>,
        options: &ConnectOptions,
        log: &Arc<ServerLog>,
    ) -> Result<(Self, StdioTransport), McpError> {
        let path = match env.get("PATH") {
            Some(path) => OsStr::new(path),
            None => options.environment.search_path().await,
        };
        let found = which::which_in(program, Some(path), &options.folder);
        let mut command =
            options.environment.command(found.map_err(|_| McpError::CommandNotFound(log.clean(program)))?);
        command.args(args).env("PATH", path).envs(env).current_dir(&options.folder);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut tree, stdin) = ProcessTree::spawn(command).map_err(|error| McpError::Start(error.to_string()))?;
        let child = &mut tree.child;
        let (Some(stdout), Some(stderr)) = (child.stdout().take(), child.stderr().take()) else {
            return Err(McpError::Start("its pipes could not be opened".to_owned()));
        };
        let limit = options.limits.reply_bytes;
        let (messages, sink) = tokio::io::duplex(PIPE_BYTES);
        tokio::spawn(sort_output(stdout, sink, limit, log.clone()));
        let logging = tokio::spawn(log_errors(stderr, log.clone()));
        Ok((Self { tree, logging }, AsyncRwTransport::new_client(messages, stdin).with_max_line_length(limit)))
    }

    /// When this returns, the log holds the server's last words.
    pub async fn stop(self) {
        self.tree.stop().await;
        let _ = tokio::time::timeout(LAST_WORDS_WAIT, self.logging).await;
    }
}

async fn sort_output(stdout: ChildStdout, mut sink: DuplexStream, limit: usize, log: Arc<ServerLog>) -> io::Result<()> {
    #[derive(Deserialize)]
    struct JsonRpc {
        #[serde(rename = "jsonrpc")]
        _version: IgnoredAny,
    }

    let mut stdout = BufReader::new(stdout);
    while let Some(line) = read_line(&mut stdout, limit).await? {
        // An oversized line streams through to rmcp, which finds the request that it answers and fails it.
        let is_message = || !line.ends_with(b"\n") || serde_json::from_slice::<JsonRpc>(&line).is_ok();
        if line.trim_ascii_start().starts_with(b"{") && is_message() {
            copy_whole_line(line, &mut stdout, &mut sink).await?;
        } else {
            log_line(line, &mut stdout, &log).await?;
        }
    }
    Ok(())
}

async fn log_errors(stderr: ChildStderr, log: Arc<ServerLog>) -> io::Result<()> {
    let mut stderr = BufReader::new(stderr);
    while let Some(line) = read_line(&mut stderr, PIPE_BYTES).await? {
        log_line(line, &mut stderr, &log).await?;
    }
    Ok(())
}

async fn log_line(start: Vec<u8>, reader: &mut (impl AsyncBufRead + Unpin), log: &ServerLog) -> io::Result<()> {
    log.push(&String::from_utf8_lossy(&start));
    copy_whole_line(start, reader, &mut tokio::io::sink()).await
}

/// The next line with its newline, or its first `limit` bytes.
async fn read_line(reader: &mut (impl AsyncBufRead + Unpin), limit: usize) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let length = reader.take(limit as u64).read_until(b'\n', &mut line).await?;
    Ok((length > 0).then_some(line))
}

async fn copy_whole_line(
    start: Vec<u8>,
    reader: &mut (impl AsyncBufRead + Unpin),
    writer: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    let mut next = Some(start);
    while let Some(piece) = next {
        writer.write_all(&piece).await?;
        next = if piece.ends_with(b"\n") { None } else { read_line(reader, PIPE_BYTES).await? };
    }
    Ok(())
}
