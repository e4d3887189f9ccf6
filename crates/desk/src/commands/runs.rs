use authority::Answer;
use protocol::{Did, Timestamp};
use studio::runtime::{ForkRequest, Proposal, Pruning, RunDetail, RunRequest, RunSummary, WaitingApproval};

commands! { |_, studio|
    start_run(request: RunRequest) -> RunSummary => studio.start_run(request).await.map(|run| run.summary);
    fork_run(request: ForkRequest) -> RunSummary => studio.fork_run(request).await.map(|run| run.summary);
    stop_run(id: String) -> () => { studio.stop_run(&id); Ok(()) };
    runs(before: Option<String>, limit: u32) -> Vec<RunSummary> => studio.runs(before.as_deref(), limit).await;
    search_runs(text: String, limit: u32) -> Vec<RunSummary> => studio.search_runs(&text, limit).await;
    least_privilege(run_ids: Vec<String>) -> Proposal => studio.least_privilege(&run_ids).await;
    session_runs(agent: String, caller: Option<Did>, session_id: String) -> Vec<RunSummary> =>
        studio.session_runs(&agent, caller.as_ref(), &session_id).await;
    run(id: String) -> RunDetail => studio.run_detail(&id).await;
    preview_pruning(older_than: String, all_projects: bool) -> Pruning =>
        studio.preview_pruning(&older_than, all_projects).await;
    prune_runs(before: Timestamp, all_projects: bool, most: usize) -> usize =>
        studio.prune_runs(before, all_projects, most).await;
    reclaim_space() -> u64 => studio.reclaim_space().await;
    save_bearer(url: String, token: String) -> () => studio.save_bearer(&url, token).await;

    approvals(skip: Option<u32>, limit: Option<u32>) -> Vec<WaitingApproval> =>
        studio.approvals(skip.unwrap_or(0), limit.unwrap_or(100)).await;
    count_approvals() -> u32 => studio.count_approvals().await;
    answer_approval(id: String, answer: Answer) -> () => studio.answer_approval(&id, answer).await;
}
