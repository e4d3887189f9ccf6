//! People and agents elsewhere, who sign with the official SDK.

use std::time::Duration;

use protocol::{Did, SecretKey, Timestamp};
use serde_json::{Value, json};
use tokio::net::TcpSocket;

use super::{RUNTIME, items};

/// Its key is this byte, 32 times.
#[derive(Clone, Copy)]
pub struct Outsider(pub u8);

impl Outsider {
    pub fn did(self) -> String {
        Did::from_key(&SecretKey::from_seed(&[self.0; 32]).public()).to_string()
    }

    /// For `mandates.py`: signs one hybrid link, sound or not, that ends `minutes` from now.
    pub fn link(self, parent_id: &Value, grantee: &str, allowed: &[&str], usd: u32, minutes: i64) -> Value {
        let now = Timestamp::from_millis(chrono::Utc::now().timestamp_millis());
        let span = Duration::from_secs(minutes.unsigned_abs() * 60);
        let (issued, expires) = if minutes < 0 { (now - span * 2, now - span) } else { (now, now + span) };
        let body = json!({
            "mandateId": uuid::Uuid::new_v4().to_string(), "parentMandateId": parent_id,
            "mandateType": "hybrid", "mandateTier": if parent_id.is_null() { "intent" } else { "cart" },
            "grantor": self.did(), "grantee": grantee, "issuedAt": issued, "expiresAt": expires,
            "allowed": allowed, "taskConstraints": {}, "spendingConstraints": {"spendLimitUsd": usd},
        });
        json!({"call": "sign", "now": now.millis(), "links": [{"v": 2, "seed": self.0, "body": body}]})
    }

    /// For `sign_runs.py`.
    pub fn request(self, body: Value) -> Value {
        json!({"did": self.did(), "seed": self.0, "body": body})
    }
}

/// For the scripts that read a list and print a list.
pub fn ask_sdk<const N: usize>(script: &str, questions: [Value; N]) -> [Value; N] {
    let answers: Vec<_> = items(&testkit::ask_sdk(script, &questions.into_iter().collect())).cloned().collect();
    answers.try_into().unwrap()
}

/// Posts `{body, headers}` to an agent's `/v1/run`, and gives the status and the reply.
pub fn post(url: &str, request: &Value) -> (u16, String) {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let mut post = client.post(format!("{url}/v1/run")).header("content-type", "application/json");
    for (name, value) in request["headers"].as_object().into_iter().flatten() {
        post = post.header(name, value.as_str().unwrap());
    }
    RUNTIME.block_on(async {
        let response = post.body(request["body"].as_str().unwrap().to_owned()).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    })
}

/// A loopback address that refuses connections, and that nothing else can take while the socket is kept.
pub fn dead_address() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    (socket, address)
}
