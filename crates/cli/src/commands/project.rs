use std::path::PathBuf;

use serde_json::json;
use studio::project::Starter;
use studio::{Error, Result, Studio};

use crate::opener::Opener;
use crate::output::{Exit, Output, STRONG, WAITING, paint, plain};

#[derive(Clone, clap::Args)]
pub struct Init {
    /// The project folder, unless --project names it
    dir: Option<PathBuf>,
    /// echo (one scripted agent) or travel (the whole example)
    #[arg(long, value_name = "NAME", default_value = "echo")]
    template: Starter,
}

impl Init {
    pub async fn run(self, opener: &Opener, output: Output) -> Result<Exit> {
        std::fs::create_dir_all(&opener.project)
            .map_err(|error| Error::bad_input(format!("cannot make {}: {error}", opener.project.display())))?;
        let studio = opener.open().await?;
        let path = studio.create_project(self.dir.as_deref().unwrap_or(studio.project_root()), self.template).await?;
        suites::write_schema(path.as_ref())?;
        output.show(&json!({"path": path}), |_| format!("Made a project in {}", plain(path.display())))
    }
}

pub async fn trust(studio: &Studio, output: Output) -> Result<Exit> {
    let trusted = studio.trust_project(None).await?;
    for (file, problems) in studio.project_overview().await?.file_problems {
        for problem in problems {
            anstream::eprintln!("{}: {file}, {}", paint(WAITING, "left out"), plain(problem));
        }
    }
    output.show(&trusted, |items| match items.as_slice() {
        [] => "This project defines nothing that needs trust.".to_owned(),
        _ => items
            .iter()
            .map(|item| format!("Trusted {} {}\n", paint(STRONG, &item.subject), plain(&item.definition)))
            .collect(),
    })
}
