//! A project whose agent, `clerk`, has the tools of `tests/mcp/till.py`.

use serde_json::{Value, json};

use super::{Sandbox, eventually};

impl Sandbox {
    /// Not yet trusted. `fields` go in the clerk's file.
    pub fn untrusted_till(fields: Value) -> Self {
        let sandbox = Self::new();
        sandbox.define_till(json!({}));
        let by_amount = json!({"price": {"argument": "amount", "unit": "dollars", "currency": "USD"}});
        let (harmless, gated) = (json!({"readOnly": true}), json!({"price": "free", "approval": true}));
        let tools = json!({
            "till/look": harmless, "till/fail": by_amount, "till/environment": harmless,
            "till/pay": by_amount, "till/stall": by_amount, "till/notify": gated, "till/reimburse": gated,
        });
        sandbox.write("tools.json", json!({"tools": tools}));
        sandbox.clerk(fields);
        sandbox
    }

    pub fn till(fields: Value) -> Self {
        let sandbox = Self::untrusted_till(fields);
        sandbox.run(&["trust"]).ok();
        sandbox
    }

    /// With a clerk that takes these steps, whatever it is told.
    pub fn scripted_till(steps: Value) -> Self {
        Self::till(json!({"studio": {"script": [{"steps": steps}]}}))
    }

    pub fn define_till(&self, env: Value) {
        let script = testkit::repository().join("tests/mcp/till.py");
        let server = json!({"command": testkit::python(), "args": ["-S", script], "env": env});
        self.write("mcp.json", json!({"mcpServers": {"till": server}}));
    }

    pub fn clerk(&self, mut fields: Value) {
        fields["capabilities"] = json!([{"id": "mcp:till"}]);
        self.agent("clerk", fields);
    }

    /// The arguments of each call that reached the tool.
    pub fn calls_of(&self, tool: &str) -> Vec<Value> {
        let log = self.read("till.log");
        let entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries.filter(|entry| entry["tool"] == tool).map(|mut entry| entry["arguments"].take()).collect()
    }

    #[track_caller]
    pub fn await_call_of(&self, tool: &str) {
        eventually(tool, || self.calls_of(tool).pop());
    }
}
