use studio::Result;

use super::mandate::render_chain;
use super::{saga, statement};
use crate::output::{Exit, Output, STRONG, paint, plain};
use crate::trace;

pub async fn run(output: Output) -> Result<Exit> {
    output.show(&studio::demo().await?, |demo| {
        let sections = [
            ("The request".to_owned(), plain(&demo.run.summary.message)),
            ("The trace (scripted agents, real signed HTTP and MCP)".to_owned(), trace::render(&demo.run)),
            ("The mandate chain afterwards".to_owned(), render_chain(&demo.mandate.links)),
            (
                "Published to the built-in hub".to_owned(),
                format!("didHash   {}\nmanifest  {}", demo.did_hash, demo.manifest_cid),
            ),
            ("A saga that commits after an approval".to_owned(), saga::text::with_timeline(&demo.saga)),
            ("A saga that fails at the hotel".to_owned(), saga::text::with_timeline(&demo.failed_saga)),
            ("Who owes whom".to_owned(), statement::render(&demo.statement)),
        ];
        sections.map(|(title, body)| format!("{}\n{body}\n", paint(STRONG, title))).join("\n")
    })
}
