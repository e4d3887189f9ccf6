//! Skills: instructions in `skills/NAME/SKILL.md`, which are added to the system prompt of each agent that lists them.

use std::path::PathBuf;

use super::{FileSource, Project, files};
use crate::{Result, Studio, Topic};

const MOST_FRONT_MATTER_NODES: usize = 10_000;

impl Project {
    /// Its instructions, without any YAML front matter.
    pub fn skill(&self, name: &str) -> Result<String> {
        Ok(without_front_matter(&self.skill_text(name)?).to_owned())
    }

    /// The `description` in its front matter.
    pub fn skill_description(&self, name: &str) -> Result<Option<String>> {
        let text = self.skill_text(name)?;
        let fenced = text[..text.len() - without_front_matter(&text).len()].trim_end();
        let front: Option<serde_json::Value> =
            orchestration::yaml::parse(fenced.trim_end_matches(['-', '.']), MOST_FRONT_MATTER_NODES).ok();
        Ok(front.and_then(|front| Some(front["description"].as_str()?.trim().to_owned())))
    }

    fn skill_text(&self, name: &str) -> Result<String> {
        let path = self.skill_path(name)?;
        files::require_plain(&path).and_then(|()| files::read_required(&path))
    }

    fn skill_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.path_of("skills", name, "md")?.with_extension("").join("SKILL.md"))
    }
}

impl Studio {
    pub fn skill_names(&self) -> Vec<String> {
        let folders = std::fs::read_dir(self.project.root().join("skills")).into_iter().flatten().flatten();
        let mut names: Vec<String> = folders
            .filter(|folder| folder.path().join("SKILL.md").is_file())
            .filter_map(|folder| folder.file_name().into_string().ok())
            .collect();
        names.sort();
        names
    }

    pub fn skill_source(&self, name: &str) -> Result<FileSource> {
        FileSource::read(self.project.root(), &self.project.skill_path(name)?)
    }

    /// `base` is the revision that the edit began from, or `None` for a new skill.
    pub fn save_skill(&self, name: &str, text: &str, base: Option<&str>) -> Result<FileSource> {
        files::save(&self.project.skill_path(name)?, text, base)?;
        self.notices.changed(Topic::Project);
        self.skill_source(name)
    }

    /// Its folder stays if it has other files.
    pub fn delete_skill(&self, name: &str) -> Result<()> {
        let path = self.project.skill_path(name)?;
        files::delete(&path)?;
        drop(std::fs::remove_dir(path.with_file_name("")));
        self.notices.changed(Topic::Project);
        Ok(())
    }
}

/// An opening `---` that is never closed is a rule in the text, and stays.
fn without_front_matter(text: &str) -> &str {
    let mut read = 0;
    let mut lines = text.split_inclusive('\n').inspect(|line| read += line.len()).map(str::trim_end);
    let is_enclosed = lines.next() == Some("---") && lines.any(|line| line == "---" || line == "...");
    if is_enclosed { text[read..].trim_start_matches(['\r', '\n']) } else { text }
}
