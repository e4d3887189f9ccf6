//! `identity`: the user's identities and keys, and whom they trust.

mod files;
mod key_action;
mod log;

use std::path::Path;

use clap::Subcommand;
use protocol::DidKind;
use protocol::key_file::{self, MAX_KEY_FILE_BYTES};
use serde_json::Value;
use studio::identity::{
    Identity, KeyAction, KeySource, MAX_PAYLOAD_BYTES, NewIdentity, ResolvedDid, TrustRequest, read_file,
};
use studio::{Error, Result, Studio};

use crate::input;
use crate::output::{Exit, Output, WAITING, paint, plain, table};

#[derive(Clone, Subcommand)]
pub enum IdentityCommand {
    /// Make an identity, self-certifying unless --rotatable or --did says otherwise
    New {
        #[command(flatten)]
        naming: Naming,
        /// Its key can be replaced while its DID stays
        #[arg(long, conflicts_with = "did")]
        rotatable: bool,
        /// One of your rotatable people, who can then recover or revoke this agent
        #[arg(long, value_name = "WHO", requires = "rotatable", conflicts_with = "human")]
        controller: Option<String>,
    },
    /// Make an identity from a private key: a hex seed, a .env file or PKCS#8
    Import {
        #[command(flatten)]
        naming: Naming,
        /// A file, or - for stdin
        file: String,
    },
    /// Print or save a private key, unencrypted, or with --public a public one
    Export(files::Export),
    /// List your identities and those you trust
    List,
    /// Give an identity another name. An agent whose file has no did finds its identity by name
    Rename { who: String, name: String },
    /// Move to the next key, which voids every mandate that the old one signed
    Rotate(key_action::Subject),
    /// As its controller, give an agent new keys in place of lost or stolen ones
    Recover(key_action::Subject),
    /// End an identity for good, with the mandates that it signed or holds
    Revoke {
        #[command(flatten)]
        subject: key_action::Subject,
        /// Goes into a rotatable identity's public log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Admit a caller; with --human, accept the chains that start there
    Trust {
        did: String,
        #[arg(long)]
        human: bool,
        /// The public key to pin, raw or SPKI, or a file that holds it
        #[arg(long, allow_hyphen_values = true)]
        key: Option<String>,
        /// What to call them here
        #[arg(long)]
        name: Option<String>,
    },
    /// Stop trusting someone
    Untrust { who: String },
    /// Find the key that speaks for a DID now, and say where it came from
    Resolve { did: String },
    /// Print an identity's DID document
    Document {
        who: String,
        /// The base URL at which it is served
        #[arg(long, value_name = "URL")]
        endpoint: Option<String>,
    },
    /// Show, export, import or publish a rotatable identity's key event log
    #[command(subcommand)]
    Log(log::LogCommand),
    /// Save all identities, keys, logs and trust to a new file, under MANDATE_STUDIO_BACKUP_PASSPHRASE or a prompt
    Backup { file: String },
    /// Merge a backup into this data folder
    Restore { file: String },
    /// Encrypt JSON so that only one identity can read it. The result does not say who sent it
    Encrypt {
        #[arg(long, value_name = "WHO")]
        to: String,
        #[arg(default_value = "-")]
        file: String,
    },
    /// Decrypt JSON that was encrypted to one of your identities
    Decrypt {
        #[arg(long = "as", value_name = "WHO")]
        who: Option<String>,
        #[arg(default_value = "-")]
        file: String,
    },
}

#[derive(Clone, clap::Args)]
pub struct Naming {
    name: String,
    /// A person, whose mandates are trusted here
    #[arg(long)]
    human: bool,
    /// A named DID such as did:aroha:studio:planner
    #[arg(long, value_name = "NAMED-DID")]
    did: Option<String>,
}

impl From<Naming> for NewIdentity {
    fn from(Naming { name, human, did }: Naming) -> Self {
        Self { name, human, did, ..Self::default() }
    }
}

impl IdentityCommand {
    pub async fn run(self, studio: &Studio, output: Output) -> Result<Exit> {
        let show_did = |identity: Identity| output.show(&identity, |identity| identity.did.to_string());
        let show_json = |value: Value| output.show(&value, |value| plain(format!("{value:#}")));
        match self {
            Self::New { naming, rotatable, controller } => {
                show_did(studio.create_identity(NewIdentity { rotatable, controller, ..naming.into() }).await?)
            }
            Self::Import { naming, file } => {
                let key = input::read_up_to(input::bytes_of(&file)?, MAX_KEY_FILE_BYTES, &file)?;
                show_did(studio.import_identity(naming.into(), &key).await?)
            }
            Self::Export(export) => export.run(studio, output).await,
            Self::List => output.show(&studio.identities().await?, |identities| {
                let when_empty = "No identities yet. Make one with `studioctl identity new NAME --human`.";
                table(["NAME", "IS", "KIND", "STATE", "DID"], identities.iter().map(row), when_empty)
            }),
            Self::Rename { who, name } => show_did(studio.rename_identity(&who, &name).await?),
            Self::Rotate(subject) => subject.run(studio, output, KeyAction::Rotate, None).await,
            Self::Recover(subject) => subject.run(studio, output, KeyAction::Recover, None).await,
            Self::Revoke { subject, reason } => subject.run(studio, output, KeyAction::Revoke, reason).await,
            Self::Trust { did, human, key, name } => {
                let request = TrustRequest { did, human, name, key: key.map(public_key).transpose()? };
                output.show(&studio.trust_identity(request).await?, describe_trust)
            }
            Self::Untrust { who } => output.show(&studio.untrust_identity(&who).await?, |identity| {
                plain(format!("No longer trusting {}.", identity.name))
            }),
            Self::Resolve { did } => output.show(&studio.resolve_did(&did).await?, describe_resolved),
            Self::Document { who, endpoint } => show_json(studio.did_document(&who, endpoint.as_deref()).await?),
            Self::Log(command) => command.run(studio, output).await,
            Self::Backup { file } => files::back_up(studio, output, &file).await,
            Self::Restore { file } => files::restore(studio, output, &file).await,
            Self::Encrypt { to, file } => show_json(studio.encrypt_payload(&to, &payload(&file)?).await?),
            Self::Decrypt { who, file } => show_json(studio.decrypt_payload(who.as_deref(), &payload(&file)?).await?),
        }
    }
}

fn payload(file: &str) -> Result<Vec<u8>> {
    input::read_up_to(input::text_of(file)?, MAX_PAYLOAD_BYTES, file)
}

fn public_key(argument: String) -> Result<String> {
    if !Path::new(&argument).is_file() {
        return Ok(argument);
    }
    let file = read_file(Path::new(&argument), MAX_KEY_FILE_BYTES)?;
    key_file::import_public(&file).map(String::from).map_err(Error::bad_input)
}

fn row(identity: &Identity) -> [String; 5] {
    let role = match (identity.own, identity.human) {
        (true, true) => "person",
        (true, false) => "agent",
        (false, true) => "trusted person",
        (false, false) => "trusted caller",
    };
    let kind = match identity.kind {
        DidKind::Rotatable => "rotatable",
        DidKind::SelfCertifying => "self-certifying",
        DidKind::Named => "named",
        DidKind::Web => "web",
        DidKind::Foreign => "foreign",
    };
    let state = match identity {
        Identity { forked: true, .. } => "FORKED",
        Identity { revoked: true, .. } => "revoked",
        _ => "good",
    };
    [identity.name.as_str(), role, kind, state, identity.did.as_str()].map(str::to_owned)
}

fn describe_trust(identity: &Identity) -> String {
    let extent = if identity.human { "as a person, whose mandates count here" } else { "as a caller" };
    let key = identity.public_key_b64.as_deref().unwrap_or("not known yet; it is looked up when needed");
    plain(format!("Trusting {} {extent}.\nKey: {key}", identity.name))
}

fn describe_resolved(resolved: &ResolvedDid) -> String {
    let source = match resolved.source {
        KeySource::Did => "the DID itself",
        KeySource::Own => "your own identities",
        KeySource::Pinned => "the key that you pinned",
        KeySource::StoredLog => "the key event log stored here",
        KeySource::RegistryLog => "its key event log, compared with the registry's",
        KeySource::Registry => "the registry's word",
        KeySource::Web => "its HTTPS document and DNS records",
    };
    let mut lines = vec![format!("Key:  {}", resolved.public_key_b64), format!("From: {source}")];
    lines.extend(resolved.predecessor_key.map(|key| format!("Its predecessor still counts too: {key}")));
    lines.extend(resolved.warning.iter().map(|cause| paint(WAITING, format!("It may be out of date: {cause}"))));
    lines.push(format!("{:#}", resolved.document));
    lines.join("\n")
}
