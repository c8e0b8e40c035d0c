//! What a git repository's own files say of its branches. git itself is never run, since its config can run programs.

use std::path::{Path, PathBuf};

use sayso_shell::{listed, wildcard_matches};

use crate::Files;

/// The branches that count as default ones in every repository.
const LONG_LIVED: &str = "main master trunk dev develop development staging production prod stable gh-pages release release-* release/* releases/*";

pub struct Repository {
    pub root: PathBuf,
    /// The folder with this checkout's `HEAD`.
    own: PathBuf,
    /// The folder with the refs and the config, which all worktrees share.
    shared: PathBuf,
}

/// One line of git's config. The section, such as `branch "main"`, and the key are in lower case.
struct Setting {
    section: String,
    key: String,
    value: String,
}

/// Gives the branch that the checkout around a folder is on.
pub fn branch_at(files: &mut Files, folder: &Path) -> Option<String> {
    Repository::holding(files, folder)?.current_branch(files)
}

impl Repository {
    pub fn holding(files: &mut Files, folder: &Path) -> Option<Self> {
        let folder = files.real(folder);
        let root = files.repository_root(&folder)?;
        let marker = root.join(".git");
        let own = files
            .text(&marker)
            .and_then(|text| Some(root.join(text.strip_prefix("gitdir:")?.trim())))
            .unwrap_or(marker);
        let shared = files.text(&own.join("commondir")).map_or(own.clone(), |text| own.join(text.trim()));
        Some(Self { root, own: files.real(&own), shared: files.real(&shared) })
    }

    /// Says whether the main checkout's own records name this worktree. A worktree's `.git` file alone could be forged.
    pub fn is_worktree_of(files: &mut Files, worktree: &Path, checkout: &Path) -> bool {
        Self::holding(files, worktree).is_some_and(|it| {
            let back = files.text(&it.own.join("gitdir")).map(|text| files.real(&it.own.join(text.trim())));
            it.own.starts_with(checkout.join(".git/worktrees")) && back == Some(worktree.join(".git"))
        })
    }

    pub fn current_branch(&self, files: &mut Files) -> Option<String> {
        let head = files.text(&self.own.join("HEAD"))?;
        head.trim().strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid").map(Into::into)
    }

    /// Says whether a ref such as `refs/tags/v1` exists.
    pub fn has_ref(&self, files: &mut Files, name: &str) -> bool {
        let is_packed =
            |text: &str| text.lines().any(|line| line.split_once(' ').is_some_and(|(_, packed)| packed == name));
        !name.contains("..")
            && (files.text(&self.shared.join(name)).is_some()
                || files.text(&self.shared.join("packed-refs")).is_some_and(|text| is_packed(&text)))
    }

    pub fn is_default_branch(&self, files: &mut Files, remote: &str, branch: &str) -> bool {
        let mut is_head_of = |remote: &str| {
            let head = files.text(&self.shared.join("refs/remotes").join(remote).join("HEAD"));
            head.is_some_and(|head| head.trim() == format!("ref: refs/remotes/{remote}/{branch}"))
        };
        LONG_LIVED.split(' ').any(|name| wildcard_matches(name, &branch.to_lowercase()))
            || is_head_of(remote)
            || is_head_of("origin")
    }

    /// Gives the remote branch that a push of this branch moves when it names no destination. It gives none if the
    /// config could make that push move more.
    pub fn push_destination(&self, files: &mut Files, branch: &str) -> Option<String> {
        let settings = self.settings(files);
        let last = |section: &str, key: &str| settings.iter().rfind(|it| it.section == section && it.key == key);
        if settings.iter().any(|it| it.section.starts_with("remote ") && listed("push mirror", &it.key)) {
            return None;
        }
        match last("push", "default").map_or("simple".into(), |it| it.value.to_lowercase()).as_str() {
            "simple" | "current" | "nothing" => Some(branch.into()),
            "upstream" | "tracking" => {
                let merge = last(&format!("branch \"{}\"", branch.to_lowercase()), "merge")?;
                merge.value.strip_prefix("refs/heads/").map(Into::into)
            }
            _ => None,
        }
    }

    fn settings(&self, files: &mut Files) -> Vec<Setting> {
        let home = files.disk.landmarks().home.clone();
        let of_user = home.iter().flat_map(|home| [home.join(".config/git/config"), home.join(".gitconfig")]);
        let texts: Vec<_> = of_user.chain([self.shared.join("config")]).filter_map(|file| files.text(&file)).collect();
        let (mut settings, mut section) = (Vec::new(), String::new());
        for line in texts.iter().flat_map(|text| text.lines()) {
            let mut line = line.split(['#', ';']).next().unwrap_or_default().trim();
            if let Some((name, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
                (section, line) = (name.trim().to_lowercase(), rest);
            }
            let (key, value) = line.split_once('=').unwrap_or((line, ""));
            let value = value.trim().trim_matches('"').to_owned();
            settings.push(Setting { section: section.clone(), key: key.trim().to_lowercase(), value });
        }
        settings
    }
}
