//! Random file operations. Every line that they write is unique, so the test can tell whose it is.

use std::{
    ffi::OsStr,
    fs::{self, File, Permissions},
    io,
    os::unix::{
        ffi::OsStrExt,
        fs::{PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
};

use proptest::{prelude::*, sample::Index};

use crate::picture::{Item, picture};

const NAMES: [&[u8]; 6] = [b"a", b"b", b"build", b"c.log", b"caf\xe9", b".env"];
const SHARED: &str = "shared";

/// The store saves no file that is larger than this.
pub const FILE_BYTES: u64 = 2000;

#[derive(Clone, Copy, Debug)]
pub enum Style {
    Unix,
    Crlf,
    NoFinalNewline,
    Latin1,
    Binary,
    Empty,
    /// It is too large to save, in a case that has unsaved things.
    Large,
}

/// A path by the indexes of its names. Whatever is in its way is replaced.
pub type Names = Vec<usize>;

/// An `Index` chooses among the things that exist.
#[derive(Clone, Debug)]
pub enum Edit {
    Write(Names, Style),
    MakeFolder(Names),
    Link(Names),
    /// It keeps the file's inode, size and time of change, as an edit within one tick of the clock does.
    ReplaceLine(Index, Index),
    /// It edits a file that everybody edits, so that there is much to merge.
    ReplaceSharedLine(Index),
    InsertLine(Index, Index),
    DeleteLine(Index, Index),
    Delete(Index),
    Move(Index, Names),
    HardLink(Index, Names),
    Chmod(Index, usize),
    Ignore(usize),
}

pub fn style() -> impl Strategy<Value = Style> {
    use Style::*;
    prop::sample::select(vec![Unix, Unix, Crlf, Crlf, NoFinalNewline, Latin1, Binary, Empty, Large])
}

pub fn names() -> impl Strategy<Value = Names> {
    prop::collection::vec(0..NAMES.len(), 1..4)
}

pub fn edit() -> impl Strategy<Value = Edit> {
    let index = any::<Index>;
    prop_oneof![
        3 => (names(), style()).prop_map(|(names, style)| Edit::Write(names, style)),
        1 => names().prop_map(Edit::MakeFolder),
        1 => names().prop_map(Edit::Link),
        7 => index().prop_map(Edit::ReplaceSharedLine),
        3 => (index(), index()).prop_map(|(file, line)| Edit::ReplaceLine(file, line)),
        2 => (index(), index()).prop_map(|(file, line)| Edit::InsertLine(file, line)),
        2 => (index(), index()).prop_map(|(file, line)| Edit::DeleteLine(file, line)),
        2 => index().prop_map(Edit::Delete),
        2 => (index(), names()).prop_map(|(from, to)| Edit::Move(from, to)),
        1 => (index(), names()).prop_map(|(from, to)| Edit::HardLink(from, to)),
        2 => (index(), 0..4usize).prop_map(|(path, mode)| Edit::Chmod(path, mode)),
        1 => (0..4usize).prop_map(Edit::Ignore),
    ]
}

pub struct Editor {
    pub root: PathBuf,
    /// Links lead here.
    pub outside: PathBuf,
    /// Files may be too large to save, and folders may be ignored.
    pub has_unsaved: bool,
    pub serial: u32,
}

impl Editor {
    /// An edit may fail half way, as a command may, for example in a read-only folder.
    pub fn apply(&mut self, edits: &[Edit]) {
        for edit in edits {
            let _ = self.try_apply(edit);
        }
    }

    fn try_apply(&mut self, edit: &Edit) -> io::Result<()> {
        match edit {
            Edit::Write(names, style) => fs::write(self.clear(names)?, self.text(*style)),
            Edit::MakeFolder(names) => fs::create_dir(self.clear(names)?),
            Edit::Link(names) => symlink(&self.outside, self.clear(names)?),
            Edit::ReplaceLine(file, line) => self.replace_line(&self.choose(file, is_file)?, line),
            Edit::ReplaceSharedLine(line) => self.replace_line(&self.root.join(SHARED), line),
            Edit::InsertLine(file, line) => {
                let line_text = [&self.word()[..], b"\r\n"].concat();
                edit_lines(&self.choose(file, is_file)?, line, |lines, at| lines.insert(at, line_text))
            }
            Edit::DeleteLine(file, line) => {
                edit_lines(&self.choose(file, is_file)?, line, |lines, at| drop(lines.remove(at)))
            }
            Edit::Delete(path) => delete(&self.choose(path, |_| true)?),
            Edit::Move(from, to) => fs::rename(self.choose(from, |_| true)?, self.clear(to)?),
            Edit::HardLink(from, to) => {
                let (from, name) = (self.choose(from, is_file)?, self.word());
                fs::hard_link(&from, self.outside.join(OsStr::from_bytes(&name)))?;
                fs::hard_link(from, self.clear(to)?)
            }
            Edit::Chmod(path, mode) => {
                let path = self.choose(path, |item| !matches!(item, Item::Link(_)))?;
                let modes = if path.is_dir() { [0o755, 0o700, 0o555, 0o775] } else { [0o644, 0o600, 0o444, 0o755] };
                fs::set_permissions(path, Permissions::from_mode(modes[*mode]))
            }
            Edit::Ignore(choice) => {
                let patterns = if self.has_unsaved {
                    ["", "build/\n", "a\n", "*\n"]
                } else {
                    ["", ".env\n!.env/\n", "*.log\n!*/\n", "*\n!*/\n"]
                };
                fs::write(self.root.join(".gitignore"), patterns[*choice])
            }
        }
    }

    pub fn write_shared(&mut self, style: Style) {
        fs::write(self.root.join(SHARED), self.text(style)).unwrap();
    }

    fn replace_line(&mut self, path: &Path, line: &Index) -> io::Result<()> {
        let (time, word) = (path.metadata()?.modified()?, self.word());
        edit_lines(path, line, |lines, at| lines[at][..word.len()].copy_from_slice(&word))?;
        File::open(path)?.set_modified(time)
    }

    /// Frees a path, and makes folders of all that is on its way.
    fn clear(&self, names: &Names) -> io::Result<PathBuf> {
        let mut path = self.root.clone();
        for &name in names {
            if !path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                delete(&path)?;
                fs::create_dir(&path)?;
            }
            path.push(OsStr::from_bytes(NAMES[name]));
        }
        delete(&path).map(|()| path)
    }

    fn choose(&self, index: &Index, fits: impl Fn(&Item) -> bool) -> io::Result<PathBuf> {
        let things = picture(&self.root).into_iter().filter(|(path, item)| fits(item) && !path.ends_with(".gitignore"));
        let paths: Vec<_> = things.map(|(path, _)| path).collect();
        if paths.is_empty() { Err(io::ErrorKind::NotFound.into()) } else { Ok(index.get(&paths).clone()) }
    }

    fn text(&mut self, style: Style) -> Vec<u8> {
        let (count, end): (usize, &[u8]) = match style {
            Style::Crlf => (12, b"\r\n"),
            Style::Latin1 => (12, b" \xe9\xff\n"),
            Style::Binary => (6, b"\0\x01\xfe\n"),
            Style::Empty => (0, b""),
            Style::Large if self.has_unsaved => (2, &[b'.'; FILE_BYTES as usize]),
            Style::Unix | Style::NoFinalNewline | Style::Large => (12, b"\n"),
        };
        let mut text: Vec<u8> = (0..count).flat_map(|_| [&self.word(), end].concat()).collect();
        if matches!(style, Style::NoFinalNewline) {
            text.pop();
        }
        text
    }

    fn word(&mut self) -> Vec<u8> {
        self.serial += 1;
        format!("{:05}", self.serial).into_bytes()
    }
}

fn is_file(item: &Item) -> bool {
    matches!(item, Item::File(bytes, _) if !bytes.is_empty())
}

fn edit_lines(path: &Path, line: &Index, edit: impl FnOnce(&mut Vec<Vec<u8>>, usize)) -> io::Result<()> {
    let mut lines: Vec<_> = fs::read(path)?.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect();
    if !lines.is_empty() {
        let at = line.index(lines.len());
        edit(&mut lines, at);
    }
    fs::write(path, lines.concat())
}

fn delete(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
