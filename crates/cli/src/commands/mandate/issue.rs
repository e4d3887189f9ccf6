use protocol::mandate::Terms;
use serde_json::{Value, json};
use studio::mandates::MandateDraft;
use studio::{Error, Result, Studio};

use crate::input;
use crate::output::{Exit, Output, plain};

#[derive(Clone, clap::Args)]
pub struct Issue {
    #[command(flatten)]
    grant: Grant,
    /// Write it as a JWT
    #[arg(long)]
    jwt: bool,
}

#[derive(Clone, clap::Args)]
pub struct Attenuate {
    /// A stored mandate's id, a file, - for stdin, or the token itself
    chain: String,
    #[command(flatten)]
    grant: Grant,
    /// Accepted for a JWT chain; a child always keeps its chain's form
    #[arg(long)]
    jwt: bool,
}

#[derive(Clone, clap::Args)]
struct Grant {
    /// An identity's name, a project agent or a DID
    #[arg(long, value_name = "WHO", required_unless_present = "template")]
    to: Option<String>,
    /// Who signs; you, or for a child its parent's holder, unless set
    #[arg(long = "as", value_name = "WHO")]
    from: Option<String>,
    /// The budget. Alone, it makes a spending mandate
    #[arg(long, value_name = "USD", allow_hyphen_values = true)]
    spend: Option<String>,
    /// A tool (SERVER/TOOL) or a capability; repeat it for more
    #[arg(long, value_name = "ACTION")]
    allow: Vec<String>,
    /// Ask a person before any payment above this
    #[arg(long, value_name = "USD", allow_hyphen_values = true)]
    approve_above: Option<String>,
    /// How long it lasts, such as 30m or 7d; a root lasts 1h unless set
    #[arg(long)]
    ttl: Option<String>,
    /// Any other constraint by its wire name, such as llmTokens=20000 or humanGates='["book-flights"]'
    #[arg(long, value_name = "FIELD=VALUE", value_parser = input::assignment)]
    set: Vec<(String, Value)>,
    /// Start from mandates/NAME.yaml
    #[arg(long, value_name = "NAME")]
    template: Option<String>,
}

impl Issue {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        sign(MandateDraft { jwt: Some(self.jwt), ..self.grant.draft(studio)? }, studio, output).await
    }
}

impl Attenuate {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        sign(
            MandateDraft { parent: Some(input::chain(&self.chain)?), jwt: Some(self.jwt), ..self.grant.draft(studio)? },
            studio,
            output,
        )
        .await
    }
}

/// For people, the token alone goes to stdout, so that it can be piped on.
async fn sign(draft: MandateDraft, studio: &Studio, output: Output) -> Result<Exit> {
    let issued = studio.issue_mandate(draft).await?;
    if !output.json {
        anstream::eprintln!("{}\nid: {}", plain(studio.mandate(&issued.id).await?.view.sentence), issued.id);
    }
    output.show(&issued, |issued| issued.chain.clone())
}

impl Grant {
    fn draft(self, studio: &Studio) -> Result<MandateDraft> {
        let template = self.template.map(|name| studio.mandate_template(&name)).transpose()?;
        let (usual_holder, terms) = template.map_or((None, Terms::default()), |template| (template.to, template.terms));
        let flags = [
            ("spendLimitUsd", json!(self.spend)),
            ("allowed", json!((!self.allow.is_empty()).then_some(self.allow))),
            ("requireHumanApprovalAboveUsd", json!(self.approve_above)),
            ("ttl", json!(self.ttl)),
        ];
        let mut fields = json!(terms);
        for (field, value) in flags
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(field, value)| (field.to_owned(), value))
            .chain(self.set)
        {
            // A value such as 4511 reads as a number, and may be meant as text.
            let fits = |value: &Value| serde_json::from_value::<Terms>(json!({&field: value})).map(|_| value.clone());
            let value = fits(&value).or_else(|error| fits(&value.to_string().into()).map_err(|_| error));
            fields[&field] = value.map_err(|error| Error::bad_input(format!("--set {field}: {error}")))?;
        }
        let to = self
            .to
            .or(usual_holder)
            .ok_or_else(|| Error::bad_input("the template names nobody; say who gets it with --to"))?;
        Ok(MandateDraft { to, from: self.from, terms: serde_json::from_value(fields)?, ..MandateDraft::default() })
    }
}
