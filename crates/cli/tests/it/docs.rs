//! The README and the manual, held against the real program.

mod reader;
mod reference;

use std::path::PathBuf;

use reader::Reader;

struct Page {
    name: String,
    text: String,
}

fn pages() -> Vec<Page> {
    let manual = std::fs::read_dir(testkit::repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = manual.chain([testkit::repository().join("README.md")]);
    let read = |path: PathBuf| Page {
        name: path.file_name().unwrap().display().to_string(),
        text: std::fs::read_to_string(path).unwrap(),
    };
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).map(read).collect()
}

impl Page {
    /// Each fenced block, with what follows its opening fence.
    fn blocks(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
    }

    /// What stands in backticks, outside the blocks.
    fn code_spans(&self) -> impl Iterator<Item = &str> {
        self.text.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2))
    }

    /// Follows it from top to bottom, and counts the commands that were run. A block headed `json FILE` is saved.
    fn follow(&self) -> usize {
        let (mut reader, mut commands_run) = (None, 0);
        for (heading, block) in self.blocks() {
            match heading.split_whitespace().collect::<Vec<_>>()[..] {
                ["sh" | "bash"] => {
                    for line in block.replace("\\\n", "").lines() {
                        commands_run += usize::from(reader.get_or_insert_with(Reader::new).enter(line.trim()));
                    }
                }
                [_, file] => reader.get_or_insert_with(Reader::new).save(file, block),
                _ => {}
            }
        }
        commands_run
    }
}

#[test]
fn every_page_can_be_followed_as_it_is_written() {
    let start = |page: Page| std::thread::Builder::new().name(page.name.clone()).spawn(move || page.follow()).unwrap();
    let readers: Vec<_> = pages().into_iter().map(start).collect();
    // All are joined before any failure is raised, so that each ends its servers.
    let outcomes: Vec<_> = readers.into_iter().map(|reader| reader.join()).collect();
    let commands_run: usize = outcomes.into_iter().map(|outcome| outcome.expect("a page is wrong; see above")).sum();
    assert!(commands_run >= 50, "only {commands_run} commands were found");
}
