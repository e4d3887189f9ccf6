use authority::audit::{EventKind, ExportFormat, ExportSummary, verify_export};
use protocol::{canonical, sha256_hex};
use serde_json::json;

use super::*;

const FORMATS: [ExportFormat; 2] = [ExportFormat::Jsonl, ExportFormat::Csv];
const AWKWARD: [&str; 9] =
    ["=1+1", "+1", "-1", "@SUM(A1)", "'=quoted", "\t=1", "a;=1", "two\nlines\r\n\0\u{1b}[2J", "\"Māori\", 😀"];

async fn busy_books() -> Books {
    let books = Books::new().await;
    let chain = root(json!({"spendLimitUsd": 500, "allowed": ["book"], "requireHumanApprovalAboveUsd": 200}));
    let permit = books.permit(&chain, &pay(120.0)).await;
    books.authority.settle_payment(permit.payment_id().unwrap(), Some(usd(100.0)), now()).await.unwrap();
    books.authority.authorise(&chain, &pay(300.0), None, now()).await.unwrap();
    for text in AWKWARD {
        books.denial(&chain, &call(text)).await;
    }
    books.authority.revoke(&chain.leaf().id, "=HYPERLINK(\"x\")", now()).await.unwrap();
    books
}

async fn export(books: &Books, format: ExportFormat) -> (String, ExportSummary) {
    let mut file = Vec::new();
    let summary = books.authority.export_audit(format, &mut file).await.unwrap();
    (String::from_utf8(file).unwrap(), summary)
}

#[tokio::test]
async fn every_grant_decision_and_payment_is_logged_in_order() {
    use EventKind::*;
    let books = busy_books().await;
    let log = books.authority.audit_log(None, 100).await.unwrap();
    let logged: Vec<_> = log.iter().rev().map(|event| (event.kind, event.amount_micros / 1_000_000)).collect();
    let payment = [(Grant, 500), (Allow, 120), (Hold, 120), (Spend, 100), (Release, 20), (Ask, 300)];
    assert_eq!(logged, [&payment[..], &[(Deny, 0); AWKWARD.len()], &[(Revoke, 0)]].concat());
    assert_eq!(books.authority.audit_log(Some(log[1].seq), 2).await.unwrap(), log[2..4]);
}

#[tokio::test]
async fn the_table_refuses_to_lose_or_change_a_row() {
    let books = busy_books().await;
    for statement in ["DELETE FROM audit", "UPDATE audit SET entry = '{}'", "REPLACE INTO audit VALUES (1, '', '{}')"] {
        let refused = sqlx::query(statement).execute(books.store.writer()).await.unwrap_err();
        assert!(refused.to_string().contains("append-only"), "{refused}");
    }
}

#[tokio::test]
async fn both_formats_verify_however_an_editor_saved_them() {
    let books = busy_books().await;
    let last = books.authority.audit_log(None, 1).await.unwrap().remove(0);
    for format in FORMATS {
        let (file, summary) = export(&books, format).await;
        assert_eq!(summary, ExportSummary { entries: last.seq, head: last.hash.clone() });
        let windows = file.replace('\n', "\r\n");
        for saved in [&file, file.trim_end(), &format!("{file}\n\n"), &windows, &format!("\u{feff}{windows}")] {
            assert_eq!(verify_export(saved.as_bytes()).unwrap(), summary);
        }
    }
}

#[tokio::test]
async fn no_cell_is_a_formula() {
    let (file, _) = export(&busy_books().await, ExportFormat::Csv).await;
    let rows: Vec<_> = csv::Reader::from_reader(file.as_bytes()).into_records().map(Result::unwrap).collect();
    let cells: Vec<_> = rows.iter().flatten().collect();
    assert!(!cells.iter().any(|cell| cell.starts_with(['=', '+', '-', '@']) || cell.contains(char::is_control)));
    assert!(cells.contains(&"'=1+1") && cells.contains(&"\"Māori\", 😀") && file.contains("\"a;=1\""));
}

#[tokio::test]
async fn a_dropped_repeated_or_moved_entry_is_found() {
    let books = busy_books().await;
    for (format, heading) in FORMATS.into_iter().zip([0, 1]) {
        let (file, summary) = export(&books, format).await;
        let lines: Vec<_> = file.lines().collect();
        let verify = |lines: &[&str]| verify_export(lines.join("\n").as_bytes());
        for at in heading..lines.len() - 1 {
            let entry = (at + 1 - heading) as i64;
            let (mut dropped, mut repeated, mut moved) = (lines.clone(), lines.clone(), lines.clone());
            dropped.remove(at);
            repeated.insert(at, lines[at]);
            moved.swap(at, at + 1);
            assert_eq!(
                [dropped, repeated, moved].map(|lines| verify(&lines).unwrap_err().entry),
                [entry, entry + 1, entry]
            );
        }
        // A log cut short is consistent in itself; only its head gives it away.
        assert_ne!(verify(&lines[..lines.len() - 1]).unwrap().head, summary.head);
        assert!(verify(&lines[..heading]).unwrap_err().cause.contains("no entries"));
    }
}

#[tokio::test]
async fn a_change_to_any_letter_of_an_entry_is_found() {
    let books = busy_books().await;
    for (format, heading) in FORMATS.into_iter().zip([0, 1]) {
        let (file, _) = export(&books, format).await;
        let lines: Vec<_> = file.lines().take(heading + 2).collect();
        let file = lines.join("\n").into_bytes();
        for at in (file.len() - lines[heading + 1].len()..file.len()).filter(|at| file[*at].is_ascii_alphanumeric()) {
            let mut altered = file.clone();
            altered[at] = if file[at] == b'1' { b'2' } else { b'1' };
            assert_eq!(verify_export(&altered[..]).unwrap_err().entry, 2, "byte {at}");
        }
    }
}

#[tokio::test]
async fn an_entry_altered_and_hashed_again_breaks_the_next() {
    let (file, _) = export(&busy_books().await, ExportFormat::Jsonl).await;
    let mut entries: Vec<Value> = file.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    (entries[3]["amountMicros"], entries[3]["hash"]) = (json!(1), json!(""));
    entries[3]["hash"] = json!(sha256_hex(canonical::jcs(&entries[3])));
    let altered: Vec<_> = entries.iter().map(Value::to_string).collect();
    assert_eq!(verify_export(altered.join("\n").as_bytes()).unwrap_err().entry, 5);
}
