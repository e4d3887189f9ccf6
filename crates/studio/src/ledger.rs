//! What was spent, what is held, and the audit log.

use std::path::Path;
use std::time::Duration;

use authority::audit::{Event, ExportFormat, ExportSummary};
use authority::{Payment, PaymentState};
use protocol::{Did, Timestamp, Usd};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::identity::Party;
use crate::{DECIMAL_MARK, Error, Result, Studio, Topic, now};

const RECENT_PAYMENTS: u32 = 200;
const HOUR: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum SpendPeriod {
    #[default]
    Day,
    Week,
    Month,
    Year,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LedgerOverview {
    /// The start of each span of the period, oldest first.
    pub spans: Vec<Timestamp>,
    pub spent_usd: Usd,
    pub held_usd: Usd,
    /// The biggest spenders first.
    pub by_agent: Vec<SpendSeries>,
    pub by_mandate: Vec<SpendSeries>,
    /// Money whose outcome is not known. It counts as used until it is settled. The newest holds only.
    pub held: Vec<PaymentRow>,
    pub recent: Vec<PaymentRow>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SpendSeries {
    /// An agent's DID or a mandate's id.
    pub id: String,
    /// The agent, or the mandate's holder.
    pub name: String,
    pub total_usd: Usd,
    /// One for each span.
    pub amounts_usd: Vec<Usd>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PaymentRow {
    #[serde(flatten)]
    pub payment: Payment,
    pub agent_name: String,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AuditRow {
    #[serde(flatten)]
    pub entry: Event,
    pub actor_party: Option<Party>,
    pub amount_usd: Usd,
}

impl Studio {
    pub async fn ledger(&self, period: SpendPeriod) -> Result<LedgerOverview> {
        let (width, count): (Duration, u32) = match period {
            SpendPeriod::Day => (HOUR, 24),
            SpendPeriod::Week => (HOUR * 6, 28),
            SpendPeriod::Month => (HOUR * 24, 30),
            SpendPeriod::Year => (HOUR * 24 * 7, 52),
        };
        let (width_ms, offset_ms) =
            (width.as_millis() as i64, i64::from(chrono::Local::now().offset().local_minus_utc()) * 1000);
        let current_span = Timestamp::from_millis(now().millis() - (now().millis() + offset_ms).rem_euclid(width_ms));
        let spans: Vec<Timestamp> = (0..count).rev().map(|back| current_span - width * back).collect();
        let (buckets, directory) = (self.authority.spend_over_time(spans[0], width).await?, self.directory().await?);
        let series = |id_of: fn(&authority::SpendBucket) -> &str| {
            let mut by_id = std::collections::HashMap::new();
            for bucket in &buckets {
                let series = by_id.entry(id_of(bucket)).or_insert_with(|| SpendSeries {
                    id: id_of(bucket).to_owned(),
                    name: directory.party(&bucket.agent).name,
                    total_usd: Usd::ZERO,
                    amounts_usd: vec![Usd::ZERO; spans.len()],
                });
                // A payment dated ahead of the clock joins the last span.
                let span = spans.partition_point(|start| *start <= bucket.start) - 1;
                series.amounts_usd[span] = series.amounts_usd[span] + bucket.amount_usd;
                series.total_usd = series.total_usd + bucket.amount_usd;
            }
            let mut series: Vec<SpendSeries> = by_id.into_values().collect();
            series.sort_by(|left, right| right.total_usd.cmp(&left.total_usd).then_with(|| left.id.cmp(&right.id)));
            series
        };
        let row = |payment: Payment| PaymentRow { agent_name: directory.party(&payment.agent).name, payment };
        let held = self.authority.payments(PaymentState::Held, RECENT_PAYMENTS).await?;
        Ok(LedgerOverview {
            spent_usd: buckets.iter().fold(Usd::ZERO, |total, bucket| total + bucket.amount_usd),
            held_usd: self.authority.total_held().await?,
            by_agent: series(|bucket| bucket.agent.as_str()),
            by_mandate: series(|bucket| &bucket.mandate_id),
            held: held.into_iter().map(row).collect(),
            recent: self.authority.payments(PaymentState::Spent, RECENT_PAYMENTS).await?.into_iter().map(row).collect(),
            spans,
        })
    }

    /// A person says how much of a hold was really spent, as typed. The rest is released.
    pub async fn settle_hold(&self, payment_id: &str, spent: &str) -> Result<()> {
        self.require_person("settling a hold").await?;
        let spent = Usd::from_typed(spent, *DECIMAL_MARK).map_err(Error::bad_input)?;
        let run_id = self.authority.held_payment(payment_id).await?.run_id;
        if self.is_unfinished_saga(run_id.as_deref().unwrap_or_default()).await {
            return Err(Error::refused("its saga has not ended and will settle it; stop or resolve the saga instead"));
        }
        if let Some(run_id) = run_id
            && self.run_summary(&run_id).await.is_ok_and(|run| run.ended_at.is_none())
        {
            return Err(Error::refused("its run is still going and will settle it; stop the run first"));
        }
        self.authority.settle_payment(payment_id, Some(spent), now()).await?;
        self.notices.changed(Topic::Mandates);
        Ok(())
    }

    /// Newest first; `before` is the lowest `seq` of the page before.
    pub async fn audit_log(&self, before: Option<i64>, limit: u32) -> Result<Vec<AuditRow>> {
        let directory = self.directory().await?;
        let row = |entry: Event| AuditRow {
            actor_party: Did::try_from(entry.actor.clone()).ok().map(|actor| directory.party(&actor)),
            amount_usd: Usd::from_micros(entry.amount_micros),
            entry,
        };
        Ok(self.authority.audit_log(before, limit).await?.into_iter().map(row).collect())
    }

    pub async fn export_audit(&self, format: ExportFormat, to: impl std::io::Write + Send) -> Result<ExportSummary> {
        Ok(self.authority.export_audit(format, std::io::BufWriter::new(to)).await?)
    }

    /// The file appears whole or not at all, and never in the place of another: that may be an earlier export.
    pub async fn export_audit_file(&self, format: ExportFormat, path: &Path) -> Result<ExportSummary> {
        let failed = |error| Error::failed(format!("cannot write {}: {error}", path.display()));
        if path.exists() {
            return Err(Error::refused(format!("{} already exists; choose a new name", path.display())));
        }
        let mut file = atomic_write_file::AtomicWriteFile::open(path).map_err(failed)?;
        let summary = self.export_audit(format, &mut file).await?;
        file.commit().map_err(failed)?;
        Ok(summary)
    }
}
