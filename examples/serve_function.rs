//! A Rust function served as an agent. It answers only signed requests, from the DIDs given as arguments:
//!
//!     cargo run -p transport --example serve_function -- did:aroha:z…

use transport::{AgentServer, FunctionAgent, Signer};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let callers = std::env::args().skip(1).map(|did| did.parse()).collect::<Result<_, _>>()?;
    let shout = FunctionAgent::new(callers, async |request| Ok(request.message.to_uppercase()));
    let server = AgentServer::new("Shout", Signer::generate()).serve(shout).await?;
    println!("listening on {}", server.url());
    tokio::signal::ctrl_c().await?;
    server.stop().await;
    Ok(())
}
