//! Finds assets by GUID.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use walkdir::WalkDir;

use super::import_settings::setting;

/// The folders whose `.meta` files are read, when one is first needed.
pub(super) struct Project {
    folders: Vec<PathBuf>,
    depth: usize,
    /// Whether its colour space is linear, as opposed to gamma; `None` if it has no settings to say.
    pub(super) is_linear: Option<bool>,
    assets: OnceLock<HashMap<String, PathBuf>>,
}

impl Project {
    /// The Unity project that a file lies in, or else the file's own folder and those just below it.
    pub(super) fn around(file: &Path) -> Self {
        let file = std::path::absolute(file).unwrap_or(file.to_owned());
        let is_top = |folder: &&Path| folder.ends_with("Assets") || folder.ends_with("Packages");
        let roots = || file.ancestors().filter(is_top).filter_map(Path::parent);
        let root = roots().find(|root| root.join("ProjectSettings").is_dir()).or(roots().last());
        let (folders, depth) = match root {
            Some(root) => (["Assets", "Packages"].map(|name| root.join(name)).into(), usize::MAX),
            None => (file.parent().into_iter().map(Path::to_owned).collect(), 2),
        };
        let settings =
            root.and_then(|root| crate::input::text(&root.join("ProjectSettings/ProjectSettings.asset")).ok());
        let is_linear = settings.and_then(|text| setting(&text, "m_ActiveColorSpace")).map(|space| space == 1);
        Project { folders, depth, is_linear, assets: OnceLock::new() }
    }

    pub(super) fn find(&self, guid: &str) -> Option<&Path> {
        let index = || {
            let entries = self.folders.iter().flat_map(|folder| WalkDir::new(folder).max_depth(self.depth)).flatten();
            let metas = entries.filter(|entry| entry.file_type().is_file() && crate::extension(entry.path()) == "meta");
            metas.filter_map(|meta| Some((guid_in(meta.path())?, meta.path().with_extension("")))).collect()
        };
        self.assets.get_or_init(index).get(&guid.to_lowercase()).map(PathBuf::as_path)
    }
}

fn guid_in(meta: &Path) -> Option<String> {
    let mut start = Vec::new();
    std::fs::File::open(meta).ok()?.take(256).read_to_end(&mut start).ok()?;
    String::from_utf8_lossy(&start).lines().find_map(|line| Some(line.strip_prefix("guid:")?.trim().to_lowercase()))
}
