//! A debug build serves the UI from `MANDATE_STUDIO_UI`, if that is set, so that changing the UI needs no relinking.

use std::borrow::Cow;
use std::path::PathBuf;

use tauri::utils::assets::{AssetKey, AssetsIter, CspHash};
use tauri::{Assets, Context, Wry};

struct Folder(PathBuf);

pub fn serve_if_asked(mut context: Context) -> Context {
    if let Some(folder) = std::env::var_os("MANDATE_STUDIO_UI") {
        context.set_assets(Box::new(Folder(folder.into())));
    }
    context
}

impl Assets<Wry> for Folder {
    fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        let path = self.0.join(key.as_ref().trim_start_matches('/')).canonicalize().ok()?;
        path.starts_with(self.0.canonicalize().ok()?).then(|| std::fs::read(path).ok())?.map(Cow::Owned)
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        Box::new(std::iter::empty())
    }

    fn csp_hashes(&self, _: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        Box::new(std::iter::empty())
    }
}
