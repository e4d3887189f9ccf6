use std::path::PathBuf;

use authority::audit::{ExportFormat, verify_export};
use clap::Subcommand;
use serde_json::json;
use studio::{Error, Result, SpendPeriod, Studio};

use crate::input;
use crate::opener::Opener;
use crate::output::{Exit, Output, STRONG, brief, local_time, paint, plain, table, word};

#[derive(Clone, Subcommand)]
pub enum LedgerCommand {
    /// Spending by agent, and money that is still held
    Show {
        /// day, week, month or year
        #[arg(long, default_value = "month", value_parser = input::choice::<SpendPeriod>)]
        period: SpendPeriod,
    },
    /// Who owes whom, net of refunds. No real money moves
    Statement,
    /// A payment's signed receipt, and its refund's
    Receipt { payment: String },
    /// Say how much of a hold was really spent; the rest is released
    Settle {
        payment: String,
        #[arg(long, value_name = "USD", allow_hyphen_values = true)]
        spent: String,
    },
}

#[derive(Clone, Subcommand)]
pub enum AuditCommand {
    /// The latest entries, newest first
    List {
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
    },
    /// Write the whole log to FILE
    Export {
        file: PathBuf,
        /// jsonl or csv; by the file's extension unless set
        #[arg(long, value_parser = input::choice::<ExportFormat>)]
        format: Option<ExportFormat>,
    },
    /// Check, offline, that no entry of an export was altered, dropped or reordered
    Verify(VerifyExport),
}

#[derive(Clone, clap::Args)]
pub struct VerifyExport {
    /// An export in either format, or - for stdin
    file: String,
    /// The hash that its last entry must have, as printed when it was exported
    #[arg(long, value_name = "HASH")]
    head: Option<String>,
}

impl LedgerCommand {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        match self {
            Self::Show { period } => output.show(&studio.ledger(period).await?, |ledger| {
                let spent = ledger.by_agent.iter().map(|series| [series.name.clone(), series.total_usd.to_string()]);
                let held = ledger.held.iter().map(|row| {
                    [
                        row.payment.id.clone(),
                        local_time(row.payment.at),
                        row.agent_name.clone(),
                        row.payment.action.clone(),
                        row.payment.amount_usd.to_string(),
                    ]
                });
                let (spent, held) = (
                    table(["AGENT", "SPENT"], spent, ""),
                    table(["PAYMENT", "SINCE", "AGENT", "ACTION", "HELD"], held, ""),
                );
                format!(
                    "{}\n{spent}\n\n{}\n{held}",
                    paint(STRONG, format!("{} spent", ledger.spent_usd)),
                    paint(STRONG, format!("{} held", ledger.held_usd))
                )
            }),
            Self::Statement => super::statement::statement(studio, output).await,
            Self::Receipt { payment } => super::statement::receipt(&payment, studio, output).await,
            Self::Settle { payment, spent } => {
                studio.settle_hold(&payment, &spent).await?;
                output.show(&json!({"id": payment, "settled": true}), |_| format!("Settled {}", plain(&payment)))
            }
        }
    }
}

impl AuditCommand {
    pub async fn run(self, opener: &Opener, output: Output) -> Result<Exit> {
        match self {
            Self::List { limit } => output.show(&opener.open().await?.audit_log(None, limit).await?, |rows| {
                let rows = rows.iter().map(|row| {
                    let (entry, actor) =
                        (&row.entry, row.actor_party.as_ref().map(|party| party.name.clone()).unwrap_or_default());
                    let amount = if entry.amount_micros > 0 { row.amount_usd.to_string() } else { String::new() };
                    [
                        entry.seq.to_string(),
                        local_time(entry.at),
                        word(entry.kind),
                        actor,
                        entry.action.clone(),
                        amount,
                        brief(&entry.detail, 60),
                    ]
                });
                table(["#", "AT", "KIND", "BY", "ACTION", "AMOUNT", "DETAIL"], rows, "The log is empty.")
            }),
            Self::Export { file, format } => {
                let by_extension = if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
                    ExportFormat::Csv
                } else {
                    ExportFormat::Jsonl
                };
                let summary = opener.open().await?.export_audit_file(format.unwrap_or(by_extension), &file).await?;
                output.show(&summary, |summary| format!("Wrote {} entries. Head: {}", summary.entries, summary.head))
            }
            Self::Verify(verify) => verify.run(output),
        }
    }
}

impl VerifyExport {
    fn run(&self, output: Output) -> Result<Exit> {
        let summary = verify_export(input::text_of(&self.file)?)
            .map_err(|fault| Error::refused(format!("{} does not verify: {fault}", self.file)))?;
        if self.head.as_ref().is_some_and(|head| head.trim() != summary.head) {
            return Err(Error::refused(format!(
                "{} ends at {}, not at that head: it was cut short or rewritten",
                self.file, summary.head
            )));
        }
        output.show(&summary, |summary| format!("{} entries, unbroken. Head: {}", summary.entries, summary.head))
    }
}
