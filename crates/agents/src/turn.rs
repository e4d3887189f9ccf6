//! The agent loop: ask the model, run the tools that it calls, and ask again until it answers in words.

use async_trait::async_trait;
use futures::future::join_all;

use crate::model::{Message, ModelReply, ToolCall};

/// Does each step for the loop. This is where the application puts its guard, so no model can talk its way past it.
#[async_trait]
pub trait Host: Sync {
    type Error;

    async fn complete(&self, messages: &[Message]) -> Result<ModelReply, Self::Error>;

    /// Always gives a result, even for a call that was refused or stopped: providers reject a history without one.
    async fn call(&self, call: &ToolCall) -> Message;
}

#[derive(Debug)]
pub enum TurnError<E> {
    Host(E),
    /// The model was still calling tools after this many steps.
    StepLimit(u32),
}

/// Adds the turn to `messages`, which stay a valid history however it ends, and returns the answer.
pub async fn take_turn<H: Host>(
    host: &H,
    messages: &mut Vec<Message>,
    max_steps: u32,
) -> Result<String, TurnError<H::Error>> {
    for _ in 0..max_steps {
        let reply = host.complete(messages).await.map_err(TurnError::Host)?;
        let results = join_all(reply.tool_calls.iter().map(|call| host.call(call))).await;
        let answer = results.is_empty().then(|| reply.text.clone());
        messages.push(reply.into());
        messages.extend(results);
        if let Some(answer) = answer {
            return Ok(answer);
        }
    }
    Err(TurnError::StepLimit(max_steps))
}
