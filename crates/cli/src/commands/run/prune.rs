use serde_json::json;
use studio::runtime::Pruning;
use studio::{Error, Result, Studio};

use crate::output::{Exit, Output, local_time};
use crate::terminal;

#[derive(Clone, clap::Args)]
pub struct Prune {
    /// Such as 30d, 12h or 1y
    #[arg(long, value_name = "AGE")]
    older_than: String,
    /// The runs of every project, those that no longer exist included
    #[arg(long)]
    all_projects: bool,
    /// Only count them
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long, conflicts_with = "dry_run")]
    yes: bool,
}

impl Prune {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let plan = studio.preview_pruning(&self.older_than, self.all_projects).await?;
        if self.dry_run {
            return output.show(&plan, |plan| format!("Would prune {}.{}", old_runs(plan), kept(plan)));
        }
        if plan.runs > 0 && !self.yes {
            if !terminal::is_attended() {
                return Err(Error::refused(format!("add --yes to prune {}; nothing was changed", old_runs(&plan))));
            }
            if !terminal::confirm(&format!("Prune, for good, {}?", old_runs(&plan))).await? {
                return Err(Error::refused("nothing was changed"));
            }
        }
        let done = Pruning { runs: studio.prune_runs(plan.before, self.all_projects, plan.runs).await?, ..plan };
        let freed = studio.reclaim_space().await?;
        let result = json!({"before": done.before, "runs": done.runs, "kept": done.kept, "freedBytes": freed});
        let megabytes = freed as f64 / 1e6;
        output.show(&result, |_| format!("Pruned {}, and freed {megabytes:.1} MB.{}", old_runs(&done), kept(&done)))
    }
}

fn old_runs(pruning: &Pruning) -> String {
    let noun = if pruning.runs == 1 { "run" } else { "runs" };
    format!("{} {noun} that ended before {}", pruning.runs, local_time(pruning.before))
}

fn kept(pruning: &Pruning) -> String {
    match pruning.kept {
        0 => String::new(),
        kept => format!("\nKept for a hold, an unfinished saga, a later message or a fork: {kept}."),
    }
}
