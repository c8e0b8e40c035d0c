//! A wrecked tree with a plan to mend it, and ways to interrupt the restore.

use std::{
    cell::Cell,
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt, symlink},
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::{Result, bail};
use tempfile::TempDir;

use crate::{Limits, NewSpan, Plan, Sight, SpanId, Store, restore::applying::point::HOOK};

pub const LIMITS: Limits = Limits { file_bytes: 1000, files: 1000, store_bytes: 1 << 30 };
pub const OWNER: &str = "owner";

pub struct Bench {
    pub store: Store,
    pub root: PathBuf,
    pub span: SpanId,
    pub plan: Plan,
    pub original: Vec<String>,
    pub wrecked: Vec<String>,
    _folder: TempDir,
}

#[derive(Clone, Copy)]
pub enum Fault {
    /// The stack unwinds, which runs none of the restore's code.
    Crash,
    Error,
}

struct Crash;

impl Bench {
    pub fn new() -> Self {
        // Hundreds of these are made, and in memory none waits for a disk.
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let root = folder.path().canonicalize().unwrap().join("root");
        let store = Store::open(&root.with_file_name("store")).unwrap();
        let at = |name: &str| root.join(name);
        let write = |names: &[&str], text: &str| {
            for name in names {
                fs::create_dir_all(at(name).parent().unwrap()).unwrap();
                fs::write(at(name), text).unwrap();
            }
        };
        write(&["edited", "gone/file", "locked/file", "was-file"], "original");
        write(&["deleted", "shut/secret"], "secret");
        symlink("edited", at("was-link")).unwrap();
        chmod(&at("deleted"), 0o600);
        chmod(&at("shut"), 0o700);
        chmod(&at("gone"), 0o555);
        chmod(&at("locked"), 0o555);
        let original = picture(&root);

        let span = begin(&store, &root);
        chmod(&at("gone"), 0o755);
        fs::remove_dir_all(at("gone")).unwrap();
        ["deleted", "was-file", "was-link", "shut/secret"].iter().for_each(|name| fs::remove_file(at(name)).unwrap());
        write(&["edited", "added", "new/file", "locked/file", "was-file/file", "was-link"], "wrecked");
        chmod(&at("shut"), 0o755);
        chmod(&at("was-file"), 0o555);
        store.end(span, Sight::Seen, &LIMITS).unwrap();
        let plan = store.plan(&[span], &LIMITS).unwrap();
        Self { wrecked: picture(&root), store, root, span, plan, original, _folder: folder }
    }

    pub fn begin(&self) -> SpanId {
        begin(&self.store, &self.root)
    }

    pub fn picture(&self) -> Vec<String> {
        picture(&self.root)
    }

    /// Counts the restores that are recorded.
    pub fn restores(&self) -> usize {
        self.store.spans(OWNER).unwrap().iter().filter(|span| span.note.is_some()).count()
    }

    pub fn restore(&self) -> Result<SpanId> {
        self.store.restore(&self.plan, OWNER, "undo", Some(&self.root), "note")
    }

    /// Restores, and lets somebody act at a point.
    pub fn restore_with(&self, at: &'static str, mut act: impl FnMut() + 'static) -> Result<SpanId> {
        watch(move |point| {
            if point == at {
                act();
            }
            Ok(())
        });
        self.restore()
    }

    pub fn restore_until(&self, count: usize, fault: Fault) -> Option<String> {
        self.with_fault(count, fault, || assert_eq!(self.restore().is_ok(), self.restores() == 1))
    }

    /// Runs `work` with a fault after `count` points, and gives the name of that point if it was reached.
    pub fn with_fault(&self, count: usize, fault: Fault, work: impl FnOnce()) -> Option<String> {
        self.with_fault_when(move |passed| passed == count, fault, work)
    }

    /// `is_due` is given the number of points passed.
    pub fn with_fault_when(
        &self,
        is_due: impl Fn(usize) -> bool + 'static,
        fault: Fault,
        work: impl FnOnce(),
    ) -> Option<String> {
        let reached = Rc::new(Cell::new(None));
        let (noted, mut passed) = (reached.clone(), 0..);
        watch(move |point| {
            if !passed.next().is_some_and(&is_due) {
                return Ok(());
            }
            noted.set(Some(point.to_owned()));
            match fault {
                Fault::Crash => panic::resume_unwind(Box::new(Crash)),
                Fault::Error => bail!("the disk is full"),
            }
        });
        let result = panic::catch_unwind(AssertUnwindSafe(work));
        HOOK.set(None);
        assert!(result.err().is_none_or(|payload| payload.is::<Crash>()));
        reached.take()
    }
}

impl Drop for Bench {
    /// A read-only folder could not be deleted.
    fn drop(&mut self) {
        HOOK.set(None);
        paths(&self.root).iter().filter(|path| path.is_dir()).for_each(|folder| chmod(folder, 0o700));
    }
}

pub fn watch(hook: impl FnMut(&str) -> Result<()> + 'static) {
    HOOK.set(Some(Box::new(hook)));
}

pub fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// Whether another user could read a file with this content.
pub fn is_exposed(root: &Path, content: &[u8]) -> bool {
    let is_open = |path: &Path| path.metadata().unwrap().mode() & 0o077 != 0;
    let holders = paths(root).into_iter().filter(|path| fs::read(path).is_ok_and(|bytes| bytes == content));
    holders.into_iter().any(|path| path.ancestors().take_while(|path| *path != root).all(is_open))
}

fn begin(store: &Store, root: &Path) -> SpanId {
    let root = Some(root.to_owned());
    store
        .begin(
            &NewSpan { owner: OWNER.into(), label: "call".into(), root, targets: Vec::new(), is_exact: false },
            &LIMITS,
        )
        .unwrap()
}

fn paths(folder: &Path) -> Vec<PathBuf> {
    let mut found: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    let inner: Vec<_> =
        found.iter().filter(|path| path.is_dir() && !path.is_symlink()).flat_map(|path| paths(path)).collect();
    found.extend(inner);
    found.sort();
    found
}

/// Gives a line for each path, with its mode and content.
fn picture(root: &Path) -> Vec<String> {
    let line = |path: PathBuf| {
        let content = path.read_link().map(|text| text.display().to_string()).or_else(|_| fs::read_to_string(&path));
        let mode = path.symlink_metadata().unwrap().mode();
        format!("{} {mode:o} {}", path.strip_prefix(root).unwrap().display(), content.unwrap_or_default())
    };
    paths(root).into_iter().map(line).collect()
}
