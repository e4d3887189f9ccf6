use authority::{Answer, Approval, ApprovalRequest, Error, Resolution};
use serde_json::json;

use super::*;

fn gated() -> TrustedChain {
    root(json!({"spendLimitUsd": 500, "allowed": ["book", "refund"], "humanGates": ["book", "refund"]}))
}

fn booking(dollars: f64, seats: u32) -> Action {
    Action { arguments: json!({"seats": seats}), ..pay(dollars) }
}

impl Books {
    /// Asks about one seat for $100.
    async fn ask(&self, chain: &TrustedChain) -> ApprovalRequest {
        let request = ApprovalRequest {
            saga: None,
            id: uuid::Uuid::new_v4().to_string(),
            run_id: None,
            agent: chain.leaf().grantee.clone(),
            mandate_id: Some(chain.leaf().id.clone()),
            action: "book".to_owned(),
            arguments: r#"{"seats":1}"#.to_owned(),
            amount_usd: Some(usd(100.0)),
            uncapped: false,
            reason: "it is gated".to_owned(),
            asked_at: now(),
            expires_at: after(60),
        };
        self.authority.ask(&request).await.unwrap();
        request
    }

    async fn take(&self, request: &ApprovalRequest) -> authority::Result<Resolution> {
        self.authority.take_answer(request, |did| (*did == party(1).did).then(|| party(1).key.public())).await
    }

    async fn answered(&self, chain: &TrustedChain, answer: Answer) -> Option<Approval> {
        let request = self.ask(chain).await;
        self.authority.answer(&request.id, &party(1), answer.clone(), now()).await.unwrap();
        let Resolution::Answered { by, answer: taken, approval } = self.take(&request).await.unwrap() else {
            panic!("it lapsed")
        };
        assert_eq!((by, taken), (party(1).did, answer));
        approval
    }

    async fn verdict(&self, chain: &TrustedChain, action: &Action, approval: Option<Approval>) -> Verdict {
        self.authority.authorise(chain, action, approval, now()).await.unwrap().decision.verdict
    }
}

#[tokio::test]
async fn an_approval_covers_the_action_that_was_shown_and_no_other() {
    let (books, chain) = (Books::new().await, gated());
    for (under, action, verdict) in [
        (&chain, booking(100.0, 2), Verdict::Ask),
        (&chain, booking(100.01, 1), Verdict::Ask),
        (&chain, Action { id: "refund".to_owned(), ..booking(100.0, 1) }, Verdict::Ask),
        (&gated(), booking(100.0, 1), Verdict::Ask),
        (&chain, booking(100.0, 1), Verdict::Allow),
    ] {
        let approval = books.answered(&chain, Answer::Approve).await;
        assert_eq!(books.verdict(under, &action, approval).await, verdict, "{action:?}");
    }
    assert_eq!(books.verdict(&chain, &booking(100.0, 1), None).await, Verdict::Ask);
    assert_eq!(books.totals(&chain).await, [(0.0, 100.0)]);
}

#[tokio::test]
async fn an_edit_approves_the_persons_arguments_within_the_mandate() {
    let (books, chain) = (Books::new().await, gated());
    for (action, verdict) in
        [(booking(100.0, 1), Verdict::Ask), (booking(501.0, 2), Verdict::Deny), (booking(200.0, 2), Verdict::Allow)]
    {
        let approval = books.answered(&chain, Answer::Edit { arguments: r#"{"seats": 2}"#.to_owned() }).await;
        assert_eq!(books.verdict(&chain, &action, approval).await, verdict);
    }
}

#[tokio::test]
async fn an_edit_that_is_not_json_leaves_the_question_open() {
    let books = Books::new().await;
    let request = books.ask(&gated()).await;
    let typo = Answer::Edit { arguments: "{seats: 2".to_owned() };
    assert!(matches!(books.authority.answer(&request.id, &party(1), typo, now()).await, Err(Error::BadEdit(_))));
    assert_eq!(books.authority.waiting_approvals(now()).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_rejection_a_reply_and_silence_approve_nothing() {
    let (books, chain) = (Books::new().await, gated());
    assert!(books.answered(&chain, Answer::Reject).await.is_none());
    assert!(books.answered(&chain, Answer::Respond { text: "try a train".to_owned() }).await.is_none());

    let (request, person) = (books.ask(&chain).await, party(1));
    let approve = |at| books.authority.answer(&request.id, &person, Answer::Approve, at);
    assert!(books.authority.waiting_approvals(after(60)).await.unwrap().is_empty());
    assert!(matches!(approve(after(60)).await, Err(Error::NotWaiting(_))));
    assert!(matches!(books.take(&request).await, Ok(Resolution::Lapsed)));
    assert!(matches!(approve(now()).await, Err(Error::NotWaiting(_))));
}

#[tokio::test]
async fn the_first_answer_wins_and_is_taken_once() {
    let books = Books::new().await;
    let (request, elsewhere, person) = (books.ask(&gated()).await, open(&books.path()).await, party(1));
    assert!(!books.authority.is_answered(&request.id).await.unwrap());
    let (approved, rejected) = tokio::join!(
        books.authority.answer(&request.id, &person, Answer::Approve, now()),
        elsewhere.answer(&request.id, &person, Answer::Reject, now()),
    );
    assert_ne!(approved.is_ok(), rejected.is_ok());
    assert!(books.authority.is_answered(&request.id).await.unwrap());
    let Ok(Resolution::Answered { approval, .. }) = books.take(&request).await else { panic!("it was answered") };
    assert_eq!(approval.is_some(), approved.is_ok());
    assert!(matches!(books.take(&request).await, Ok(Resolution::Lapsed)));
}

#[tokio::test]
async fn an_answer_that_the_person_did_not_sign_is_refused() {
    let (books, chain) = (Books::new().await, gated());
    books.answered(&chain, Answer::Approve).await.unwrap();
    let edit_row = async |statement: &'static str, id: &str| {
        assert_eq!(sqlx::query(statement).bind(id).execute(books.store.writer()).await.unwrap().rows_affected(), 1);
    };
    for statement in [
        "UPDATE approvals SET answer = json_set(answer, '$.answer.decision', 'approve') WHERE id = ?",
        "UPDATE approvals SET answer = json_set(answer, '$.answer.decision', 'approve', '$.signature', '') WHERE id = ?",
        "UPDATE approvals SET answer = json_remove(answer, '$.signature') WHERE id = ?",
        "UPDATE approvals SET answer = (SELECT answer FROM approvals ORDER BY rowid LIMIT 1) WHERE id = ?",
    ] {
        let request = books.ask(&chain).await;
        books.authority.answer(&request.id, &party(1), Answer::Reject, now()).await.unwrap();
        edit_row(statement, &request.id).await;
        assert!(matches!(books.take(&request).await, Err(Error::Damaged(_))), "{statement}");
    }

    let shown_as_cheaper = books.ask(&chain).await;
    edit_row("UPDATE approvals SET request = json_set(request, '$.amountUsd', 1) WHERE id = ?", &shown_as_cheaper.id)
        .await;
    for (request, signer) in [(shown_as_cheaper, party(1)), (books.ask(&chain).await, party(2))] {
        books.authority.answer(&request.id, &signer, Answer::Approve, now()).await.unwrap();
        assert!(matches!(books.take(&request).await, Err(Error::Damaged(_))));
    }
}
