//! A thousand slow connections to a server that may open the usual 1,024 files.

use std::net::SocketAddr;
use std::process::Command;
use std::sync::Arc;

use serde_json::json;
use testkit::Server;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpSocket;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use crate::support::{RUNTIME, Sandbox, items, post, text};

const CROWD: u32 = 1000;
const MOST_OPEN_FILES: usize = 1024;

fn serve_with_few_files(sandbox: &Sandbox, arguments: &[&str]) -> Server {
    let plain = sandbox.json_command(&[arguments, &["--port", "0"]].concat());
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"ulimit -S -n {MOST_OPEN_FILES}; exec "$0" "$@""#)]);
    command.arg(plain.get_program()).args(plain.get_args()).current_dir(sandbox.project()).env_clear();
    Server::start(command.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?)))))
}

/// Each caller sends nothing, half its headers, all but a byte of a body, or requests whose replies it never reads.
/// They hang up when this is dropped.
fn crowd(server: &Server, route: &str, body_bytes: usize) -> JoinSet<()> {
    let mut files = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    files.current = files.maximum;
    rustix::process::setrlimit(rustix::process::Resource::Nofile, files).unwrap();

    let address: SocketAddr = server.url().trim_start_matches("http://").parse().unwrap();
    let head = format!("POST {route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n");
    let openings: [Arc<str>; 4] = [
        String::new(),
        head.clone(),
        format!("{head}Content-Length: {body_bytes}\r\n\r\n{}", " ".repeat(body_bytes - 1)),
        "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(50),
    ]
    .map(Arc::from);
    let (mut callers, connected) = (JoinSet::new(), Arc::new(Semaphore::new(0)));
    for opening in openings.into_iter().cycle().take(CROWD as usize) {
        let connected = connected.clone();
        let caller = async move {
            let socket = TcpSocket::new_v4().unwrap();
            socket.set_recv_buffer_size(1024).unwrap();
            let mut stream = socket.connect(address).await.unwrap();
            connected.add_permits(1);
            // The server may hang up first.
            let _ = stream.write_all(opening.as_bytes()).await;
            std::future::pending::<()>().await;
        };
        callers.spawn_on(caller, RUNTIME.handle());
    }
    let all = async { tokio::time::timeout(std::time::Duration::from_secs(120), connected.acquire_many(CROWD)).await };
    drop(RUNTIME.block_on(all).expect("every caller connects").unwrap());
    callers
}

fn open_files(server: &Server) -> usize {
    std::fs::read_dir(format!("/proc/{}/fd", server.id())).unwrap().count()
}

fn peak_mebibytes(server: &Server) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() / 1024
}

#[test]
fn a_crowded_agent_still_answers_starts_its_tools_and_keeps_its_cap() {
    let steps = json!([{"call": "till/pay", "with": {"amount": 30}}, {"say": "paid", "ifRefused": "unpaid"}]);
    let sandbox = Sandbox::scripted_till(steps);
    let chain = sandbox.issue("clerk", &["--spend", "100", "--allow", "till/pay"]);
    let server = serve_with_few_files(&sandbox, &["agent", "serve", "clerk", "--auth", "none", "--mandate", &chain]);
    let (_crowd, url) = (crowd(&server, "/v1/run", 1 << 20), server.url());
    let replies = std::thread::scope(|scope| {
        // The long ones queue behind the crowd's bodies too.
        let request = |length| json!({"body": json!({"message": "x".repeat(length)}).to_string()});
        [1, 1, 1, 100_000, 100_000]
            .map(|length| scope.spawn(move || post(url, &request(length))))
            .map(|call| call.join())
    });
    let replies = replies.map(Result::unwrap);
    assert!(replies.iter().all(|(status, _)| *status == 200), "{replies:?}");
    assert!(open_files(&server) < MOST_OPEN_FILES / 2);
    // The 250 unfinished bodies would be more by themselves.
    assert!(peak_mebibytes(&server) < 240, "{} MiB", peak_mebibytes(&server));
    assert_eq!(replies.iter().filter(|(_, reply)| reply.contains("unpaid")).count(), 2);
    assert_eq!((sandbox.calls_of("pay").len(), sandbox.balance(&chain)), (3, (90.0, 10.0)));
}

#[test]
fn a_crowded_hub_still_takes_a_record_and_finds_it() {
    let host = Sandbox::new();
    let hub = serve_with_few_files(&host, &["hub", "serve"]);
    let author = Sandbox::using_hub(&hub);
    author.agent("echo", json!({"description": "Repeats"}));
    let _crowd = crowd(&hub, "/v1/mandates/any/revoke", 64 << 10);
    let published = author.run(&["publish", "echo", "--endpoint", "echo.example", "--skip-endpoint-check", "--yes"]);
    let found = author.run(&["hub", "search", "Repeats"]).ok();
    assert_eq!(items(&found["agents"]).count(), 1, "{published:?}");
    assert!(found.to_string().contains(text(&published.ok()["did"])));
    assert!(open_files(&hub) < MOST_OPEN_FILES / 2);
}
