//! How long a checkpoint takes beside a shadow git repository on the same tree, and how the store grows.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use sayso_checkpoint::{Limits, NewSpan, Sight, Store};

const FILE_BYTES: usize = 4096;
const ROUNDS: usize = 21;
const EDITS: usize = 1000;

fn main() -> Result<()> {
    grow(&Tree::new(10_000, 10_000)?)?;
    [20, 10_000, 100_000].into_iter().try_for_each(|files| compare(&Tree::new(files, 100)?))
}

fn compare(tree: &Tree) -> Result<()> {
    let (limits, store) = (Limits::default(), Store::open(&tree.beside("store"))?);
    tree.git(&["init", "--quiet"])?;
    let shadow = || tree.git(&["add", "-A"]).and_then(|()| tree.git(&["write-tree"]));
    let (first, first_git) = (time(|| store.prepare(&tree.root, &limits))?.1, time(shadow)?.1);
    let (mut begins, mut ends, mut colds, mut gits) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        tree.edit(2 * round)?;
        let (span, took) = time(|| store.begin(&tree.span(), &limits))?;
        begins.push(took);
        gits.push(time(shadow)?.1);
        tree.edit(2 * round + 1)?;
        ends.push(time(|| store.end(span, Sight::Seen, &limits))?.1);
        gits.push(time(shadow)?.1);
        ensure!(store.changes(span)?.len() == 1, "the checkpoint did not see the one change");
    }
    for _ in 0..5 {
        colds.push(time(|| Store::open(&tree.beside("store"))?.prepare(&tree.root, &limits))?.1);
    }
    let git = median(gits);
    println!("{} files of {FILE_BYTES} bytes, one changed (medians)", tree.files);
    println!(
        "  first checkpoint        {first}\n  first shadow commit     {first_git}\n  warm shadow commit      {git}"
    );
    for (name, took) in [("warm checkpoint, before", median(begins)), ("warm checkpoint, after ", median(ends))] {
        let (wall, cpu) = (took.wall.div_duration_f64(git.wall), took.cpu.div_duration_f64(git.cpu));
        println!("  {name} {took}   {wall:.2} of the shadow's time, {cpu:.2} of its CPU");
    }
    println!("  with no daemon          {}", median(colds));
    Ok(())
}

fn grow(tree: &Tree) -> Result<()> {
    let (limits, folder) = (Limits::default(), tree.beside("store"));
    let store = Store::open(&folder)?;
    store.prepare(&tree.root, &limits)?;
    store.sweep(Duration::MAX, std::slice::from_ref(&tree.root), &limits)?;
    let size = || folder.read_dir()?.map(|file| Ok(file?.metadata()?.len() as f64)).sum::<Result<f64>>();
    let before = size()?;
    for edit in 0..EDITS {
        let span = store.begin(&tree.span(), &limits)?;
        tree.edit(edit)?;
        store.end(span, Sight::Seen, &limits)?;
    }
    println!("{EDITS} edits in one folder of {} files add {:.1} MB", tree.files, (size()? - before) / 1e6);
    Ok(())
}

struct Tree {
    top: tempfile::TempDir,
    root: PathBuf,
    files: usize,
    files_in_a_folder: usize,
}

impl Tree {
    fn new(files: usize, files_in_a_folder: usize) -> Result<Self> {
        let top = tempfile::tempdir()?;
        let tree = Self { root: top.path().canonicalize()?.join("root"), top, files, files_in_a_folder };
        for number in 0..files {
            if number % files_in_a_folder == 0 {
                fs::create_dir_all(tree.folder_of(number))?;
            }
            tree.write(number, "first")?;
        }
        // Git reads again each file that was written in the same second as its index, which would slow it unfairly.
        std::thread::sleep(Duration::from_millis(1100));
        Ok(tree)
    }

    fn folder_of(&self, number: usize) -> PathBuf {
        let folder = number / self.files_in_a_folder;
        self.root.join(format!("part-{}/folder-{folder}", folder / 30))
    }

    /// Writes text that is like no other, and that compresses to about a half.
    fn write(&self, number: usize, version: &str) -> Result<()> {
        let mut bytes = [0; FILE_BYTES];
        blake3::Hasher::new().update(format!("{number} {version}").as_bytes()).finalize_xof().fill(&mut bytes);
        let text = bytes.map(|byte| b"etaoinshrdlu ();"[usize::from(byte % 16)]);
        Ok(fs::write(self.folder_of(number).join(format!("file-{number}.txt")), text)?)
    }

    fn edit(&self, edit: usize) -> Result<()> {
        self.write(edit * 7919 % self.files, &edit.to_string())
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.top.path().join(name)
    }

    fn span(&self) -> NewSpan {
        let root = Some(self.root.clone());
        NewSpan { owner: "agent".into(), label: "call".into(), root, targets: Vec::new(), is_exact: false }
    }

    fn git(&self, arguments: &[&str]) -> Result<()> {
        let mut git = Command::new("git");
        git.args(arguments).current_dir(&self.root).stdout(Stdio::null());
        git.env("GIT_DIR", self.beside("shadow")).env("GIT_WORK_TREE", &self.root);
        git.env("GIT_CONFIG_GLOBAL", Path::new("/dev/null")).env("GIT_CONFIG_NOSYSTEM", "1");
        ensure!(git.status()?.success(), "git {arguments:?} failed");
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Took {
    wall: Duration,
    cpu: Duration,
}

impl std::fmt::Display for Took {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:>8.1?} (CPU {:>8.1?})", self.wall, self.cpu)
    }
}

fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Took)> {
    let (started, cpu) = (Instant::now(), cpu_time());
    let value = work()?;
    Ok((value, Took { wall: started.elapsed(), cpu: cpu_time() - cpu }))
}

/// Gives the CPU time of this process and of its children that have ended.
fn cpu_time() -> Duration {
    let usages = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].map(|who| {
        // SAFETY: All zeros are a valid rusage, which getrusage only fills in.
        unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(who, &mut usage);
            usage
        }
    });
    let times = usages.iter().flat_map(|usage| [usage.ru_utime, usage.ru_stime]);
    times.map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000)).sum()
}

fn median(mut times: Vec<Took>) -> Took {
    let middle = times.len() / 2;
    let wall = times.select_nth_unstable_by_key(middle, |took| took.wall).1.wall;
    Took { wall, cpu: times.select_nth_unstable_by_key(middle, |took| took.cpu).1.cpu }
}
