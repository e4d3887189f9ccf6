//! Who owes whom.

use protocol::{Did, Usd};
use serde::Serialize;
use ts_rs::TS;

use crate::identity::Party;
use crate::{Error, Result, Studio};

pub(super) const NO_MONEY_MOVES: &str = "The ledger records obligations. It moves no real money.";
const LISTED_PAYMENTS: usize = 20;

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "LedgerStatement")]
pub struct Statement {
    /// The largest first.
    pub obligations: Vec<Obligation>,
    pub owed_usd: Usd,
    pub note: &'static str,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Obligation {
    pub payer: Party,
    /// Absent for a tool whose rule names nobody, and for a budget sent to a remote agent that gave no receipt.
    pub payee: Option<Party>,
    /// The payee's name, or else what was paid for.
    pub payee_name: String,
    pub paid_usd: Usd,
    pub refunded_usd: Usd,
    /// What was paid, less what was refunded.
    pub owed_usd: Usd,
    /// The ids of the latest payments, newest first.
    pub payments: Vec<String>,
}

impl Studio {
    /// Covers all time and every project. Money that is only held is not owed yet.
    pub async fn statement(&self) -> Result<Statement> {
        // Only its receipt says who a budget that was sent away is owed to. Receipts are large, so no other is looked up.
        let query = "WITH paid AS (
                         SELECT id, action, amount, state, at,
                                iif(action = '', ifnull(signed ->> '$.receiptArgs.payer', agent), agent) AS payer,
                                iif(action = '', signed ->> '$.receiptArgs.payee', payee) AS payee
                         FROM payments LEFT JOIN receipts ON payment_id = iif(action = '', id, NULL) AND kind = 'payment'
                         WHERE state IN ('spent', 'refunded'))
                     SELECT payer, payee, iif(payee IS NULL, action, '') AS subject, sum(amount),
                            sum(iif(state = 'refunded', amount, 0)), json_group_array(json_array(at, id))
                     FROM paid GROUP BY payer, payee, subject";
        let rows: Vec<(String, Option<String>, String, i64, i64, String)> =
            sqlx::query_as(query).fetch_all(self.store.reader()).await?;
        let directory = self.directory().await?;
        let party = |did: String| Did::try_from(did).map(|did| directory.party(&did)).map_err(Error::failed);
        let mut obligations = Vec::new();
        for (payer, payee, subject, paid, refunded, payments) in rows {
            let payee = payee.map(party).transpose()?;
            let subject = if subject.is_empty() { "whoever it paid".to_owned() } else { subject };
            obligations.push(Obligation {
                payer: party(payer)?,
                payee_name: payee.as_ref().map_or(subject, |payee| payee.name.clone()),
                payee,
                paid_usd: Usd::from_micros(paid),
                refunded_usd: Usd::from_micros(refunded),
                owed_usd: Usd::from_micros(paid - refunded),
                payments: latest(serde_json::from_str(&payments)?),
            });
        }
        obligations.sort_by_key(|obligation| std::cmp::Reverse(obligation.owed_usd));
        let owed_usd = obligations.iter().fold(Usd::ZERO, |total, obligation| total + obligation.owed_usd);
        Ok(Statement { obligations, owed_usd, note: NO_MONEY_MOVES })
    }
}

/// Ranking them in SQL takes a window function, which is several times slower.
fn latest(mut payments: Vec<(i64, String)>) -> Vec<String> {
    payments.sort_unstable();
    payments.into_iter().rev().take(LISTED_PAYMENTS).map(|(_, id)| id).collect()
}
